#pragma once

#include <algorithm>
#include <reel/core/threads.hpp>
#include <reel/internal/pool.hpp>
#include <reel/kernels/launch.hpp>
#include <span>

namespace reel::metrics {

/// Calls `add(begin, end, totals)` on ranges that cover `rows` rows of `columns` elements. For a
/// large batch the ranges run side by side, each on totals of its own, which are then added in
/// order.
template <class Add>
void add_in_parallel(int64_t rows, int64_t columns, std::span<double> totals, const Add& add) {
  constexpr int64_t most_parts = 64;
  const int64_t size = std::ssize(totals);
  // Enough that clearing and adding up a part's totals costs little beside filling them.
  const int64_t least_elements = std::max(4 * kernels::task_elements, 32 * size);
  const int64_t grain = std::max(kernels::divide_up(least_elements, std::max<int64_t>(columns, 1)),
                                 kernels::divide_up(rows, most_parts));
  if (rows <= grain) return add(0, rows, totals);
  const int64_t parts = kernels::divide_up(rows, grain);
  const int64_t stride = kernels::round_up(size, pool::alignment / sizeof(double));
  const pool::Scratch<double> own(parts * stride);
  parallel_for(rows, grain, [&](int64_t begin, int64_t end) {
    const std::span part(&own[begin / grain * stride], totals.size());
    std::ranges::fill(part, 0);
    add(begin, end, part);
  });
  for (int64_t part = 0; part < parts; ++part) {
    for (int64_t i = 0; i < size; ++i) totals[i] += own[part * stride + i];
  }
}

}  // namespace reel::metrics
