#pragma once

#include <reel/internal/fail.hpp>

namespace reel::detail {

/// Throws ValueError, naming `option`, unless `value` is at least `least`.
inline void require_at_least(std::string_view option, int64_t value, int64_t least) {
  if (value < least) fail<ValueError>("{} is {}, but must be at least {}", option, value, least);
}

}  // namespace reel::detail
