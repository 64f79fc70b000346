#include <reel/kernels/binary_functions.hpp>

#include "map_loop.hpp"

namespace reel::kernels {

// clang-format off
REEL_BINARY_NUMBER_FUNCTIONS(REEL_MAP_NUMBERS)
REEL_BINARY_FLOAT_FUNCTIONS(REEL_MAP_FLOATS)
REEL_COMPARISONS(REEL_MAP_NUMBERS)
// clang-format on

}  // namespace reel::kernels
