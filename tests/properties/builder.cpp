#include "builder.hpp"

#include <algorithm>
#include <cmath>
#include <reel/internal/fail.hpp>

#include "support/testing.hpp"

namespace reel::testing {

namespace {

/// Every dtype but bool holds the whole numbers up to this.
constexpr double largest_value = 50;
constexpr int64_t most_elements = 600;
constexpr double nudge = 1e-5;

double magnitude(const Array& x) {
  double largest = 0;
  for (const double value : x.values) {
    largest = std::isnan(value) ? INFINITY : std::max(largest, std::abs(value));
  }
  return largest;
}

double tolerance_of(DType dtype) {
  if (is_half(dtype)) return dtype == DType::float16 ? 2e-3 : 2e-2;
  return dtype == DType::float64 ? 1e-12 : dtype == DType::float32 ? 1e-5 : 0;
}

Tensors picked(const Tensors& values, const std::vector<Value>& arguments) {
  Tensors chosen;
  for (const Value argument : arguments) chosen.push_back(values[argument]);
  return chosen;
}

const Parameter& parameter(const Schema& op, size_t index) {
  return op.inputs[op.variadic ? 0 : index];
}

/// The float dtype that a result must have, unless labels, scales, biases or states have no say in
/// it.
std::optional<DType> promised_dtype(const Schema& op, const Tensors& inputs) {
  for (const char* family : {"normalization", "cross_entropy", "attention", "rnn", "lstm", "gru"}) {
    if (op.name.contains(family)) return std::nullopt;
  }
  DType dtype = DType::bool_;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!parameter(op, i).keeps_dtype) dtype = promote(dtype, inputs[i].dtype());
  }
  return is_float(dtype) ? std::optional(dtype) : std::nullopt;
}

void check(const Tensor& result, const Array& wanted, std::optional<DType> promised, double scale) {
  // Beyond this, integers wrap and halves overflow.
  if (const double size = magnitude(wanted); std::isfinite(size) && size > 1e4) throw Unsuitable();
  const DType dtype = wanted.dtype.value_or(promised.value_or(result.dtype()));
  // By way of int64, uint8 wraps as its arithmetic does.
  const Tensor exact = cast(tensor_of(wanted, dtype == DType::uint8 ? DType::int64 : dtype), dtype);
  const double tolerance = tolerance_of(dtype);
  const std::string why = difference(result, exact, tolerance, tolerance * scale);
  if (!why.empty()) fail("{}", why);
}

/// Whether the op may have no derivative here, which goes unseen while a zero stays put.
bool is_singular(std::string_view op, const Array& x) {
  return (op == "arctan2" || op == "normalize") && std::ranges::contains(x.values, 0);
}

/// Whether float64 inputs gave a coarser float, as labels do beside whole logits.
bool is_rounded(const Tensor& result, const Tensors& inputs) {
  const auto is_wide = [](const Tensor& x) { return x.dtype() == DType::float64; };
  return is_float(result.dtype()) && !is_wide(result) && std::ranges::any_of(inputs, is_wide);
}

/// Whether the slope and the curvature are modest between these three.
bool is_gentle(const Array& above, const Array& middle, const Array& below) {
  for (size_t i = 0; i < middle.values.size(); ++i) {
    const double rise = above.values[i] - middle.values[i];
    const double bend = rise - (middle.values[i] - below.values[i]);
    if (!(std::abs(rise) <= 100 * nudge && std::abs(bend) <= 100 * nudge * nudge)) return false;
  }
  return true;
}

}  // namespace

int64_t Builder::any_size() {
  if (one_in(25)) return 0;
  return one_in(8) ? between(6, 40) : between(1, 5);
}

Shape Builder::any_shape() {
  Shape shape;
  for (int64_t rank = between(0, one_in(10) ? 6 : 4); rank > 0; --rank) {
    const int64_t size = any_size();
    shape.push_back(shape.product() * size <= most_elements / 4 ? size : 1);
  }
  return shape;
}

