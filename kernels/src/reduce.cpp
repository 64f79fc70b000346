#include <reel/kernels/integer_math.hpp>
#include <reel/kernels/reduce.hpp>

#include "math.hpp"

namespace reel::kernels {

namespace {

template <Reduction reduction, class T>
struct Reducer {
  using Limits = std::numeric_limits<T>;
  static constexpr T identity =
      reduction == Reduction::product ? T{1}
      : reduction == Reduction::max
          ? (Limits::has_infinity ? -Limits::infinity() : Limits::lowest())
      : reduction == Reduction::min ? (Limits::has_infinity ? Limits::infinity() : Limits::max())
                                    : T{0};
  /// What combines this one's partial results.
  static constexpr Reduction of_partials =
      reduction == Reduction::half_sum_of_squares ? Reduction::sum : reduction;

  template <class V>
  [[gnu::always_inline]] static V add(V total, V x) {
    if constexpr (reduction == Reduction::half_sum_of_squares) return fma(x, x * 0.5, total);
    if constexpr (reduction == Reduction::sum) return total + x;
    if constexpr (reduction == Reduction::product) return total * x;
    if constexpr (reduction == Reduction::max) return maximum(total, x);
    if constexpr (reduction == Reduction::min) return minimum(total, x);
  }
  template <class V>
  [[gnu::always_inline]] static V first(V x) {
    return identity == 0 ? add(V(0), x) : x;
  }
  static constexpr auto merge = [](auto a, auto b) { return Reducer<of_partials, T>::add(a, b); };
};

/// Below this many elements, a run is reduced in a single vector of totals.
template <class T>
constexpr int64_t long_run = 4 * Vec<T>::lanes;

/// Reduces `length` neighbouring floats to one vector.
template <Reduction reduction, class T>
[[gnu::always_inline]] inline Vec<T> lanes_of_run(const T* in, int64_t length) {
  using R = Reducer<reduction, T>;
  using V = Vec<T>;
  V total = R::identity;
  int64_t done = 0;
  if (length >= long_run<T>) {
    V totals[4] = {total, total, total, total};
    for (; done + 4 * V::lanes <= length; done += 4 * V::lanes) {
      REEL_UNROLL
      for (int i = 0; i < 4; ++i) totals[i] = R::add(totals[i], V::load(in + done + i * V::lanes));
    }
    total = R::merge(R::merge(totals[0], totals[1]), R::merge(totals[2], totals[3]));
  }
  for_each_vector<T>(length - done, [&](int64_t i, int64_t n) {
    total = R::add(total, V::load(in + done + i, n, R::identity));
  });
  return total;
}

/// Reduces `length` neighbouring elements.
template <Reduction reduction, class T>
[[gnu::always_inline]] inline T reduce_run(const T* in, int64_t length) {
  using R = Reducer<reduction, T>;
  if constexpr (std::is_integral_v<T>) {
    T total = R::identity;
    for (int64_t i = 0; i < length; ++i) total = R::template add<T>(total, in[i]);
    return total;
  } else {
    return fold(lanes_of_run<reduction>(in, length), R::merge).native()[0];
  }
}

/// The same for a vector's worth of runs, `stride` apart, whose lanes are then folded together.
template <Reduction reduction, class T>
[[gnu::flatten]] void reduce_runs(T* out, const T* in, int64_t stride, int64_t length) {
  using R = Reducer<reduction, T>;
  using V = Vec<T>;
  if (length >= long_run<T>) {
    V totals[V::lanes];
    for (int r = 0; r < V::lanes; ++r) totals[r] = lanes_of_run<reduction>(in + r * stride, length);
    return fold_each(totals, R::merge).store(out);
  }
  V totals[V::lanes];
  REEL_UNROLL
  for (int r = 0; r < V::lanes; ++r) totals[r] = R::identity;
  for_each_vector<T>(length, [&](int64_t i, int64_t n) {
    for_each_address<V::lanes>(in + i, stride, [&](int r, const T* at) {
      totals[r] = R::add(totals[r], V::load(at, n, R::identity));
    });
  });
  fold_each(totals, R::merge).store(out);
}

/// Reduces runs so short that vectors are better filled across them than along them.
template <Reduction reduction, int length, class T>
void reduce_short_runs(T* __restrict out, const T* in, int64_t runs) {
  using R = Reducer<reduction, T>;
  for (int64_t run = 0; run < runs; ++run) {
    T total = R::identity;
    REEL_UNROLL
    for (int i = 0; i < length; ++i) total = R::template add<T>(total, in[run * length + i]);
    out[run] = total;
  }
}

/// Reduces a few rows, `stride` apart, over a few vectors of columns. The result goes to `out`, or
/// with `joins` is merged with what that holds.
template <Reduction reduction, int vectors, class T>
[[gnu::always_inline]] inline void reduce_strip(T* out, const T* in, int64_t rows, int64_t stride,
                                                bool joins) {
  using R = Reducer<reduction, T>;
  using V = Vec<T>;
  V totals[vectors];
  REEL_UNROLL
  for (int j = 0; j < vectors; ++j) totals[j] = R::first(V::load(in + j * V::lanes));
  for (int64_t row = 1; row < rows; ++row) {
    REEL_UNROLL
    for (int j = 0; j < vectors; ++j)
      totals[j] = R::add(totals[j], V::load(in + row * stride + j * V::lanes));
  }
  REEL_UNROLL
  for (int j = 0; j < vectors; ++j, out += V::lanes)
    (joins ? R::merge(V::load(out), totals[j]) : totals[j]).store(out);
}

/// Merges `rows` rows of integers, `stride` apart, into `totals`.
template <Reduction reduction, class T>
[[gnu::noinline]] void merge_integer_rows(T* __restrict totals, const T* in, int64_t rows,
                                          int64_t stride, int64_t width) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < width; ++i)
      totals[i] = Reducer<reduction, T>::template add<T>(totals[i], in[row * stride + i]);
  }
}

