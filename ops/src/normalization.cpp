#include <reel/internal/op.hpp>

namespace reel {

std::span<const Schema> normalization_schemas() { return {}; }

}  // namespace reel
