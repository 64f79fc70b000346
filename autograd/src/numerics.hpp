// What CheckNumerics shares with the backward pass.
#pragma once

#include <reel/core/tensor.hpp>
#include <string_view>

#include "pausable.hpp"

namespace reel::detail {

/// The worst that a tensor holds. An op is at fault if its result is worse than all it was given.
enum class Fault : uint8_t { none, infinity, nan };

/// `none` for an undefined tensor.
Fault fault_in(const Tensor& tensor);
std::string_view to_string(Fault fault);

/// What checks this thread's ops, or null if no CheckNumerics exists.
Pausable* numerics_checker();

}  // namespace reel::detail
