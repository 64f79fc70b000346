#pragma once

#include <reel/core/error.hpp>
#include <reel/fmt.hpp>
#include <string_view>
#include <utility>

namespace reel {

/// Throws a Kind with a formatted message.
template <class Kind = Error, class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Args...> message,
                                                 Args&&... args) {
  throw Kind(fmt::format(message, std::forward<Args>(args)...));
}

/// Returns `body()`, and puts `name` before the message of any Error that it throws.
template <class Body>
decltype(auto) with_context(std::string_view name, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    error.add_context(name);
    throw;
  }
}

}  // namespace reel
