#include "input.hpp"

#include <algorithm>
#include <reel/internal/descriptions.hpp>
#include <reel/internal/fail.hpp>
#include <reel/ops.hpp>

namespace reel {

Tensor Input(const Shape& shape, const InputOptions& options) {
  const Shape batched = shape.inserted(0, options.batch_size);
  if (std::ranges::any_of(batched, [](int64_t size) { return size < unknown; })) {
    fail<ShapeError>("Input: the shape {} has a negative size", batched);
  }
  return Tensor::placeholder({batched, options.dtype},
                             std::make_shared<detail::InputCall>(options.name));
}

namespace detail {

namespace {

struct InputDescription {
  std::string name{};
  Shape batch_shape{};
  DType dtype = DType::float32;
  REEL_OPTIONS(name, batch_shape, dtype)
};

/// The batch size is left out, so that a last batch may be smaller.
bool fits(const Shape& shape, const Shape& expected) {
  if (shape.rank() != expected.rank()) return false;
  for (int axis = 1; axis < shape.rank(); ++axis) {
    if (expected[axis] != unknown && shape[axis] != expected[axis]) return false;
  }
  return true;
}

/// x in `dtype`. As integers, scaled pixels would all be 0, and a wide id would be another id.
Tensor converted(const Tensor& x, DType dtype, std::string_view name) {
  Tensor result = cast(x, dtype);
  if (!is_integer(dtype) || promote(x.dtype(), dtype) == dtype || x.is_placeholder()) return result;
  const Tensor changed = result != x;
  if (!any(changed).item<bool>()) return result;
  fail<ValueError>("{} holds {:g}, but the model takes {}; cast it first if that is meant", name,
                   take(x, argmax(changed)).item<double>(), dtype);
}

}  // namespace

Tensors InputCall::run(std::span<const Tensor> /*inputs*/) const {
  fail<ValueError>("an Input has no values of its own");
}

std::string given_name(const Tensor& input) {
  const auto origin = std::dynamic_pointer_cast<const InputCall>(input.origin());
  return origin ? std::string(origin->name()) : "";
}

Config describe_input(const Spec& spec, const std::string& name) {
  Config config = to_config(InputDescription{name, spec.shape, spec.dtype});
  config.set("batch_shape", describe_shape(spec.shape));
  return config;
}

Tensor input_from(const Config& description) {
  const auto input = from_config<InputDescription>(description);
  return Tensor::placeholder({input.batch_shape, input.dtype},
                             std::make_shared<InputCall>(input.name));
}

Tensor conformed(const Tensor& x, const Tensor& expected, std::string_view name,
                 CallContext& context) {
  Tensor result = x;
  if (x.rank() == expected.rank() + 1 && x.shape()[-1] == 1) {
    result = squeeze(x, -1);
  } else if (x.rank() + 1 == expected.rank() && expected.shape()[-1] == 1) {
    result = expand_dims(x, -1);
  }
  if (!fits(result.shape(), expected.shape())) {
    fail<ShapeError>("{} has shape {}, but the model takes {}", name, x.shape(),
                     shape_text(expected.shape()));
  }
  if (result.dtype() != expected.dtype()) result = converted(result, expected.dtype(), name);
  if (result.id() != x.id()) context.set_mask(result, context.mask(x));
  return result;
}

}  // namespace detail

}  // namespace reel
