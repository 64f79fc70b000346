#include <reel/internal/op.hpp>

namespace reel {

std::span<const Schema> matmul_schemas() { return {}; }

}  // namespace reel
