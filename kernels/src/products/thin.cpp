// Products with a side too short for the tile.
#include <reel/kernels/map.hpp>

#include "products/ways.hpp"

namespace reel::kernels::inline REEL_TARGET {

namespace {

/// Fills `totals` by calling `add_next(sums)` `count` times, in four strands so that no
/// multiply-add waits for the last.
template <int width, class T, class AddNext>
[[gnu::always_inline]] inline void sum_in_turns(Vec<T>* totals, int64_t count, AddNext add_next) {
  Vec<T> strands[4][width];
  REEL_UNROLL
  for (int i = 0; i < 4 * width; ++i) strands[i / width][i % width] = 0;
  for (; count >= 4; count -= 4) {
    REEL_UNROLL
    for (Vec<T>* sums : strands) add_next(sums);
  }
  for (; count > 0; --count) add_next(strands[0]);
  REEL_UNROLL
  for (int i = 0; i < width; ++i)
    totals[i] = (strands[0][i] + strands[1][i]) + (strands[2][i] + strands[3][i]);
}

template <class T>
T dot(const T* a, const T* b, int64_t depth) {
  using V = Vec<T>;
  const int64_t rest = depth % V::lanes;
  V whole;
  sum_in_turns<1>(&whole, depth / V::lanes, [&](V* sum) {
    *sum = fma(V::load(a), V::load(b), *sum);
    a += V::lanes;
    b += V::lanes;
  });
  return sum_of_lanes(fma(V::load(a, rest), V::load(b, rest), whole));
}

/// One row of a product that is `width` vectors wide, in one pass over b.
template <int width, class T>
[[gnu::flatten]] void multiply_short_row(const Gemm<T>& job, int64_t row) {
  using V = Vec<T>;
  const int64_t rest = job.columns - (width - 1) * V::lanes;
  V totals[width];
  sum_in_turns<width>(
      totals, job.depth, [a = job.a.from(row, 0), b = job.b, rest](V* sums) mutable {
        REEL_UNROLL
        for (int i = 0; i < width; ++i)
          sums[i] = fma(V(*a.data), V::load(b.data + i * V::lanes, i + 1 < width ? V::lanes : rest),
                        sums[i]);
        a = a.from(0, 1);
        b = b.from(1, 0);
      });
  finish_rows(job, row, row + 1,
              [&](int64_t, int64_t column, int64_t) { return totals[column / V::lanes]; });
}

/// Fills `sums`, of [height, few], with the dot products of rows of a with contiguous `vectors`.
template <int height, int few, class T>
[[gnu::always_inline]] inline void dot_rows(T* sums, Matrix<T> a, const T* vectors, int64_t depth) {
  using V = Vec<T>;
  constexpr int count = height * few;
  V totals[round_up(count, V::lanes)];
  REEL_UNROLL
  for (V& total : totals) total = 0;
  for_each_vector<T>(depth, [&](int64_t k, int64_t n) __attribute__((always_inline)) {
    V factors[few];
    REEL_UNROLL
    for (int j = 0; j < few; ++j) factors[j] = V::load(vectors + j * depth + k, n);
    REEL_UNROLL
    for (int i = 0; i < height; ++i) {
      const V row = V::load(a.data + i * a.row_stride + k, n);
      REEL_UNROLL
      for (int j = 0; j < few; ++j) totals[i * few + j] = fma(row, factors[j], totals[i * few + j]);
    }
  });
  REEL_UNROLL
  for (int i = 0; i < count; i += V::lanes)
    fold_each(totals + i, [](V x, V y) {
      return x + y;
    }).store(sums + i, lesser(V::lanes, count - i));
}

template <int few, class T, int height = lesser(8, vector_registers / 2 / few)>
void dot_all_rows(T* sums, Matrix<T> a, int64_t rows, const T* vectors, int64_t depth) {
  for (; rows >= height; rows -= height, sums += height * few, a = a.from(height, 0))
    dot_rows<height, few>(sums, a, vectors, depth);
  if constexpr (height > 1) {
    if (rows > 0) dot_all_rows<few, T, height / 2>(sums, a, rows, vectors, depth);
  }
}

/// Columns [begin, end) of a product of just `depth` terms.
template <int depth, class T>
[[gnu::flatten]] void multiply_shallow_columns(Gemm<T> job, int64_t begin, int64_t end) {
  using V = Vec<T>;
  const T* const b = job.b.data + begin;
  const T* const bias = job.bias;
  job.columns = end - begin;
  job.c += begin;
  job.bias = bias != nullptr ? bias + begin : nullptr;
  for (int64_t row = 0; row < job.rows; ++row) {
    V factors[depth];
    REEL_UNROLL
    for (int k = 0; k < depth; ++k) factors[k] = *job.a.from(row, k).data;
    finish_rows(job, row, row + 1, [&](int64_t, int64_t column, int64_t n) {
      V sum = 0;
      REEL_UNROLL
      for (int k = 0; k < depth; ++k)
        sum = fma(factors[k], V::load(b + k * job.b.row_stride + column, n), sum);
      return sum;
    });
  }
}

/// Adds `depth` rows of b, weighted by a, to `count` sums.
template <int depth, class T>
[[gnu::flatten]] void add_rows(T* sums, Matrix<T> a, Matrix<T> b, int64_t count) {
  using V = Vec<T>;
  V factors[depth];
  REEL_UNROLL
  for (int k = 0; k < depth; ++k) factors[k] = *a.from(0, k).data;
  for_each_vector<T>(count, [&](int64_t i, int64_t n) {
    V sum = 0;
    REEL_UNROLL
    for (int k = 0; k < depth; ++k)
      sum = fma(factors[k], V::load(b.data + k * b.row_stride + i, n), sum);
    (V::load(sums + i, n) + sum).store(sums + i, n);
  });
}

}  // namespace

template <class T>
void multiply_by_dots(const Gemm<T>& job, T* sums, Matrix<T> a, int64_t rows, Matrix<T> b,
                      int64_t few) {
  constexpr decltype(&dot_all_rows<1, T>) ways[most_dots] = {
      dot_all_rows<1, T>, dot_all_rows<2, T>, dot_all_rows<3, T>, dot_all_rows<4, T>};
  const int64_t depth = job.depth;
  const bool is_packed = b.row_stride == 1 && (few == 1 || b.column_stride == depth);
  const Scratch<T> packed(is_packed ? 0 : few * depth);
  if (!is_packed) {
    CopyMatrix{packed.data(), depth, 1,     b.data,     b.column_stride,
               b.row_stride,  few,   depth, dtype_of<T>}
        .run<target>();
  }
  const T* const vectors = is_packed ? b.data : packed.data();
  // So few sums together would each wait for their last term.
  if (rows * few == 1 || (rows * few < 8 && depth >= 32 * Vec<T>::lanes)) {
    const int64_t count = rows * few;
    const int64_t threads = threads_for(job, 4 * count * (depth / Vec<T>::lanes));
    return parallel_for(count, divide_up(count, threads), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        sums[i] = dot(a.from(i / few, 0).data, vectors + i % few * depth, depth);
    });
  }
  const int64_t threads = threads_for(job, 2 * rows * few * divide_up(depth, Vec<T>::lanes));
  parallel_for(rows, round_up(divide_up(rows, threads), 8), [&](int64_t begin, int64_t end) {
    ways[few - 1](sums + begin * few, a.from(begin, 0), end - begin, vectors, depth);
  });
}

