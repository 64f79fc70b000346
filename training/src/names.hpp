// Looking things up in short lists of names.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <reel/internal/fail.hpp>
#include <span>
#include <string>

namespace reel::detail {

/// Where `name` is, or `names.size()` if it is not there.
inline size_t position_of(std::span<const std::string> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) - names.begin();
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

}  // namespace reel::detail
