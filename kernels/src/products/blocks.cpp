#include <reel/kernels/map.hpp>

#include "products/ways.hpp"

namespace reel::kernels::inline REEL_TARGET {

namespace {

constexpr int64_t first_level_bytes = 32 << 10;

/// How one product is cut up. Only `depth` affects the result's bits.
struct Blocking {
  int64_t depth;
  int64_t rows;
  int64_t columns;
  /// The rows of a block that go through all its panels before the next ones do.
  int64_t band;

  bool packs_a;
  bool packs_b;
};

template <class T>
Blocking blocking_of(const Gemm<T>& job, int64_t threads) {
  constexpr int64_t width = panel_width<T>;
  constexpr int64_t size = sizeof(T);
  const bool b_is_small = job.depth * job.b.row_stride * size <= first_level_bytes;
  const bool b_is_read_once = job.rows <= 8;
  const bool b_is_compact =
      job.b.row_stride <= width ||
      (job.rows <= 64 && job.b.row_stride * size <= 1024 && job.b.row_stride % Vec<T>::lanes == 0);
  // While c stays in the cache, shallow blocks cost little. Their few lines of a transposed a, and
  // of a b that few rows use, are then read where they lie for less than packing them would take.
  const bool a_is_transposed = job.a.column_stride != 1;
  // A narrow panel does less work for each line that it loads, so lines that lose their place in
  // the cache to one another cost it more.
  constexpr bool is_narrow = width * size <= 64;
  const int64_t a_step = job.a.column_stride * size;
  // Over many columns and terms, though, turning a upright is soon repaid.
  const bool is_vast = job.columns >= 16 * width && job.depth >= 512;
  const bool is_shallow = a_is_transposed && job.rows * job.columns * size <= 1 << 20 &&
                          a_step < 4096 && !(is_narrow && (a_step == 2048 || is_vast));
  const bool b_is_read_briefly = is_shallow && !is_narrow && job.rows <= 192 &&
                                 job.b.row_stride % Vec<T>::lanes == 0 &&
                                 job.b.row_stride * size < 4096;
  Blocking blocking{};
  blocking.packs_b = job.b.column_stride != 1 ||
                     !(b_is_small || b_is_read_once || b_is_compact || b_is_read_briefly);
  blocking.packs_a = a_is_transposed && !is_shallow && job.columns > width &&
                     job.depth * a_step > 2 * first_level_bytes;
  // A large b that is read only once is read along its rows, a few at a time.
  const bool streams_b = !blocking.packs_b && b_is_read_once && !b_is_small && !b_is_compact;
  const int64_t shallow = is_narrow && is_shallow ? 256 : 128;
  const int64_t deepest = streams_b                              ? 32
                          : a_is_transposed && !blocking.packs_a ? shallow
                                                                 : 4096 / size;
  blocking.depth = divide_up(job.depth, divide_up(job.depth, deepest));

  // Cutting rows makes every block pack b, and cutting columns makes every block read a.
  const int64_t panels = divide_up(job.columns, width);
  int64_t down = 1;
  int64_t across = 1;
  while (down * across < threads) {
    const bool panels_divide = panels % (2 * across) == 0 || panels >= 8 * across;
    const bool is_wide = job.columns / across * (blocking.packs_a ? 1 : 4) > job.rows / down;
    const bool is_short = job.rows / down < 8 && panels > across;
    ((panels_divide && is_wide) || is_short ? across : down) *= 2;
  }
  const int64_t most_rows = greater_of(16 * row_multiple, (2 << 20) / size / blocking.depth);
  down = round_up(divide_up(job.rows, most_rows), down);
  blocking.rows = round_up(divide_up(job.rows, down), 2);
  blocking.columns = divide_up(panels, across) * width;
  // If all of b stays in the cache, a is read and c written only once, and in order.
  const bool keeps_b = b_is_small && !blocking.packs_b && job.columns % Vec<T>::lanes == 0;
  blocking.band = keeps_b && panels > 1 ? 2 * row_multiple : blocking.rows;
  return blocking;
}

template <class T>
int64_t block_count(const Gemm<T>& job, const Blocking& blocking) {
  return divide_up(job.rows, blocking.rows) * divide_up(job.columns, blocking.columns);
}

/// Copies a transposed matrix to rows that lie `stride` apart, a few of its lines at a time.
template <class T>
Matrix<T> turn_upright(T* to, int64_t stride, Matrix<T> a, int64_t rows, int64_t columns) {
  constexpr int64_t together = 16;
  for (int64_t k = 0; k < columns; k += together) {
    CopyMatrix{to + k,       stride,          1,    a.from(0, k).data,
               a.row_stride, a.column_stride, rows, lesser(together, columns - k),
               dtype_of<T>}
        .template run<target>();
  }
  return {to, stride, 1};
}

template <class T>
void multiply_band(const Gemm<T>& job, const Blocking& blocking, int64_t first_row, int64_t rows,
                   int64_t first_column) {
  constexpr int64_t width = panel_width<T>;
  const int64_t end_column = lesser(first_column + blocking.columns, job.columns);
  // An odd number of lines, so that the rows of a packed a do not compete for cache sets.
  constexpr int64_t line = pool::alignment / sizeof(T);
  const int64_t a_stride = round_up(blocking.depth, line) | line;
  const Scratch<T> scratch(blocking.depth * width + (blocking.packs_a ? rows * a_stride : 0));
  T* const packed_b = scratch.data();
  T* const packed_a = packed_b + blocking.depth * width;

  for (int64_t k = 0; k < job.depth; k += blocking.depth) {
    const int64_t depth = lesser(blocking.depth, job.depth - k);
    const bool is_last = k + depth == job.depth;
    Matrix<T> a = job.a.from(first_row, k);
    if (blocking.packs_a) a = turn_upright(packed_a, a_stride, a, rows, depth);
    for (int64_t column = first_column; column < end_column; column += width) {
      const int64_t columns = lesser(width, end_column - column);
      const Matrix<T> b = job.b.from(k, column);
      T* const c = job.c + first_row * job.c_stride + column;
      Panel<T> panel{c,      job.c_stride, a.data, a.row_stride, a.column_stride,
                     b.data, b.row_stride, rows,   columns,      depth};
      panel.accumulate = job.accumulate || k > 0;
      panel.bias = is_last && job.bias != nullptr ? job.bias + column : nullptr;
      panel.relu = is_last && job.activation == Activation::relu;
      if (blocking.packs_b || columns % Vec<T>::lanes != 0) {
        panel.b_stride = pack_panel(packed_b, b, depth, columns);
        panel.b = packed_b;
      }
      multiply(panel);
    }
  }
  if (job.activation != Activation::relu) {
    activate(job.activation, job.c + first_row * job.c_stride + first_column, job.c_stride, rows,
             end_column - first_column);
  }
}

/// One block of c, on the calling thread.
template <class T>
void multiply_block(const Gemm<T>& job, const Blocking& blocking, int64_t block) {
  const int64_t across = divide_up(job.columns, blocking.columns);
  const int64_t first_row = block / across * blocking.rows;
  const int64_t end_row = lesser(first_row + blocking.rows, job.rows);
  for (int64_t row = first_row; row < end_row; row += blocking.band) {
    multiply_band(job, blocking, row, lesser(blocking.band, end_row - row),
                  block % across * blocking.columns);
  }
}

/// Operands that fit the first-level cache. Planning would take as long as the product.
template <class T>
void multiply_small(const Gemm<T>& job) {
  alignas(pool::alignment) T packed[first_level_bytes / 2 / sizeof(T)];
  Panel<T> panel{job.c,
                 job.c_stride,
                 job.a.data,
                 job.a.row_stride,
                 job.a.column_stride,
                 job.b.data,
                 job.b.row_stride,
                 job.rows,
                 job.columns,
                 job.depth,
                 job.accumulate,
                 job.bias,
                 job.activation == Activation::relu};
  for (int64_t column = 0; column < job.columns; column += panel_width<T>) {
    const Matrix<T> b = job.b.from(0, column);
    panel.c = job.c + column;
    panel.b = b.data;
    panel.columns = lesser(panel_width<T>, job.columns - column);
    if (job.bias != nullptr) panel.bias = job.bias + column;
    if (b.column_stride != 1 || panel.columns % Vec<T>::lanes != 0) {
      panel.b_stride = pack_panel(packed, b, job.depth, panel.columns);
      panel.b = packed;
    }
    multiply(panel);
  }
  if (!panel.relu) activate(job.activation, job.c, job.c_stride, job.rows, job.columns);
}

}  // namespace

template <class T>
void multiply_blocks(const Gemm<T>& job) {
  const int64_t width = round_up(job.columns, Vec<T>::lanes);
  if (width * sizeof(T) <= 256 &&
      (job.rows + width) * job.depth * sizeof(T) <= first_level_bytes / 2) {
    return multiply_small(job);
  }
  const Blocking blocking = blocking_of(job, threads_for(job, multiplies_in(job)));
  const int64_t blocks = block_count(job, blocking);
  parallel_for(blocks, job.serial ? blocks : 1, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) multiply_block(job, blocking, block);
  });
}

