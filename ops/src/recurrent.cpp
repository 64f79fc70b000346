#include <reel/internal/op.hpp>

namespace reel {

std::span<const Schema> recurrent_schemas() { return {}; }

}  // namespace reel