DType Builder::any_dtype() {
  const DType dtype = one_in(3) ? DType::float32 : one_of(all_dtypes);
  return smooth_ && (is_float(dtype) || one_in(2)) ? DType::float64 : dtype;
}

Dims Builder::any_order(int rank) {
  Dims order;
  for (int axis = 0; axis < rank; ++axis) order = order.inserted(between(0, axis), axis);
  return order;
}

Value Builder::any_value() {
  const int64_t last = std::ssize(values_) - 1;
  return between(one_in(3) ? 0 : std::max<int64_t>(last - 1, 0), last);
}

Value Builder::input(const Argument& argument) {
  if (argument.shape.product() > 8 * most_elements) throw Unsuitable();
  const DType type = argument.dtype ? *argument.dtype : any_dtype();
  const auto draw = [&](const Dims& /*at*/) {
    const double value = argument.low + (argument.high - argument.low) * fraction();
    return is_float(type) ? value : std::floor(value);
  };
  return input(tensor_of(tabulate(argument.shape, draw), type));
}

Value Builder::input(const Tensor& value) {
  program_.inputs.push_back(value);
  program_.steps.emplace_back();
  if (smooth_ && is_float(value.dtype())) {
    const Tensor step = sample(value.shape(), engine_(), value.dtype()) * nudge;
    keep(value, value + step, value - step);
  } else {
    keep(value, value, value);
  }
  return values_.size() - 1;
}

Value Builder::apply(std::string_view op, const Config& attributes, std::vector<Value> arguments,
                     const Reference& reference, int constant_results) {
  const Schema& called = schema(op);
  Arrays in;
  std::vector<Spec> specs;
  double scale = 1;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!parameter(called, i).dtypes.contains(dtype(arguments[i]))) {
      const DType wanted = smooth_ ? DType::float64 : DType::float32;
      arguments[i] = apply("cast", Config::object({{"dtype", to_string(wanted)}}), {arguments[i]},
                           [=](const Arrays& x) { return x[0].as(wanted); });
    }
    in.push_back(arrays_[arguments[i]]);
    if (smooth_ && is_singular(op, in.back())) throw Unsuitable();
    specs.push_back(values_[arguments[i]].spec());
    scale = std::max(scale, magnitude(in.back()));
  }

  // The step is listed first, so that a failure shows it.
  program_.steps.push_back({std::string(op), attributes, arguments});
  try {
    const Tensors inputs = picked(values_, arguments);
    const Tensors results = called.call(inputs, attributes);
    const std::vector<Spec> inferred = called.infer(specs, attributes);
    if (results[0].size() > most_elements) throw Unsuitable();
    const Arrays wanted = reference(in);
    if (results.size() != wanted.size()) fail("it gave {} results", results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      if (inferred.at(i) != results[i].spec()) fail("placeholders give another shape or dtype");
      check(results[i], wanted[i], promised_dtype(called, inputs), scale);
    }

    const size_t kept = results.size() - (smooth_ ? constant_results : 0);
    const Tensors above = smooth_ ? called.call(picked(above_, arguments), attributes) : results;
    const Tensors below = smooth_ ? called.call(picked(below_, arguments), attributes) : results;
    if (kept == 0) throw Unsuitable();
    for (size_t i = 0; i < kept; ++i) {
      const Array result = array_of(results[i]);
      if (magnitude(result) > largest_value) throw Unsuitable();
      if (smooth_ && is_rounded(results[i], inputs)) throw Unsuitable();
      if (smooth_ && !is_gentle(array_of(above[i]), result, array_of(below[i]))) throw Unsuitable();
    }
    for (size_t i = 0; i < kept; ++i) keep(results[i], above[i], below[i]);
    program_.steps.back().results = kept;
    return values_.size() - kept;
  } catch (const Unsuitable&) {
    program_.steps.pop_back();
    throw;
  }
}

void Builder::keep(const Tensor& value, const Tensor& above, const Tensor& below) {
  values_.push_back(value);
  arrays_.push_back(array_of(value));
  above_.push_back(above);
  below_.push_back(below);
}

}  // namespace reel::testing