template <class T>
void multiply_in_halves(const Gemm<T>& job) {
  const int64_t size = job.rows * job.columns;
  const int64_t half = job.depth / 2;
  const Scratch<T> sums(2 * size);
  const int64_t threads = threads_for(job, multiplies_in(job));
  const auto half_of = [&](int64_t which) {
    return Gemm<T>{&sums[which * size],
                   job.columns,
                   job.a.from(0, which * half),
                   job.b.from(which * half, 0),
                   job.rows,
                   job.columns,
                   which == 0 ? half : job.depth - half};
  };
  const Gemm<T> halves[] = {half_of(0), half_of(1)};
  const Blocking blocking = blocking_of(halves[1], divide_up(threads, 2));
  const int64_t blocks = block_count(job, blocking);
  parallel_for(2 * blocks, threads == 1 ? 2 * blocks : 1, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task)
      multiply_block(halves[task / blocks], blocking, task % blocks);
  });
  parallel_for(job.rows, greater_of(grain_for(2 * job.columns), divide_up(job.rows, threads)),
               [&](int64_t begin, int64_t end) {
                 finish_rows(job, begin, end, [&](int64_t row, int64_t column, int64_t n) {
                   const T* first = &sums[row * job.columns + column];
                   return Vec<T>::load(first, n) + Vec<T>::load(first + size, n);
                 });
               });
}

template void multiply_blocks(const Gemm<float>&);
template void multiply_blocks(const Gemm<double>&);
template void multiply_in_halves(const Gemm<float>&);
template void multiply_in_halves(const Gemm<double>&);

}  // namespace reel::kernels::inline REEL_TARGET
