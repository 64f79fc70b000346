// Cuts a matrix product into panels for the shared tile, and picks another way for thin shapes.
#include <reel/kernels/map.hpp>
#include <reel/kernels/reduce.hpp>

#include "tile.hpp"

namespace reel::kernels {

namespace {

/// Vector multiply-adds that are worth a thread of their own: about four microseconds, since its
/// operands must often come from another core.
constexpr int64_t task_multiplies = 24 << 10;
constexpr int64_t first_level_bytes = 32 << 10;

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

/// c = sums + bias, for contiguous rows so short that several share a vector.
template <class T>
void add_bias_to_short_rows(const Gemm<T> job, const T* sums) {
  using V = Vec<T>;
  T repeated[2 * V::lanes] = {};
  int64_t step = 0;
  for (; step + job.columns <= V::lanes; step += job.columns)
    V::load(job.bias, job.columns).store(repeated + step);
  const V bias = V::load(repeated);
  const int64_t size = job.rows * job.columns;

  for (int64_t i = 0; i < size; i += step) {
    const int64_t n = lesser(step, size - i);
    (V::load(sums + i, n) + bias).store(job.c + i, n);
  }
}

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

/// The same for all rows, from sums that are contiguous, or the transpose of that.
template <class T>
void finish_from(const Gemm<T>& job, const T* sums, bool transposed) {
  transposed = transposed && job.rows > 1 && job.columns > 1;
  const auto copy_to = [&](T* to, int64_t stride) {
    CopyMatrix{to, stride, 1, sums, 1, job.rows, job.rows, job.columns, dtype_of<T>}.run<target>();
  };
  const bool is_plain = !job.accumulate && job.bias == nullptr;
  if (is_plain && (transposed || job.c_stride == job.columns)) {
    if (transposed) copy_to(job.c, job.c_stride);
    if (!transposed) __builtin_memcpy(job.c, sums, job.rows * job.columns * sizeof(T));
    return activate(job.activation, job.c, job.c_stride, job.rows, job.columns);
  }
  if (transposed) {
    const Scratch<T> upright(job.rows * job.columns);
    copy_to(upright.data(), job.columns);
    return finish_from(job, upright.data(), false);
  }
  if (!job.accumulate && job.c_stride == job.columns && 2 * job.columns <= Vec<T>::lanes) {
    add_bias_to_short_rows(job, sums);
    return activate(job.activation, job.c, job.c_stride, job.rows, job.columns);
  }
  finish_rows(job, 0, job.rows, [&](int64_t row, int64_t column, int64_t n) {
    return Vec<T>::load(sums + row * job.columns + column, n);
  });
}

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
  const bool is_shallow = a_is_transposed && job.rows * job.columns * size <= 1 << 20 &&
                          job.a.column_stride * size < 4096;
  const bool b_is_read_briefly = is_shallow && job.rows <= 192 &&
                                 job.b.row_stride % Vec<T>::lanes == 0 &&
                                 job.b.row_stride * size < 4096;
  Blocking blocking{};
  blocking.packs_b = job.b.column_stride != 1 ||
                     !(b_is_small || b_is_read_once || b_is_compact || b_is_read_briefly);
  blocking.packs_a = a_is_transposed && !is_shallow && job.columns > width &&
                     job.depth * job.a.column_stride * size > 2 * first_level_bytes;
  // A large b that is read only once is read along its rows, a few at a time.
  const bool streams_b = !blocking.packs_b && b_is_read_once && !b_is_small && !b_is_compact;
  const int64_t deepest = streams_b ? 32 : a_is_transposed && !blocking.packs_a ? 128 : 4096 / size;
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

template <class T>
void multiply_band(const Gemm<T>& job, const Blocking& blocking, int64_t first_row, int64_t rows,
                   int64_t first_column) {
  constexpr int64_t width = panel_width<T>;
  // A packed a lies in strips of this many rows, each row-major in the depth.
  constexpr int64_t strip = 2 * row_multiple;
  const int64_t end_column = lesser(first_column + blocking.columns, job.columns);
  const Scratch<T> scratch(blocking.depth *
                           (width + (blocking.packs_a ? round_up(rows, strip) : 0)));
  T* const packed_b = scratch.data();
  T* const packed_a = packed_b + blocking.depth * width;

  for (int64_t k = 0; k < job.depth; k += blocking.depth) {
    const int64_t depth = lesser(blocking.depth, job.depth - k);
    const bool is_last = k + depth == job.depth;
    const Matrix<T> a = job.a.from(first_row, k);
    for (int64_t row = 0; blocking.packs_a && row < rows; row += strip) {
      pack_panel(packed_a + row * depth, a.from(row, 0).transposed(), depth,
                 lesser(strip, rows - row));
    }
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
      if (!blocking.packs_a) multiply(panel);
      for (int64_t row = 0; blocking.packs_a && row < rows; row += strip) {
        panel.c = c + row * job.c_stride;
        panel.rows = lesser(strip, rows - row);
        panel.a = packed_a + row * depth;
        panel.a_row_stride = 1;
        panel.a_step = round_up(panel.rows, Vec<T>::lanes);
        multiply(panel);
      }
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

/// One panel whose operands fit the first-level cache. Planning would take as long as the product.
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
  if (job.b.column_stride != 1 || job.columns % Vec<T>::lanes != 0) {
    panel.b_stride = pack_panel(packed, job.b, job.depth, job.columns);
    panel.b = packed;
  }
  multiply(panel);
  if (!panel.relu) activate(job.activation, job.c, job.c_stride, job.rows, job.columns);
}

template <class T>
void multiply_blocks(const Gemm<T>& job) {
  const int64_t width = round_up(job.columns, Vec<T>::lanes);
  if (width <= panel_width<T> &&
      (job.rows + width) * job.depth * sizeof(T) <= first_level_bytes / 2) {
    return multiply_small(job);
  }
  const Blocking blocking = blocking_of(job, threads_for(job, multiplies_in(job)));
  const int64_t blocks = block_count(job, blocking);
  parallel_for(blocks, job.serial ? blocks : 1, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) multiply_block(job, blocking, block);
  });
}

/// Fills `sums`, of [height, few], with the dot products of rows of a with contiguous `vectors`.
template <int height, int few, class T>
[[gnu::always_inline]] inline void dot_rows(T* sums, Matrix<T> a, const T* vectors, int64_t depth) {
  using V = Vec<T>;
  constexpr int count = height * few;
  V totals[round_up(count, V::lanes)];
  REEL_UNROLL
  for (V& total : totals) total = 0;
  for_each_vector<T>(
      depth, [&](int64_t k, int64_t n) __attribute__((always_inline)) {
        V factors[few];
        REEL_UNROLL
        for (int j = 0; j < few; ++j) factors[j] = V::load(vectors + j * depth + k, n);
        REEL_UNROLL
        for (int i = 0; i < height; ++i) {
          const V row = V::load(a.data + i * a.row_stride + k, n);
          REEL_UNROLL
          for (int j = 0; j < few; ++j)
            totals[i * few + j] = fma(row, factors[j], totals[i * few + j]);
        }
      });
  REEL_UNROLL
  for (int i = 0; i < count; i += V::lanes)
    fold_each(totals + i, [](V x, V y) {
      return x + y;
    }).store(sums + i, lesser(V::lanes, count - i));
}

/// One dot product, in several sums so that no multiply-add waits for the last.
template <class T>
T dot(const T* a, const T* b, int64_t depth) {
  using V = Vec<T>;
  V sums[4] = {0, 0, 0, 0};
  int64_t k = 0;
  for (; k + 4 * V::lanes <= depth; k += 4 * V::lanes) {
    REEL_UNROLL
    for (int i = 0; i < 4; ++i)
      sums[i] = fma(V::load(a + k + i * V::lanes), V::load(b + k + i * V::lanes), sums[i]);
  }
  for_each_vector<T>(depth - k, [&](int64_t i, int64_t n) {
    sums[0] = fma(V::load(a + k + i, n), V::load(b + k + i, n), sums[0]);
  });
  return sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

template <int few, class T>
void dot_all_rows(T* sums, Matrix<T> a, int64_t rows, const T* vectors, int64_t depth) {
  constexpr int height = lesser(8, vector_registers / 2 / few);
  int64_t row = 0;
  for (; row + height <= rows; row += height)
    dot_rows<height, few>(sums + row * few, a.from(row, 0), vectors, depth);
  for (; row < rows; ++row) dot_rows<1, few>(sums + row * few, a.from(row, 0), vectors, depth);
}

constexpr int most_dots = 4;

/// Fills `sums`, of [rows, few], with a · b, vectorised along the depth: b is too narrow to fill a
/// vector, and the rows of a are contiguous.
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
  const int64_t threads = threads_for(job, 2 * rows * few * divide_up(depth, Vec<T>::lanes));
  parallel_for(rows, round_up(divide_up(rows, threads), 8), [&](int64_t begin, int64_t end) {
    ways[few - 1](sums + begin * few, a.from(begin, 0), end - begin, vectors, depth);
  });
}

template <class T>
void multiply_floats(const Gemm<T>& job);

/// A small result of a very long sum: pieces of the depth run in parallel, and add up as a tree.
template <class T>
void multiply_in_pieces(const Gemm<T>& job, int64_t piece) {
  const int64_t pieces = divide_up(job.depth, piece);
  const int64_t size = job.rows * job.columns;
  const Scratch<T> partials((pieces + 1) * size);
  parallel_for(pieces, job.serial ? pieces : grain_for(size * piece / 4),
               [&](int64_t begin, int64_t end) {
                 for (int64_t i = begin; i < end; ++i) {
                   multiply_floats<T>({.c = &partials[i * size],
                                       .c_stride = job.columns,
                                       .a = job.a.from(0, i * piece),
                                       .b = job.b.from(i * piece, 0),
                                       .rows = job.rows,
                                       .columns = job.columns,
                                       .depth = lesser(piece, job.depth - i * piece),
                                       .serial = true});
                 }
               });
  T* sums = &partials[pieces * size];
  Reduce<Reduction::sum, T>{sums, partials.data(), 1, pieces, size}.template run<target>();
  finish_from(job, sums, false);
}

/// Whether the operands are large beside the result, and are shared out among the threads by depth
/// elsewhere in a training step: a layer's weights in the update, and a batch in the forward pass.
template <class T>
bool is_best_halved(const Gemm<T>& job) {
  const int64_t least_side = job.a.column_stride == 1 ? job.rows : lesser(job.rows, job.columns);
  return job.b.column_stride == 1 && job.depth >= 256 && job.depth >= 4 * least_side &&
         multiplies_in(job) >= 2 * task_multiplies;
}

/// Each half of the threads takes half of the depth. Passing their sums from core to core costs far
/// less than passing the operands would.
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

template <class T>
void multiply_floats(const Gemm<T>& job) {
  constexpr int64_t lanes = Vec<T>::lanes;
  constexpr int64_t piece = 2048;
  if (job.depth == 0)
    return finish_rows(job, 0, job.rows, [](int64_t, int64_t, int64_t) { return Vec<T>(0); });
  if (job.depth >= 2 * piece && job.rows * job.columns <= 4096 && job.rows <= 128 &&
      job.columns <= 128) {
    return multiply_in_pieces(job, piece);
  }
  if (job.rows == 1 && job.columns == 1 && job.a.column_stride == 1 && job.b.row_stride == 1) {
    const T sum = dot(job.a.data, job.b.data, job.depth);
    return finish_from(job, &sum, false);
  }
  const bool is_deep = job.depth >= 2 * lanes;
  const bool is_narrow = job.columns <= greater_of(lanes / 4, 1);
  if (is_narrow && is_deep && job.a.column_stride == 1) {
    const Scratch<T> sums(job.rows * job.columns);
    multiply_by_dots(job, sums.data(), job.a, job.rows, job.b, job.columns);
    return finish_from(job, sums.data(), false);
  }
  if (job.rows <= most_dots && is_deep && job.b.row_stride == 1 && job.b.column_stride != 1) {
    const Scratch<T> sums(job.rows * job.columns);
    multiply_by_dots(job, sums.data(), job.b.transposed(), job.columns, job.a.transposed(),
                     job.rows);
    return finish_from(job, sums.data(), true);
  }
  if (is_narrow && is_deep && job.rows < lanes) {
    const Scratch<T> upright(job.rows * job.depth);
    CopyMatrix{upright.data(),      job.depth, 1,         job.a.data, job.a.row_stride,
               job.a.column_stride, job.rows,  job.depth, dtype_of<T>}
        .run<target>();
    Gemm<T> along_depth = job;
    along_depth.a = {upright.data(), job.depth, 1};
    return multiply_floats(along_depth);
  }
  if (is_narrow && job.a.row_stride == 1 && job.rows >= (is_deep ? lanes : 4 * lanes)) {
    // A plain column is its own transpose.
    const bool is_direct =
        job.columns == 1 && job.c_stride == 1 && job.bias == nullptr && !job.accumulate;
    const Scratch<T> sums(is_direct ? 0 : job.rows * job.columns);
    multiply_blocks<T>({.c = is_direct ? job.c : sums.data(),
                        .c_stride = job.rows,
                        .a = job.b.transposed(),
                        .b = job.a.transposed(),
                        .rows = job.columns,
                        .columns = job.rows,
                        .depth = job.depth,
                        .activation = is_direct ? job.activation : Activation::linear,
                        .serial = job.serial});
    if (is_direct) return;
    return finish_from(job, sums.data(), true);
  }
  if (is_best_halved(job)) return multiply_in_halves(job);
  multiply_blocks(job);
}

template <class T>
void multiply_integers(const Gemm<T>& job) {
  parallel_for(job.rows, job.serial ? job.rows : grain_for(job.columns * job.depth),
               [&](int64_t begin, int64_t end) {
                 const int64_t columns = job.columns;
                 const int64_t step = job.b.column_stride;
                 for (int64_t row = begin; row < end; ++row) {
                   T* __restrict c = job.c + row * job.c_stride;
                   for (int64_t j = 0; j < columns; ++j) c[j] = 0;
                   for (int64_t k = 0; k < job.depth; ++k) {
                     const T factor = *job.a.from(row, k).data;
                     const T* b = job.b.from(k, 0).data;
                     for (int64_t j = 0; j < columns; ++j) c[j] += factor * b[j * step];
                   }
                 }
               });
}

}  // namespace

template <class T>
template <Isa>
void Gemm<T>::run() const {
  if (rows == 0 || columns == 0) return;
  if constexpr (std::is_integral_v<T>) {
    multiply_integers(*this);
  } else {
    multiply_floats(*this);
  }
}

REEL_INSTANTIATE_FLOATS(Gemm)
REEL_INSTANTIATE(Gemm<int32_t>)
REEL_INSTANTIATE(Gemm<int64_t>)

}  // namespace reel::kernels
