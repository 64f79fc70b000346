// Looking things up in short lists of names.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <reel/internal/fail.hpp>
#include <span>
#include <string>

namespace reel::detail {

/// Where `name` is, or `names.size()` if it is not there.
inline size_t position_of(std::span<const std::string> names, std::string_view name) {
  return std::ranges::find(names, name) - names.begin();
}

/// Where `name` is. Throws ValueError, listing the names of this `kind`, if it is not there.
inline size_t require_name(std::span<const std::string> names, std::string_view name,
                           std::string_view kind) {
  const size_t position = position_of(names, name);
  if (position == names.size()) {
    fail<ValueError>("there is no {} \"{}\"; the names are [{}]", kind, name,
                     fmt::join(names, ", "));
  }
  return position;
}

/// The first name that occurs twice, if any does.
inline std::optional<std::string_view> repeated_name(std::span<const std::string> names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (position_of(names, names[i]) != i) return names[i];
  }
  return std::nullopt;
}

}  // namespace reel::detail
