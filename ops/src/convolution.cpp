#include <reel/internal/op.hpp>

namespace reel {

std::span<const Schema> convolution_schemas() { return {}; }

}  // namespace reel