template <class T>
void multiply_few_vectors(const Gemm<T>& job) {
  constexpr decltype(&multiply_short_row<1, T>) ways[most_few_vectors] = {
      multiply_short_row<1, T>, multiply_short_row<2, T>, multiply_short_row<3, T>};
  for (int64_t row = 0; row < job.rows; ++row)
    ways[divide_up(job.columns, Vec<T>::lanes) - 1](job, row);
}

template <class T>
void multiply_shallow(const Gemm<T>& job) {
  constexpr decltype(&multiply_shallow_columns<1, T>) ways[most_shallow] = {
      multiply_shallow_columns<1, T>, multiply_shallow_columns<2, T>,
      multiply_shallow_columns<3, T>, multiply_shallow_columns<4, T>};
  const int64_t grain = round_up(grain_for(job.rows + job.depth), 64);
  parallel_for(job.columns, job.serial ? job.columns : grain,
               [&](int64_t begin, int64_t end) { ways[job.depth - 1](job, begin, end); });
}

template <class T>
void multiply_long_row(const Gemm<T>& job) {
  constexpr int band = 4;
  const int64_t half = round_up(job.depth / 2, band);
  const int64_t stride = round_up(job.columns, 16);
  const int64_t threads = threads_for(job, multiplies_in(job));
  const int64_t width = lesser(round_up(divide_up(job.columns, divide_up(threads, 2)), 16), 4096);
  const int64_t cuts = divide_up(job.columns, width);
  const Scratch<T> sums(2 * stride);
  parallel_for(2 * cuts, threads == 1 ? 2 * cuts : 1, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t column = task % cuts * width;
      const int64_t count = lesser(width, job.columns - column);
      T* const own = &sums[task / cuts * stride + column];
      __builtin_memset(own, 0, count * sizeof(T));
      int64_t k = task < cuts ? 0 : half;
      const int64_t last = task < cuts ? half : job.depth;
      for (; k + band <= last; k += band)
        add_rows<band>(own, job.a.from(0, k), job.b.from(k, column), count);
      for (; k < last; ++k) add_rows<1>(own, job.a.from(0, k), job.b.from(k, column), count);
    }
  });
  finish_rows(job, 0, 1, [&](int64_t, int64_t column, int64_t n) {
    return Vec<T>::load(&sums[column], n) + Vec<T>::load(&sums[stride + column], n);
  });
}

template void multiply_long_row(const Gemm<float>&);
template void multiply_long_row(const Gemm<double>&);
template void multiply_shallow(const Gemm<float>&);
template void multiply_shallow(const Gemm<double>&);
template void multiply_by_dots(const Gemm<float>&, float*, Matrix<float>, int64_t, Matrix<float>,
                               int64_t);
template void multiply_by_dots(const Gemm<double>&, double*, Matrix<double>, int64_t,
                               Matrix<double>, int64_t);
template void multiply_few_vectors(const Gemm<float>&);
template void multiply_few_vectors(const Gemm<double>&);

}  // namespace reel::kernels::inline REEL_TARGET
