#include <reel/kernels/clip.hpp>

#include "map_loop.hpp"

namespace reel::kernels {

REEL_MAP_FLOATS(Clip, clip)
REEL_MAP_FLOATS(GradientOf<Clip>, clip)

}  // namespace reel::kernels
