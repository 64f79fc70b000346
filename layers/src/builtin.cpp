#include "builtin.hpp"

#include <algorithm>

namespace reel::layers {

namespace {

class FunctionLayer final : public Builtin {
 public:
  using Function = std::function<Tensor(const Tensor&, CallContext&)>;

  FunctionLayer(Description description, const LayerTraits& traits, Function function)
      : Builtin(std::move(description), traits), function_(std::move(function)) {}
  Tensor call(const Tensor& x, CallContext& context) const override {
    return function_(x, context);
  }

 private:
  Function function_;
};

class ListFunctionLayer final : public Builtin {
 public:
  using Function = std::function<TensorPack(std::span<const Tensor>, CallContext&)>;

  ListFunctionLayer(Description description, const LayerTraits& traits, Function function)
      : Builtin(std::move(description), traits), function_(std::move(function)) {}
  TensorPack call_many(std::span<const Tensor> inputs, CallContext& context) const override {
    return function_(inputs, context);
  }

 private:
  Function function_;
};

Dims axes_in(unsigned bits, int rank) {
  Dims axes;
  for (int axis = 0; axis < rank; ++axis) {
    if ((bits >> axis & 1) != 0) axes.push_back(axis);
  }
  return axes;
}

}  // namespace

Config Description::joined(Arguments arguments, const Config& options) {
  Config config = Config::object(arguments);
  for (size_t i = 0; i < options.keys().size(); ++i) {
    config.append(options.keys()[i], options.values()[i]);
  }
  return config;
}

Shape Builtin::fixed_sizes(const Shape& input, const Dims& axes) {
  Dims rising = axes;
  const auto from_start = [&](int64_t axis) { return normalize_axis(axis, input.rank()); };
  std::ranges::stable_sort(rising,
                           [&](int64_t a, int64_t b) { return from_start(a) < from_start(b); });
  Shape sizes;
  for (const int64_t axis : rising) sizes.push_back(fixed_size(input, axis));
  return sizes;
}

std::string with_rank(std::string_view stem, int rank, std::string_view suffix) {
  return fmt::format("{}{}D{}", stem, rank, suffix);
}

Dims per_axis(std::string_view class_name, std::string_view option, const Dims& values, int rank) {
  if (values.rank() != 1 && values.rank() != rank) {
    fail<ValueError>("{}: {} is {}, but must have one value, or one for each of {} axes",
                     class_name, option, values, rank);
  }
  for (const int64_t value : values) require_positive({class_name, option}, value);
  return values.rank() == 1 ? Dims::filled(rank, values[0]) : values;
}

Layer function_layer(Description description, const LayerTraits& traits,
                     FunctionLayer::Function function) {
  return FunctionLayer(std::move(description), traits, std::move(function));
}

Layer function_layer(Description description, const LayerTraits& traits,
                     ListFunctionLayer::Function function) {
  return ListFunctionLayer(std::move(description), traits, std::move(function));
}

Tensor activate(const reel::Activation& activation, Tensor x, CallContext& context) {
  if (activation.is(activations::linear)) return x;
  Tensor result = activation(x);
  if (activation.is(activations::softmax)) {
    context.set_logits(result, {Logits::Kind::softmax, std::move(x)});
  } else if (activation.is(activations::sigmoid)) {
    context.set_logits(result, {Logits::Kind::sigmoid, std::move(x)});
  }
  return result;
}

Tensor masked_softmax(const Tensor& x, const Tensor& mask, const Dims& axes) {
  // Finite, so that a row with nothing left gives zeros rather than NaN.
  const double lowest = x.dtype() == DType::float16 ? -6e4 : -1e38;
  const Tensor logits = mask.defined() ? where(mask, x, lowest) : x;
  const Tensor y = axes.rank() == 1 ? softmax(logits, static_cast<int>(axes[0]))
                                    : exp(logits - logsumexp(logits, axes, true));
  return mask.defined() ? where(mask, y, 0) : y;
}

Dims axis_range(int first, int last) {
  Dims axes;
  for (int axis = first; axis < last; ++axis) axes.push_back(axis);
  return axes;
}

Dims axes_among(const Dims& axes, int rank) { return axes_in(Axes(axes).mask(rank), rank); }
Dims axes_besides(const Dims& axes, int rank) { return axes_in(~Axes(axes).mask(rank), rank); }

Tensor aligned_mask(const Tensor& mask, const Tensor& x) {
  bool fits = mask.rank() <= x.rank();
  for (int axis = 0; fits && axis < mask.rank(); ++axis) {
    fits = mask.shape(axis) == x.shape(axis) || mask.shape(axis) == 1;
  }
  if (!fits) {
    fail<ShapeError>("a mask of shape {} does not fit the leading axes of shape {}", mask.shape(),
                     x.shape());
  }
  return reshape(mask, mask.shape().followed_by(Dims::filled(x.rank() - mask.rank(), 1)));
}

}  // namespace reel::layers
