// The ranges within which options must lie.
#pragma once

#include <limits>
#include <optional>
#include <reel/internal/fail.hpp>

namespace reel::optimizers {

struct Range {
  double low;
  double high;
  std::string_view words;
};

namespace ranges {
inline constexpr double largest = std::numeric_limits<double>::max();
inline constexpr double just_above_zero = std::numeric_limits<double>::min();
inline constexpr double just_below_one = 1 - 0x1p-53;

inline constexpr Range positive{just_above_zero, largest, "finite and above 0"};
inline constexpr Range not_negative{0, largest, "finite and at least 0"};
inline constexpr Range not_positive{-largest, 0, "finite and at most 0"};
inline constexpr Range fraction{0, 1, "in [0, 1]"};
inline constexpr Range below_one{0, just_below_one, "in [0, 1)"};
inline constexpr Range positive_fraction{just_above_zero, 1, "in (0, 1]"};
inline constexpr Range two_or_more{2, largest, "at least 2"};
}  // namespace ranges

inline void require_within(const Range& range, std::string_view option,
                           std::optional<double> value) {
  if (value && !(*value >= range.low && *value <= range.high)) {
    fail<ValueError>("{} is {}, but must be {}", option, *value, range.words);
  }
}

}  // namespace reel::optimizers

/// Throws ValueError, naming the member, if `options.member` is set and outside `ranges::range`.
#define REEL_REQUIRE(options, member, range) \
  ::reel::optimizers::require_within(::reel::optimizers::ranges::range, #member, (options).member)
