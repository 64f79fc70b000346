#pragma once

#include <cstddef>
#include <cstdint>

namespace reel {

/// Which of an op's tensors its gradient rule reads, so that a tape must keep them.
enum class Saves : uint8_t {
  nothing = 0,
  inputs = 1,
  outputs = 2,
  /// Each input only if another one needs a gradient, as in a product.
  other_inputs = 4,
  first_input = 8,
};

constexpr Saves operator|(Saves a, Saves b) {
  return static_cast<Saves>(static_cast<uint8_t>(a) | static_cast<uint8_t>(b));
}
constexpr bool includes(Saves all, Saves part) { return (all | part) == all; }

/// Whether a tape keeps input `index` of an op, given whether it tracks any of the other inputs.
constexpr bool keeps_input(Saves saves, size_t index, bool tracks_another) {
  return includes(saves, Saves::inputs) || (includes(saves, Saves::first_input) && index == 0) ||
         (includes(saves, Saves::other_inputs) && tracks_another);
}

}  // namespace reel
