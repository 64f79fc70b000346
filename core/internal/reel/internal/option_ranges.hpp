// The ranges within which options must lie. Each check throws a ValueError that names the option,
// refuses NaN, and lets an absent value pass.
#pragma once

#include <cmath>
#include <optional>
#include <reel/internal/fail.hpp>

namespace reel {

/// `"delta"`, or `{"Dense", "units"}` where nothing else will say whose option it is.
struct OptionName {
  OptionName(const char* name) : option(name) {}
  OptionName(std::string_view name) : option(name) {}
  OptionName(std::string_view class_name, std::string_view name)
      : owner(class_name), option(name) {}

  template <class Number>
  [[noreturn]] void refuse(Number value, std::string_view rule) const {
    fail<ValueError>("{}{}{} is {}, but must {}", owner, owner.empty() ? "" : ": ", option, value,
                     rule);
  }

  std::string_view owner;
  std::string_view option;
};

inline void require_finite(OptionName name, std::optional<double> x) {
  if (x && !std::isfinite(*x)) name.refuse(*x, "be finite");
}

inline void require_positive(OptionName name, std::optional<double> x) {
  require_finite(name, x);
  if (x && *x <= 0) name.refuse(*x, "be positive");
}

inline void require_not_negative(OptionName name, std::optional<double> x) {
  require_finite(name, x);
  if (x && *x < 0) name.refuse(*x, "not be negative");
}

inline void require_not_positive(OptionName name, std::optional<double> x) {
  require_finite(name, x);
  if (x && *x > 0) name.refuse(*x, "not be positive");
}

inline void require_fraction(OptionName name, std::optional<double> x) {
  if (x && !(*x >= 0 && *x <= 1)) name.refuse(*x, "lie in [0, 1]");
}

inline void require_open_fraction(OptionName name, std::optional<double> x) {
  if (x && !(*x > 0 && *x < 1)) name.refuse(*x, "lie in (0, 1)");
}

inline void require_positive_fraction(OptionName name, std::optional<double> x) {
  if (x && !(*x > 0 && *x <= 1)) name.refuse(*x, "lie in (0, 1]");
}

inline void require_below_one(OptionName name, std::optional<double> x) {
  if (x && !(*x >= 0 && *x < 1)) name.refuse(*x, "lie in [0, 1)");
}

inline void require_at_least(OptionName name, std::optional<int64_t> x, int64_t low) {
  if (x && *x < low) name.refuse(*x, fmt::format("be at least {}", low));
}

inline void require_between(OptionName name, std::optional<int64_t> x, int64_t low, int64_t high) {
  if (x && (*x < low || *x > high)) name.refuse(*x, fmt::format("be from {} to {}", low, high));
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

}  // namespace reel
