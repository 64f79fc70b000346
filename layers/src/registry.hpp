// Finding classes by name: the library's in a constant table, and users' in a registry.
#pragma once

#include <reel/internal/registry.hpp>
#include <span>

namespace reel::detail {

/// One of the library's classes.
template <class Handle>
struct ClassRow {
  std::string_view name;
  Handle (*make)(const Config& options);
};

[[noreturn]] inline void refuse_unregistered(std::string_view kind, std::string_view name) {
  fail<ValueError>("there is no {} \"{}\"; one of your own must be named, and registered first",
                   kind, name);
}

}  // namespace reel::detail
