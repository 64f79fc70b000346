// Folds along one contiguous row.
#pragma once

#include "math.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// May pass over NaN, which then shows in whatever is computed from the row itself.
template <class T>
[[gnu::always_inline]] inline T largest_of(const T* row, int64_t length) {
  using V = Vec<T>;
  V most[2] = {-infinity<T>, -infinity<T>};
  int64_t done = 0;
  for (; done + 2 * V::lanes <= length; done += 2 * V::lanes) {
    most[0] = larger_or_second(V::load(row + done), most[0]);
    most[1] = larger_or_second(V::load(row + done + V::lanes), most[1]);
  }
  for_each_vector<T>(length - done, [&](int64_t i, int64_t n) {
    most[0] = larger_or_second(V::load(row + done + i, n, -infinity<T>), most[0]);
  });
  return largest_lane(larger_or_second(most[0], most[1]));
}

/// The sum of `term(offset, count)` over the vectors of a row, whatever it gives in the lanes past
/// `count`. Long rows are added in blocks, in double, so that the error does not grow with them.
template <class T, class Term>
[[gnu::always_inline]] inline T sum_over(int64_t length, const Term& term) {
  using V = Vec<T>;
  constexpr int64_t block = 128 * V::lanes;
  double total = 0;
  for (int64_t start = 0; start < length; start += block) {
    V sum = 0;
    for_each_vector<T>(
        lesser(block, length - start), [&](int64_t i, int64_t n) __attribute__((always_inline)) {
          const V terms = term(start + i, n);
          sum += n == V::lanes ? terms : where(V::first(n), terms, 0);
        });
    if (length <= block) return sum_of_lanes(sum);
    total += sum_of_lanes(sum);
  }
  return static_cast<T>(total);
}

}  // namespace reel::kernels::inline REEL_TARGET
