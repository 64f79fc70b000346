// A generator's state as a tensor, and back.
#pragma once

#include <reel/core/generator.hpp>
#include <reel/core/tensor.hpp>

namespace reel::detail {

Tensor to_tensor(const random::Generator& generator);
/// Throws unless `state` is int64 of shape [2].
random::Generator to_generator(const Tensor& state);

}  // namespace reel::detail
