// Puts a step with any gradient rule on the tapes.
#pragma once

#include <functional>
#include <reel/internal/recording.hpp>
#include <string_view>

namespace reel::detail {

/// `values` under new ids, which the tapes take for the results of an op on `inputs`. `name` must
/// outlive the tapes.
Tensors splice(std::string_view name, const Tensors& values, std::span<const Tensor> inputs,
               std::function<void(Backward&)> rule);

}  // namespace reel::detail
