#include <reel/internal/op.hpp>

namespace reel {

std::span<const Schema> pooling_schemas() { return {}; }

}  // namespace reel
