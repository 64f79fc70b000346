#include <reel/internal/op.hpp>

namespace reel {

std::span<const Schema> softmax_schemas() { return {}; }

}  // namespace reel