/// Reduces `rows` rows, `stride` apart, into one.
template <Reduction reduction, class T>
[[gnu::flatten]] void reduce_rows(T* __restrict out, const T* in, int64_t rows, int64_t stride,
                                  int64_t width) {
  using R = Reducer<reduction, T>;
  if constexpr (std::is_integral_v<T>) {
    for (int64_t i = 0; i < width; ++i) out[i] = R::identity;
    // Many short rows are first taken as fewer long ones, which fill the vectors.
    constexpr int64_t joined = 64 / sizeof(T);
    const int64_t long_rows =
        stride == width && width < joined && rows >= 2 * joined ? rows / joined : 0;
    if (long_rows > 0) {
      T totals[joined * joined];
      for (int64_t i = 0; i < joined * width; ++i) totals[i] = R::identity;
      merge_integer_rows<reduction>(totals, in, long_rows, joined * width, joined * width);
      merge_integer_rows<reduction>(out, totals, joined, width, width);
    }
    const int64_t done = long_rows * joined;
    merge_integer_rows<reduction>(out, in + done * stride, rows - done, stride, width);
  } else {
    using V = Vec<T>;
    constexpr auto merge = R::merge;
    constexpr int band = 8;
    const auto add_band = [&](int64_t first, int64_t count) __attribute__((always_inline)) {
      int64_t done = 0;
      // A few rows alone would leave each step waiting for the last.
      for (; count > 0 && count < band && done + 4 * V::lanes <= width; done += 4 * V::lanes)
        reduce_strip<reduction, 4>(out + done, in + first * stride + done, count, stride,
                                   first > 0);
      for_each_vector<T>(
          width - done, [&](int64_t offset, int64_t n) __attribute__((always_inline)) {
            const int64_t i = done + offset;
            const T* const column = in + first * stride + i;
            V totals[4] = {R::identity, R::identity, R::identity, R::identity};
            int64_t row = 0;
            for (; row + band <= count; row += band) {
              REEL_UNROLL
              for (int r = 0; r < band; ++r)
                totals[r % 4] = R::add(totals[r % 4], V::load(column + (row + r) * stride, n));
            }
            for (; row < count; ++row)
              totals[0] = R::add(totals[0], V::load(column + row * stride, n));
            const V total = merge(merge(totals[0], totals[1]), merge(totals[2], totals[3]));
            (first == 0 ? total : merge(V::load(out + i, n), total)).store(out + i, n);
          });
    };
    // A few rows at a time, along their whole width: as many streams as the prefetcher follows.
    // Short rows are all one stream.
    int64_t row = 0;
    for (; width * sizeof(T) > 128 && row + band < rows; row += band) add_band(row, band);
    add_band(row, rows - row);
  }
}

