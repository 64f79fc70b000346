#include "tile.hpp"

#include <reel/kernels/map.hpp>
#include <reel/kernels/unary_functions.hpp>

namespace reel::kernels::inline REEL_TARGET {

namespace {

/// Computes `height` rows from `row` on, with their sums in registers throughout.
template <class T, int height, int vectors>
[[gnu::always_inline]] inline void multiply_tile(const Panel<T>& panel, int64_t row) {
  using V = Vec<T>;
  const T* a[height];
  V sums[height][vectors];
  REEL_UNROLL
  for (int i = 0; i < height; ++i) {
    a[i] = panel.a +
           (panel.a_rows != nullptr ? panel.a_rows[row + i] : (row + i) * panel.a_row_stride);
    REEL_UNROLL
    for (int j = 0; j < vectors; ++j) sums[i][j] = 0;
  }

  const int64_t a_step = panel.a_step;
  const int64_t b_stride = panel.b_stride;
  const T* b = panel.b;
  for (int64_t segment = 0; segment < panel.segments; ++segment) {
    int64_t at = panel.a_segments != nullptr ? panel.a_segments[segment] : 0;
    for (int64_t left = panel.depth; left > 0; --left, at += a_step, b += b_stride) {
      V across[vectors];
      REEL_UNROLL
      for (int j = 0; j < vectors; ++j) across[j] = V::load(b + j * V::lanes);
      REEL_UNROLL
      for (int i = 0; i < height; ++i) {
        const V factor = a[i][at];
        REEL_UNROLL
        for (int j = 0; j < vectors; ++j) sums[i][j] = fma(factor, across[j], sums[i][j]);
      }
    }
  }

  T* c[height];
  REEL_UNROLL
  for (int i = 0; i < height; ++i)
    c[i] = panel.c + (panel.c_rows != nullptr ? panel.c_rows[row + i] : (row + i) * panel.c_stride);
  const int64_t last_lanes = panel.columns - (vectors - 1) * V::lanes;
  const auto for_each_sum = [&](const auto& body) __attribute__((always_inline)) {
    REEL_UNROLL
    for (int i = 0; i < height; ++i) {
      REEL_UNROLL
      for (int j = 0; j < vectors; ++j) {
        body(sums[i][j], c[i], j * V::lanes, j + 1 < vectors ? V::lanes : last_lanes);
      }
    }
  };
  if (panel.accumulate) {
    for_each_sum(
        [](V& sum, const T* to, int column, int64_t n) { sum += V::load(to + column, n); });
  }
  if (const T* bias = panel.bias) {
    for_each_sum(
        [&](V& sum, const T*, int column, int64_t n) { sum += V::load(bias + column, n); });
  }
  if (panel.relu)
    for_each_sum([](V& sum, const T*, int, int64_t) { sum = larger_or_second(0, sum); });
  if (last_lanes == V::lanes) {
    for_each_sum([](V& sum, T* to, int column, int64_t) { sum.store(to + column); });
  } else {
    for_each_sum([](V& sum, T* to, int column, int64_t n) { sum.store(to + column, n); });
  }
}

/// Takes tiles of `height` rows while it can, and leaves the rest to shorter ones.
template <class T, int height, int vectors>
[[gnu::noinline, gnu::flatten]] void multiply_rows(const Panel<T>& panel, int64_t row) {
  // The few sums of a very short tile would each wait for its last term. So 6 + 3 become 5 + 4.
  const int64_t rest = (panel.rows - row) % height;
  const bool shares_rest = (height == 6 || height == 5) && rest > 0 && rest < 4;
  const int64_t end = panel.rows - (shares_rest ? height : 0);
  for (; row + height <= end; row += height) multiply_tile<T, height, vectors>(panel, row);
  if constexpr (height > 1) {
    if (row < panel.rows) multiply_rows<T, (height == 8 ? 4 : height - 1), vectors>(panel, row);
  }
}

template <class T, int vectors = panel_vectors>
void multiply_columns(const Panel<T>& panel) {
  if constexpr (vectors > 1) {
    if (panel.columns <= (vectors - 1) * Vec<T>::lanes)
      return multiply_columns<T, vectors - 1>(panel);
  }
  // Without a fused multiply-add, each product needs a register of its own.
  constexpr int widest_height = target == Isa::sse2 ? 4 : 6;
  multiply_rows<T, (vectors == panel_vectors ? widest_height : 8), vectors>(panel, 0);
}

template <class Function, class T>
void apply_to_rows(T* c, int64_t c_stride, int64_t rows, int64_t columns) {
  const Function function;
  if (c_stride == columns) {
    columns *= rows;
    rows = 1;
  }
  for (int64_t row = 0; row < rows; ++row) {
    const void* in = c + row * c_stride;
    Map<Function, T>{&function, c + row * c_stride, &in, columns}.template run<target>();
  }
}

}  // namespace

template <class T>
void multiply(const Panel<T>& panel) {
  multiply_columns(panel);
}

template <class T>
int64_t pack_panel(T* packed, Matrix<T> b, int64_t depth, int64_t columns) {
  using V = Vec<T>;
  const int64_t width = round_up(columns, V::lanes);
  if (b.column_stride == 1) {
    constexpr int64_t rows_ahead = 8;
    if (columns == panel_width<T>) {
      for (int64_t k = 0; k < depth; ++k) {
        const T* row = b.data + k * b.row_stride;
        REEL_UNROLL
        for (int i = 0; i < panel_width<T>; i += V::lanes) {
          if (i * sizeof(T) % 64 == 0) __builtin_prefetch(row + rows_ahead * b.row_stride + i);
          V::load(row + i).store(packed + k * width + i);
        }
      }
      return width;
    }
    for (int64_t k = 0; k < depth; ++k) {
      const T* row = b.data + k * b.row_stride;
      for_each_vector<T>(columns, [&](int64_t i, int64_t n) {
        __builtin_prefetch(row + rows_ahead * b.row_stride + i);
        V::load(row + i, n).store(packed + k * width + i);
      });
    }
    return width;
  }
  if (width != columns) {
    for (int64_t k = 1; k <= depth; ++k) V(0).store(packed + k * width - V::lanes);
  }
  CopyMatrix{packed, width, 1, b.data, b.row_stride, b.column_stride, depth, columns, dtype_of<T>}
      .run<target>();
  return width;
}

template <class T>
void activate(Activation activation, T* c, int64_t c_stride, int64_t rows, int64_t columns) {
  if (activation == Activation::relu) apply_to_rows<Relu>(c, c_stride, rows, columns);
  if (activation == Activation::tanh) apply_to_rows<Tanh>(c, c_stride, rows, columns);
  if (activation == Activation::sigmoid) apply_to_rows<Sigmoid>(c, c_stride, rows, columns);
}

template void multiply(const Panel<float>&);
template void multiply(const Panel<double>&);
template int64_t pack_panel(float*, Matrix<float>, int64_t, int64_t);
template int64_t pack_panel(double*, Matrix<double>, int64_t, int64_t);
template void activate(Activation, float*, int64_t, int64_t, int64_t);
template void activate(Activation, double*, int64_t, int64_t, int64_t);

}  // namespace reel::kernels::inline REEL_TARGET
