// Rows no longer than a vector are transposed a group at a time, so that each lane is a row and no
// lane is idle.
#pragma once

#include "vec.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Moves `count` contiguous rows, of `length` elements up to `most_columns`, to and from one vector
/// for each column.
template <class T, int most_columns>
struct ShortRows {
  using V = Vec<T>;
  static constexpr int most = most_columns;
  int64_t count;
  int64_t length;

  /// Few columns are unrolled, so that they stay in registers.
  template <class Body>
  void for_each_column(const Body& body) const {
    if constexpr (most <= 4) {
      REEL_UNROLL
      for (int j = 0; j < most; ++j) {
        if (j < length) body(j);
      }
    } else {
      for (int j = 0; j < length; ++j) body(j);
    }
  }

  /// Fills all `most` columns.
  void load(V* columns, const T* rows) const {
    V square[V::lanes];
    REEL_UNROLL
    for (int r = 0; r < V::lanes; ++r)
      square[r] = r < count ? V::load(rows + r * length, length) : V(0);
    transpose(square);
    REEL_UNROLL
    for (int j = 0; j < most; ++j) columns[j] = square[j];
  }

  /// Reads all `most` columns.
  void store(const V* columns, T* rows) const {
    V square[V::lanes];
    REEL_UNROLL
    for (int j = 0; j < most; ++j) square[j] = columns[j];
    transpose<T, most>(square);
    REEL_UNROLL
    for (int r = 0; r < V::lanes; ++r) {
      if (r < count) square[r].store(rows + r * length, length);
    }
  }
};

/// Returns `body(rows)` for the ShortRows that suit a `length` of up to one vector.
template <class T, class Body>
auto with_short_rows(int64_t count, int64_t length, const Body& body) {
  if (length <= few_lanes<T>) return body(ShortRows<T, few_lanes<T>>{count, length});
  return body(ShortRows<T, Vec<T>::lanes>{count, length});
}

}  // namespace reel::kernels::inline REEL_TARGET
