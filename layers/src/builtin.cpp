#include "builtin.hpp"

#include <cmath>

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

}  // namespace

Config Description::joined(Arguments arguments, const Config& options) {
  Config config = Config::object(arguments);
  for (size_t i = 0; i < options.keys().size(); ++i) {
    config.append(options.keys()[i], options.values()[i]);
  }
  return config;
}

std::string with_rank(std::string_view stem, int rank, std::string_view suffix) {
  return fmt::format("{}{}D{}", stem, rank, suffix);
}

void require_positive(std::string_view class_name, std::string_view option, int64_t value) {
  if (value <= 0) fail<ValueError>("{}: {} is {}, but must be positive", class_name, option, value);
}

void require_not_negative(std::string_view class_name, std::string_view option, double value) {
  if (!std::isfinite(value) || value < 0) {
    fail<ValueError>("{}: {} is {}, but must be finite and not negative", class_name, option,
                     value);
  }
}

void require_rate(std::string_view class_name, std::string_view option, double value) {
  if (!(value >= 0 && value < 1)) {
    fail<ValueError>("{}: {} is {}, but must lie in [0, 1)", class_name, option, value);
  }
}

Dims per_axis(std::string_view class_name, std::string_view option, const Dims& values, int rank) {
  if (values.rank() != 1 && values.rank() != rank) {
    fail<ValueError>("{}: {} is {}, but must have one value, or one for each of {} axes",
                     class_name, option, values, rank);
  }
  for (const int64_t value : values) require_positive(class_name, option, value);
  return values.rank() == 1 ? Dims::filled(rank, values[0]) : values;
}

Layer function_layer(Description description, const LayerTraits& traits,
                     FunctionLayer::Function function) {
  return FunctionLayer(std::move(description), traits, std::move(function));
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
