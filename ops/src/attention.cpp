#include <reel/internal/op.hpp>

namespace reel {

std::span<const Schema> attention_schemas() { return {}; }

}  // namespace reel
