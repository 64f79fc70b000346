#pragma once

#include "rows.hpp"

namespace reel::kernels::inline REEL_TARGET {

template <class T>
int64_t rows_per_task(int64_t classes) {
  return round_up(grain_for(3 * round_up(classes, Vec<T>::lanes)), Vec<T>::lanes);
}

/// Calls `body(first_row, count)` on groups of up to one vector's worth of rows, on all threads.
/// What each row has only one of, such as its logarithm, is then computed for a group at once.
template <class T, class Body>
void for_each_group(int64_t rows, int64_t classes, const Body& body) {
  const int64_t grain = classes >= task_elements ? 1 : rows_per_task<T>(classes);
  parallel_for(rows, grain, [&](int64_t begin, int64_t end) __attribute__((flatten)) {
    for (int64_t row = begin; row < end; row += Vec<T>::lanes)
      body(row, lesser(Vec<T>::lanes, end - row));
  });
}

}  // namespace reel::kernels::inline REEL_TARGET
