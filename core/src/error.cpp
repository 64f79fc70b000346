#include <reel/core/error.hpp>

namespace reel {

void Error::add_context(std::string_view name) {
  const std::string prefix = std::string(name) + ": ";
  if (!message_.starts_with(prefix)) message_.insert(0, prefix);
}

}  // namespace reel
