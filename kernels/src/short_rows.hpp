// Short rows are transposed a group at a time, so that each lane is a row and no lane is idle.
#pragma once

#include "vec.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Calls `body` with a `length` up to `few_lanes` as a std::integral_constant, unless it is 0.
template <class T, int few = few_lanes<T>, class Body>
[[gnu::always_inline]] inline void with_few(int64_t length, const Body& body) {
  if constexpr (few > 0) {
    if (length < few) return with_few<T, few - 1>(length, body);
    body(std::integral_constant<int, few>());
  }
}

/// Lane i is element `place[i]` of the `count` vectors `from`, laid end to end.
template <int count, int... place, class T, int... lane>
[[gnu::always_inline]] inline Vec<T> picked(const Vec<T>* from,
                                            std::integer_sequence<int, lane...> all) {
  constexpr int lanes = Vec<T>::lanes;
  const auto last = from[count - 1].native();
  if constexpr (count <= 2) {
    return Vec<T>::from(__builtin_shufflevector(from[0].native(), last, (place % (2 * lanes))...));
  } else {
    return Vec<T>::from(
        __builtin_shufflevector(picked<count - 1, place...>(from, all).native(), last,
                                (place / lanes == count - 1 ? lanes + place % lanes : lane)...));
  }
}

/// Transposes a matrix of [height, width] whose elements fill a few vectors.
template <int height, int width, int done = 0, class T, int... lane>
[[gnu::always_inline]] inline void transpose_dense(Vec<T>* to, const Vec<T>* from,
                                                   std::integer_sequence<int, lane...> all) {
  constexpr int lanes = Vec<T>::lanes;
  to[done / lanes] =
      picked<height * width / lanes, ((done + lane) % height * width + (done + lane) / height)...>(
          from, all);
  if constexpr (done + lanes < height * width)
    transpose_dense<height, width, done + lanes>(to, from, all);
}

/// Reads `count` contiguous rows of `few` elements as one vector for each column.
template <int few, class T>
[[gnu::always_inline]] inline void load_interleaved(Vec<T>* columns, const T* rows, int64_t count) {
  constexpr int lanes = Vec<T>::lanes;
  Vec<T> parts[few];
  REEL_UNROLL
  for (int i = 0; i < few; ++i)
    parts[i] = Vec<T>::load(rows + i * lanes, share_of_vector<T>(count * few, i));
  transpose_dense<lanes, few>(columns, parts, std::make_integer_sequence<int, lanes>());
}

template <int few, class T>
[[gnu::always_inline]] inline void store_interleaved(const Vec<T>* columns, T* rows,
                                                     int64_t count) {
  constexpr int lanes = Vec<T>::lanes;
  Vec<T> parts[few];
  transpose_dense<few, lanes>(parts, columns, std::make_integer_sequence<int, lanes>());
  REEL_UNROLL
  for (int i = 0; i < few; ++i)
    parts[i].store(rows + i * lanes, share_of_vector<T>(count * few, i));
}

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

  void load(V* columns, const T* rows) const {
    if constexpr (most == few_lanes<T>) {
      REEL_UNROLL
      for (int j = 0; j < most; ++j) columns[j] = 0;
      with_few<T>(length,
                  [&](auto few) { load_interleaved<decltype(few)::value>(columns, rows, count); });
    } else {
      for_each_square([&](int first, int64_t n) {
        V* const square = columns + first;
        REEL_UNROLL
        for (int r = 0; r < V::lanes; ++r)
          square[r] = r < count ? V::load(rows + r * length + first, n) : V(0);
        transpose(square);
      });
    }
  }

  /// Reads all `most` columns, as `load` fills them.
  void store(const V* columns, T* rows) const {
    if constexpr (most == few_lanes<T>) {
      with_few<T>(length,
                  [&](auto few) { store_interleaved<decltype(few)::value>(columns, rows, count); });
    } else {
      for_each_square([&](int first, int64_t n) {
        V square[V::lanes];
        REEL_UNROLL
        for (int j = 0; j < V::lanes; ++j) square[j] = columns[first + j];
        transpose(square);
        REEL_UNROLL
        for (int r = 0; r < V::lanes; ++r) {
          if (r < count) square[r].store(rows + r * length + first, n);
        }
      });
    }
  }

 private:
  /// Calls `body(first_column, columns)`. Only the last square is not full.
  template <class Body>
  void for_each_square(const Body& body) const {
    int first = 0;
    if constexpr (most > V::lanes) {
      for (; first + V::lanes < length; first += V::lanes) body(first, V::lanes);
    }
    body(first, length - first);
  }
};

/// Returns `body(rows)` for the ShortRows that suit a `length` of up to `longest`.
template <class T, int longest, class Body>
auto with_short_rows(int64_t count, int64_t length, const Body& body) {
  if (length <= few_lanes<T>) return body(ShortRows<T, few_lanes<T>>{count, length});
  if (length <= Vec<T>::lanes) return body(ShortRows<T, Vec<T>::lanes>{count, length});
  return body(ShortRows<T, longest>{count, length});
}

}  // namespace reel::kernels::inline REEL_TARGET
