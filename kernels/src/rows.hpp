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

/// Fills `totals` with the sums, over the vectors of a row, of what `terms(offset, count, into)`
/// gives, whatever that is in the lanes past `count`. Long rows are added in blocks, in double, so
/// that the error does not grow with them.
template <int sums, class T, class Terms>
[[gnu::always_inline]] inline void sums_over(T (&totals)[sums], int64_t length,
                                             const Terms& terms) {
  using V = Vec<T>;
  constexpr int64_t block = 128 * V::lanes;
  double wide[sums] = {};
  for (int64_t start = 0; start < length; start += block) {
    V parts[sums];
    REEL_UNROLL
    for (V& part : parts) part = 0;
    for_each_vector<T>(lesser(block, length - start),
                       [&](int64_t i, int64_t n) __attribute__((always_inline)) {
                         V next[sums];
                         terms(start + i, n, next);
                         REEL_UNROLL
                         for (int s = 0; s < sums; ++s)
                           parts[s] += n == V::lanes ? next[s] : where(V::first(n), next[s], 0);
                       });
    REEL_UNROLL
    for (int s = 0; s < sums; ++s) totals[s] = sum_of_lanes(parts[s]);
    if (length <= block) return;
    REEL_UNROLL
    for (int s = 0; s < sums; ++s) wide[s] += totals[s];
  }
  REEL_UNROLL
  for (int s = 0; s < sums; ++s) totals[s] = static_cast<T>(wide[s]);
}

/// The same for the one sum of `term(offset, count)`.
template <class T, class Term>
[[gnu::always_inline]] inline T sum_over(int64_t length, const Term& term) {
  T total[1];
  sums_over(total, length, [&](int64_t i, int64_t n, Vec<T>* into) __attribute__((always_inline)) {
    *into = term(i, n);
  });
  return total[0];
}

}  // namespace reel::kernels::inline REEL_TARGET
