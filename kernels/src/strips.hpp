// Shares an [outer, length, inner] array out among the threads.
#pragma once

#include <reel/kernels/lanes.hpp>

#include "target.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Calls `body(outer, first, last)` on all threads, for ranges that cover `rows` for each `outer`.
template <class Body>
void for_each_rows(int64_t outers, int64_t rows, int64_t cost_of_row, const Body& body) {
  parallel_for(outers * rows, grain_for(cost_of_row), [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin / rows; outer * rows < end; ++outer) {
      body(outer, greater_of(begin - outer * rows, 0), lesser(end - outer * rows, rows));
    }
  });
}

inline constexpr int64_t strip_width = 256;

/// Calls `body(outer, column, width)` on all threads, for strips that cover the inner axis.
template <class Body>
void for_each_strip(const Extents& extents, const Body& body) {
  const int64_t inner = extents.inner;
  for_each_rows(extents.outer, divide_up(inner, strip_width),
                extents.length * lesser(inner, strip_width) + 8,
                [&](int64_t outer, int64_t first, int64_t last) {
                  for (int64_t strip = first; strip < last; ++strip) {
                    const int64_t column = strip * strip_width;
                    body(outer, column, lesser(strip_width, inner - column));
                  }
                });
}

}  // namespace reel::kernels::inline REEL_TARGET