/// Reduces each piece of `piece` along the middle axis, giving [outer, pieces, inner].
template <Reduction reduction, class T>
void reduce_pieces(const Reduce<reduction, T>& job, int64_t piece, int64_t pieces, T* out) {
  constexpr int64_t widest = 2048;
  const int64_t length = job.length;
  const int64_t inner = job.inner;
  const int64_t strips = divide_up(inner, widest);
  const int64_t least = grain_for(lesser(piece, length) * lesser(inner, widest) / 2 + 4);
  const int64_t grain = inner == 1 && pieces == 1 ? round_up(least, Vec<float>::lanes) : least;
  parallel_for(job.outer * pieces * strips, grain, [&](int64_t begin, int64_t end) {
    if constexpr (reduction == Reduction::sum || std::is_integral_v<T>) {
      if (inner == 1 && job.outer_stride == length && length >= 2 && length <= 4) {
        const auto reduce = length == 2   ? reduce_short_runs<reduction, 2, T>
                            : length == 3 ? reduce_short_runs<reduction, 3, T>
                                          : reduce_short_runs<reduction, 4, T>;
        return reduce(out + begin, job.in + begin * length, end - begin);
      }
    }
    if (inner == 1 && pieces == 1) {
      int64_t i = begin;
      if constexpr (std::is_floating_point_v<T>) {
        for (; i + Vec<T>::lanes <= end; i += Vec<T>::lanes)
          reduce_runs<reduction>(out + i, job.in + i * job.outer_stride, job.outer_stride, length);
      }
      for (; i < end; ++i) out[i] = reduce_run<reduction>(job.in + i * job.outer_stride, length);
      return;
    }
    for (int64_t task = begin; task < end; ++task) {
      const int64_t result_row = task / strips;
      const int64_t column = task % strips * widest;
      const int64_t start = result_row % pieces * piece;
      const T* in =
          job.in + result_row / pieces * job.outer_stride + start * job.row_stride + column;
      const int64_t count = lesser(piece, length - start);
      if (inner == 1) {
        out[task] = reduce_run<reduction>(in, count);
      } else {
        reduce_rows<reduction>(out + result_row * inner + column, in, count, job.row_stride,
                               lesser(widest, inner - column));
      }
    }
  });
}

}  // namespace

template <Reduction reduction, class T>
template <Isa isa>
void Reduce<reduction, T>::run() const {
  // Short enough that no accumulator of floats takes more than 64 additions in a row.
  const int64_t rows = std::is_integral_v<T> ? greater_of(128, grain_for(inner)) : 128;
  const int64_t piece = inner == 1 ? 256 * Vec<float>::lanes : rows;
  const int64_t pieces = divide_up(length, piece);
  if (pieces <= 1) return reduce_pieces(*this, piece, 1, out);
  const Scratch<T> partials(outer * pieces * inner);
  reduce_pieces(*this, piece, pieces, partials.data());
  Reduce<Reducer<reduction, T>::of_partials, T>{out, partials.data(), outer, pieces, inner}
      .template run<isa>();
}

#define REEL_REDUCE_FLOATS(reduction)                   \
  REEL_INSTANTIATE(Reduce<Reduction::reduction, float>) \
  REEL_INSTANTIATE(Reduce<Reduction::reduction, double>)
#define REEL_REDUCE_NUMBERS(reduction)                    \
  REEL_REDUCE_FLOATS(reduction)                           \
  REEL_INSTANTIATE(Reduce<Reduction::reduction, uint8_t>) \
  REEL_INSTANTIATE(Reduce<Reduction::reduction, int32_t>) \
  REEL_INSTANTIATE(Reduce<Reduction::reduction, int64_t>)

// clang-format off
REEL_REDUCE_NUMBERS(sum)
REEL_REDUCE_NUMBERS(product)
REEL_REDUCE_NUMBERS(max)
REEL_REDUCE_NUMBERS(min)
REEL_REDUCE_FLOATS(half_sum_of_squares)
// clang-format on

}  // namespace reel::kernels
