// Picks the way to compute each matrix product.
#include <reel/kernels/reduce.hpp>

#include "products/ways.hpp"

namespace reel::kernels {

namespace {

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

template <class T>
bool has_few_vectors(const Gemm<T>& job) {
  const int64_t vectors = job.rows * divide_up(job.columns, Vec<T>::lanes);
  return vectors <= most_few_vectors && job.depth >= 16 && job.b.column_stride == 1;
}

/// Deeper ones would make over a thousand additions in a row, and lose accuracy.
template <class T>
bool is_long_row(const Gemm<T>& job) {
  return job.rows == 1 && job.columns >= 8 * Vec<T>::lanes && job.depth >= 32 &&
         job.depth <= 8192 && job.b.column_stride == 1;
}

template <class T>
void multiply_along_rows(const Gemm<T>& job) {
  if (is_long_row(job)) return multiply_long_row(job);
  if (has_few_vectors(job)) return multiply_few_vectors(job);
  if (job.depth <= most_shallow && job.rows <= 8 && job.columns > 4 * panel_width<T>) {
    if (job.b.column_stride == 1) return multiply_shallow(job);
    if (job.columns * job.depth <= task_elements) {
      const Scratch<T> upright(job.depth * round_up(job.columns, Vec<T>::lanes));
      Gemm<T> packed = job;
      packed.b = {upright.data(), pack_panel(upright.data(), job.b, job.depth, job.columns), 1};
      return multiply_shallow(packed);
    }
  }
  multiply_blocks(job);
}

/// Computes the transpose of a narrow result, whose rows then fill the vectors.
template <class T>
void multiply_transposed(const Gemm<T>& job) {
  Gemm<T> transposed{.c = job.c,
                     .c_stride = job.rows,
                     .a = job.b.transposed(),
                     .b = job.a.transposed(),
                     .rows = job.columns,
                     .columns = job.rows,
                     .depth = job.depth,
                     .serial = job.serial};
  // A plain column is its own transpose.
  if (job.columns == 1 && job.c_stride == 1 && job.bias == nullptr && !job.accumulate) {
    transposed.activation = job.activation;
    return multiply_along_rows(transposed);
  }
  const Scratch<T> sums(job.rows * job.columns);
  transposed.c = sums.data();
  multiply_along_rows(transposed);
  finish_from(job, sums.data(), true);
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
  const auto pays_for_dots = [&](int64_t few) { return job.depth >= lesser(8 * few, 2 * lanes); };
  const bool is_narrow = job.columns <= lesser(lanes / 2, most_dots);
  if (is_narrow && pays_for_dots(job.columns) && job.a.column_stride == 1) {
    const Scratch<T> sums(job.rows * job.columns);
    multiply_by_dots(job, sums.data(), job.a, job.rows, job.b, job.columns);
    return finish_from(job, sums.data(), false);
  }
  if (job.rows <= most_dots && pays_for_dots(job.rows) && job.b.row_stride == 1 &&
      job.b.column_stride != 1) {
    const Scratch<T> sums(job.rows * job.columns);
    multiply_by_dots(job, sums.data(), job.b.transposed(), job.columns, job.a.transposed(),
                     job.rows);
    return finish_from(job, sums.data(), true);
  }
  // Ten columns, for one, would leave over a third of their lanes idle.
  const bool idles_lanes = 3 * job.columns <= 2 * round_up(job.columns, lanes);
  const bool pays_to_transpose =
      is_narrow ? job.depth >= 2 * lanes || job.rows >= 4 * lanes
                : idles_lanes && job.depth >= 4 * lanes && job.rows >= 8 * lanes;
  if (pays_to_transpose && job.a.row_stride == 1 && job.rows > job.columns)
    return multiply_transposed(job);
  if (is_best_halved(job) && !has_few_vectors(job) && !is_long_row(job))
    return multiply_in_halves(job);
  multiply_along_rows(job);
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
