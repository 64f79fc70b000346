// The register-blocked product that dense, convolution, attention and recurrent kernels share.
#pragma once

#include <reel/kernels/gemm.hpp>

#include "vec.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// The widest tile's vectors; with six rows of them, the sums fill three quarters of the registers.
inline constexpr int panel_vectors = vector_registers / 8;
/// The most columns that one Panel has.
template <class T>
inline constexpr int panel_width = panel_vectors * Vec<T>::lanes;
/// A multiple of every full tile's height: blocks of this many rows leave no short tile.
inline constexpr int row_multiple = 24;

/// c = a · b for any number of rows and up to `panel_width` columns, on the calling thread.
///
/// The sum runs over `segments` stretches of `depth` terms. Term k of segment s of row i is
///
///     a[row(i) + a_segments[s] + k * a_step] * b[(s * depth + k) * b_stride + column]
///
/// with row(i) = a_rows[i] if that table is given, and i * a_row_stride otherwise. So a is read
/// where it lies, be it transposed or the windows of an image. The rows of b are read as whole
/// vectors: each must be readable to the end of its last one, as `pack_panel` makes it.
template <class T>
struct Panel {
  T* c;
  int64_t c_stride;
  const T* a;
  int64_t a_row_stride;
  int64_t a_step;
  const T* b;
  int64_t b_stride;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  /// Whether the product is added to what c holds. The bias and then the ReLU come after that.
  bool accumulate = false;
  const T* bias = nullptr;
  bool relu = false;
  const int64_t* a_rows = nullptr;
  int64_t segments = 1;
  /// Null means 0.
  const int64_t* a_segments = nullptr;
  /// Where each row of c starts, in place of `c_stride`.
  const int64_t* c_rows = nullptr;
};

template <class T>
void multiply(const Panel<T>& panel);

/// Copies [depth, columns] of b to rows of `round_up(columns, lanes)` elements, padded with zeros,
/// and returns that length.
template <class T>
int64_t pack_panel(T* packed, Matrix<T> b, int64_t depth, int64_t columns);

/// Applies an activation, in place, to rows of `columns` elements.
template <class T>
void activate(Activation activation, T* c, int64_t c_stride, int64_t rows, int64_t columns);

/// A right-hand matrix packed once, as panels, for many products.
template <class T>
class PackedMatrix {
 public:
  PackedMatrix(int64_t most_depth, int64_t most_columns)
      : panels_(most_depth * round_up(most_columns, Vec<T>::lanes)) {}

  void pack(Matrix<T> b, int64_t depth, int64_t columns) {
    depth_ = depth;
    columns_ = columns;
    for (int64_t column = 0; column < columns; column += panel_width<T>) {
      pack_panel(panels_.data() + column * depth, b.from(0, column), depth,
                 lesser(panel_width<T>, columns - column));
    }
  }

  /// c = a · b, or c += a · b. `bias` may be null.
  void multiply_into(T* c, int64_t c_stride, Matrix<T> a, int64_t rows, bool accumulate = false,
                     const T* bias = nullptr) const {
    multiply_part(c, c_stride, a, rows, depth_, columns_, accumulate, bias);
  }

  /// The same with only the first `depth` rows and `columns` columns of b.
  void multiply_part(T* c, int64_t c_stride, Matrix<T> a, int64_t rows, int64_t depth,
                     int64_t columns, bool accumulate = false, const T* bias = nullptr) const {
    for (int64_t first = 0; first < columns; first += panel_width<T>) {
      const int64_t stride = round_up(lesser(panel_width<T>, columns_ - first), Vec<T>::lanes);
      multiply<T>({c + first, c_stride, a.data, a.row_stride, a.column_stride,
                   panels_.data() + first * depth_, stride, rows,
                   lesser(panel_width<T>, columns - first), depth, accumulate,
                   bias != nullptr ? bias + first : nullptr});
    }
  }

 private:
  Scratch<T> panels_;
  int64_t depth_ = 0;
  int64_t columns_ = 0;
};

}  // namespace reel::kernels::inline REEL_TARGET
