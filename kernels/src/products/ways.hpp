// The ways to compute a matrix product of floats. gemm.cpp picks one from the sizes and layouts.
#pragma once

#include "tile.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Any product, cut into panels for the shared tile.
template <class T>
void multiply_blocks(const Gemm<T>& job);
/// The same, with half of the depth for each half of the threads. Passing their sums from core to
/// core costs far less than passing the operands would.
template <class T>
void multiply_in_halves(const Gemm<T>& job);

inline constexpr int most_dots = 4;

/// Fills `sums`, of [rows, few], with a · b, vectorised along the depth: b has at most `most_dots`
/// columns, and the rows of a are contiguous.
template <class T>
void multiply_by_dots(const Gemm<T>& job, T* sums, Matrix<T> a, int64_t rows, Matrix<T> b,
                      int64_t few);

inline constexpr int most_few_vectors = 3;

/// A result of at most `most_few_vectors`, for which a tile would wait on each sum. The rows of b
/// are contiguous.
template <class T>
void multiply_few_vectors(const Gemm<T>& job);

/// One long row of many terms. It reads the contiguous rows of b from end to end, a few at a
/// time, and each half of the threads takes half of them.
template <class T>
void multiply_long_row(const Gemm<T>& job);

inline constexpr int most_shallow = 4;

/// A few long rows with at most `most_shallow` terms, for which a tile would be mostly overhead.
/// The rows of b are contiguous.
template <class T>
void multiply_shallow(const Gemm<T>& job);

/// Gives c its final value from sums that are contiguous, or the transpose of that.
template <class T>
void finish_from(const Gemm<T>& job, const T* sums, bool transposed);

/// Gives rows [begin, end) of c their final value from `sum_at(row, column, count)`, for the ways
/// that do not fuse this into their loops.
template <class T, class SumAt>
void finish_rows(const Gemm<T> job, int64_t begin, int64_t end, const SumAt& sum_at) {
  using V = Vec<T>;
  for (int64_t row = begin; row < end; ++row) {
    T* c = job.c + row * job.c_stride;
    for_each_vector<T>(job.columns, [&](int64_t column, int64_t n) {
      V total = sum_at(row, column, n);
      if (job.accumulate) total += V::load(c + column, n);
      if (job.bias != nullptr) total += V::load(job.bias + column, n);
      total.store(c + column, n);
    });
  }
  activate(job.activation, job.c + begin * job.c_stride, job.c_stride, end - begin, job.columns);
}

/// Vector multiply-adds that are worth a thread of their own: about four microseconds, since its
/// operands must often come from another core.
inline constexpr int64_t task_multiplies = 24 << 10;

/// Loading b counts as a few more rows, and storing c as a little more depth.
template <class T>
int64_t multiplies_in(const Gemm<T>& job) {
  return (job.rows + 8) * divide_up(job.columns, Vec<T>::lanes) * (job.depth + 8);
}

template <class T>
int64_t threads_for(const Gemm<T>& job, int64_t multiplies) {
  if (job.serial || multiplies < 2 * task_multiplies) return 1;
  return lesser(num_threads(), multiplies / task_multiplies);
}

}  // namespace reel::kernels::inline REEL_TARGET
