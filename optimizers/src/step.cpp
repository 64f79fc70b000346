#include "step.hpp"

#include <cmath>
#include <reel/ops/conversion.hpp>
#include <reel/ops/reductions.hpp>

namespace reel::optimizers {

kernels::UpdateArrays arrays_of(const Variable& value, const Tensor& gradient) {
  return {.size = value.size(),
          .is_double = value.dtype() == DType::float64,
          .value = value.mutable_raw_data(),
          .gradient = gradient.raw_data(),
          .slots = {},
          .direction = nullptr,
          .scale = 1,
          .limit = std::numeric_limits<double>::infinity(),
          .decay = 0};
}

kernels::UpdateArrays arrays_of(Target& target, int slots, bool gives_direction) {
  kernels::UpdateArrays arrays = arrays_of(target.weight->working, target.gradient);
  for (int i = 0; i < slots; ++i) arrays.slots[i] = target.weight->slots[i].mutable_raw_data();
  if (gives_direction) {
    target.direction = Tensor::uninitialized(target.gradient.shape(), target.gradient.dtype());
    arrays.direction = target.direction.mutable_raw_data();
  }
  arrays.scale = target.scale;
  arrays.limit = target.limit;
  arrays.decay = target.decay;
  return arrays;
}

double norm_of(const Tensor& x) {
  auto half_squares = l2_loss(x).item<double>();
  if (std::isinf(half_squares)) half_squares = l2_loss(cast(x, DType::float64)).item<double>();
  return std::sqrt(2 * half_squares);
}

void Step::run_each(const std::function<void(const Update&)>& rule) const {
  run(kernels::rules::Prepare{});
  for (const Target& target : targets) {
    rule({target.weight->working, target.direction, target.weight->slots, rate, iterations});
  }
}

}  // namespace reel::optimizers
