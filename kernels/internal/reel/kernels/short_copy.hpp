// Copies of rows, such as pixels, that are done before a call to memcpy would have begun.
#pragma once

#include <cstdint>

namespace reel::kernels {

/// The most bytes that `with_row_copier` copies without a call.
inline constexpr int64_t short_row_bytes = 32;

/// Calls `body(copy)`, where `copy(to, from)` copies `bytes` bytes. A short row takes two moves,
/// which may overlap.
template <int64_t piece = short_row_bytes / 2, class Body>
[[gnu::always_inline]] inline void with_row_copier(int64_t bytes, const Body& body) {
  if constexpr (piece == short_row_bytes / 2) {
    if (bytes > short_row_bytes || bytes == 0)
      return body([bytes](void* to, const void* from) { __builtin_memcpy(to, from, bytes); });
  }
  if constexpr (piece > 1) {
    if (bytes < piece) return with_row_copier<piece / 2>(bytes, body);
  }
  body([last = bytes - piece](void* to, const void* from) {
    __builtin_memcpy(to, from, piece);
    __builtin_memcpy(static_cast<char*>(to) + last, static_cast<const char*>(from) + last, piece);
  });
}

}  // namespace reel::kernels
