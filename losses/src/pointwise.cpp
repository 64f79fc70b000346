#include <algorithm>
#include <bit>
#include <reel/core/threads.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/pointwise.hpp>
#include <reel/kernels/losses.hpp>
#include <reel/kernels/reduce.hpp>

namespace reel::losses {

namespace {

using kernels::divide_up;

/// Small enough for a tile's values to stay in the first-level cache until they are used.
constexpr int64_t tile_elements = 1024;

/// Whole short rows, or one piece of a long row.
struct Tile {
  int64_t row;
  int64_t rows;
  int64_t columns;
  /// The place of its first element, and of its first sum among those of all pieces.
  int64_t start;
  int64_t first_sum;
};

/// Calls `body(tile, values)` with the loop's values for each tile of two [rows, columns] tensors.
template <class T, class Body>
void for_each_tile(const Loop& loop, const Tensor& y_true, const Tensor& y_pred, int64_t rows,
                   int64_t columns, const Body& body) {
  const Tensor targets = packed(y_true);
  const Tensor predictions = packed(y_pred);
  const auto visit = [&](const Tile& tile) {
    alignas(pool::alignment) T values[tile_elements];
    loop.run(loop.context, values,
             {{targets.data<T>() + tile.start, predictions.data<T>() + tile.start},
              tile.rows * tile.columns});
    body(tile, values);
  };
  if (rows * columns <= tile_elements) return visit({0, rows, columns, 0, 0});
  const int64_t pieces = divide_up(columns, tile_elements);
  const int64_t band = std::max<int64_t>(tile_elements / columns, 1);
  const auto visit_range = [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t row = index / pieces * band;
      const int64_t piece = index % pieces;
      const int64_t column = piece * tile_elements;
      visit({row, std::min(band, rows - row), std::min(tile_elements, columns - column),
             row * columns + column, row * pieces + piece});
    }
  };
  parallel_for(divide_up(rows, band) * pieces, kernels::grain_for(tile_elements * loop.cost / 2),
               visit_range);
}

}  // namespace

void detail::sum_rows(const Loop& loop, const Tensor& y_true, const Tensor& y_pred, double scale,
                      const Tensor& out) {
  const int64_t rows = out.size();
  const int64_t columns = y_pred.shape().product(out.rank(), y_pred.rank());
  with_float_type(out.dtype(), [&]<class T>() {
    const auto sum_into = [&](T* sums) {
      for_each_tile<T>(loop, y_true, y_pred, rows, columns, [&](const Tile& tile, const T* values) {
        launch(kernels::SumRows<T>{sums + tile.first_sum, values, tile.rows, tile.columns,
                                   static_cast<T>(scale)});
      });
    };
    if (columns <= tile_elements) return sum_into(output_data<T>(out));
    const int64_t pieces = divide_up(columns, tile_elements);
    const pool::Scratch<T> sums(rows * pieces);
    sum_into(sums.data());
    launch(kernels::Reduce<kernels::Reduction::sum, T>{output_data<T>(out), sums.data(), rows,
                                                       pieces, 1});
  });
}

Tensor detail::scale_rows(const Loop& loop, const Tensor& y_true, const Tensor& y_pred,
                          double scale, const Tensor& upstream) {
  Tensor out = Tensor::uninitialized(y_pred.shape(), y_pred.dtype());
  const Tensor factors = packed(upstream);
  const int64_t columns = y_pred.shape().product(upstream.rank(), y_pred.rank());
  with_float_type(out.dtype(), [&]<class T>() {
    const auto write = [&](const Tile& tile, const T* values) {
      launch(kernels::ScaleRows<T>{output_data<T>(out) + tile.start, values,
                                   factors.data<T>() + tile.row, tile.rows, tile.columns,
                                   static_cast<T>(scale)});
    };
    for_each_tile<T>(loop, y_true, y_pred, factors.size(), columns, write);
  });
  return out;
}

int detail::move_to_end(Pair& pair, const Axes& axes) {
  const int rank = pair.y_pred.rank();
  const unsigned chosen = axes.mask(rank);
  const int kept_rank = rank - std::popcount(chosen);
  if (chosen == 0 || std::countr_zero(chosen) == kept_rank) return kept_rank;
  Dims order;
  for (const unsigned wanted : {0U, 1U}) {
    for (int axis = 0; axis < rank; ++axis) {
      if ((chosen >> axis & 1) == wanted) order.push_back(axis);
    }
  }
  pair = {transpose(pair.y_true, order), transpose(pair.y_pred, order)};
  return kept_rank;
}

Tensor cosine_of(const Pair& pair, int axis, double scale) {
  const auto inverse_norm = [&](const Tensor& x) {
    const Tensor squares = sum_of(formulas::SquaredPrediction(), {x.detached(), x}, axis);
    return rsqrt(maximum(squares, formulas::epsilon * formulas::epsilon));
  };
  return sum_of(formulas::Product(), pair, axis, scale) * inverse_norm(pair.y_true) *
         inverse_norm(pair.y_pred);
}

}  // namespace reel::losses
