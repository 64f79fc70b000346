// The checks on the options of losses and metrics. Each throws a ValueError that names the option.
#pragma once

#include <cmath>
#include <optional>
#include <reel/internal/fail.hpp>

namespace reel::losses {

inline void require_fraction(std::string_view option, double value) {
  if (!(value >= 0 && value <= 1))
    fail<ValueError>("{} is {}, but must lie in [0, 1]", option, value);
}

inline void require_open_fraction(std::string_view option, double value) {
  if (!(value > 0 && value < 1))
    fail<ValueError>("{} is {}, but must lie in (0, 1)", option, value);
}

inline void require_finite(std::string_view option, double value) {
  if (!std::isfinite(value)) fail<ValueError>("{} is {}, but must be finite", option, value);
}

inline void require_positive(std::string_view option, double value) {
  require_finite(option, value);
  if (value <= 0) fail<ValueError>("{} is {}, but must be above 0", option, value);
}

inline void require_not_negative(std::string_view option, double value) {
  require_finite(option, value);
  if (value < 0) fail<ValueError>("{} is {}, but must not be negative", option, value);
}

inline void require_between(std::string_view option, int64_t value, int64_t low, int64_t high) {
  if (value < low || value > high) {
    fail<ValueError>("{} is {}, but must be from {} to {}", option, value, low, high);
  }
}

inline void require_at_least(std::string_view option, int64_t value, int64_t low) {
  if (value < low) fail<ValueError>("{} is {}, but must be at least {}", option, value, low);
}

/// Checks the `axis` of any options that have one, as far as that can be done without a tensor.
template <class Options>
void require_possible_axis(const Options& options) {
  if constexpr (requires { options.axis.listed(); }) {
    for (const int64_t axis : options.axis.listed())
      require_between("axis", axis, -max_rank, max_rank - 1);
  } else if constexpr (requires { options.axis; }) {
    require_between("axis", options.axis, -max_rank, max_rank - 1);
  }
}

}  // namespace reel::losses
