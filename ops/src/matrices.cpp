#include <algorithm>
#include <cstring>
#include <reel/core/threads.hpp>
#include <reel/kernels/map.hpp>
#include <reel/ops.hpp>

#include "part.hpp"

namespace reel {

namespace {

/// Keeps each row up to diagonal `k`, or else from it on. It is its own transpose.
struct KeepSide {
  static constexpr std::string_view name = "keep_side";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  bool lower;
  int64_t k;

  static Spec infer(const Tensor& x) { return x.spec(); }
  void forward(const Tensor& x, Tensor& out) const {
    const int64_t height = x.shape()[-2];
    const int64_t width = x.shape()[-1];
    const int64_t shift = k + (lower ? 1 : 0);
    const auto size = static_cast<int64_t>(size_of(x.dtype()));
    const auto* const from = static_cast<const char*>(x.raw_data());
    parallel_for(x.size() / width, kernels::grain_for(width), [&](int64_t row, int64_t end) {
      while (row < end) {
        // The rows that the diagonal passes by are all alike, and go together.
        const int64_t edge = row % height + shift;
        const int64_t alike = edge < 0 ? 1 - edge : edge >= width ? height : 1;
        const int64_t rows = std::min({alike, height - row % height, end - row});
        const int64_t left = std::clamp<int64_t>(edge, 0, width);
        const int64_t first = lower ? 0 : left;
        const int64_t kept = lower ? left : width - left;
        char* const to = output_data<char>(out) + size * row * width;
        const int64_t start =
            offset_of(row, x.shape(), x.strides(), x.rank() - 1) + first * x.strides()[-1];
        std::memset(to + (lower ? size * kept : 0), 0, size * rows * (width - kept));
        if (kept > 0) {
          launch(kernels::CopyMatrix{to + size * first, width, 1, from + size * start,
                                     x.strides()[-2], x.strides()[-1], rows, kept, x.dtype()});
        }
        row += rows;
      }
    });
  }
  void backward(Backward& pass) const { pass.give(0, apply_op(*this, pass.take_upstream())); }
};

template <bool lower>
struct Triangle {
  static constexpr std::string_view name = lower ? "tril" : "triu";
  static constexpr Parameter inputs[] = {Parameter{"x"}};
  int64_t k = 0;
  REEL_OPTIONS(k)

  Tensor compose(const Tensor& x) const {
    if (x.rank() < 2) fail<ShapeError>("x is {}, but needs at least two axes", x.shape());
    const int64_t within = std::clamp(k, -x.shape(-2), x.shape(-1));
    if (x.shape(-1) <= 16 && x.shape(-2) <= 16 && x.size() > 1024) {
      // Many small matrices share one mask, in place of a copy for each row.
      const Tensor kept =
          apply_op(KeepSide{lower, within}, ones({x.shape(-2), x.shape(-1)}, DType::bool_));
      return where(kept, x, zeros({}, x.dtype()));
    }
    if (x.strides()[-1] == 1 || x.strides()[-2] != 1) return apply_op(KeepSide{lower, within}, x);
    return swapaxes(apply_op(KeepSide{!lower, -within}, swapaxes(x, -1, -2)), -1, -2);
  }
};

struct OnDiagonal {
  int64_t offset = 0;
  int axis1 = 0;
  int axis2 = 1;
  REEL_OPTIONS(offset, axis1, axis2)
};

struct Diagonal : OnDiagonal {
  static constexpr std::string_view name = "diagonal";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;

  Tensor view(const Tensor& x) const {
    const unsigned both = Axes(axis1, axis2).mask(x.rank());
    const int64_t above = std::clamp(offset, -x.shape()[axis1], x.shape()[axis2]);
    const int64_t row = std::max<int64_t>(-above, 0);
    const int64_t column = std::max<int64_t>(above, 0);
    Shape shape;
    Strides strides;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if ((both >> axis & 1) != 0) continue;
      shape.push_back(x.shape()[axis]);
      strides.push_back(x.strides()[axis]);
    }
    shape.push_back(std::min(x.shape()[axis1] - row, x.shape()[axis2] - column));
    strides.push_back(x.strides()[axis1] + x.strides()[axis2]);
    return x.view(shape, strides, row * x.strides()[axis1] + column * x.strides()[axis2]);
  }
  void backward(Backward& pass) const { give_embedded(*this, pass); }
};

struct Diag {
  static constexpr std::string_view name = "diag";
  static constexpr Parameter inputs[] = {{"x"}};
  int64_t k = 0;
  REEL_OPTIONS(k)

  Tensor compose(const Tensor& x) const {
    if (x.rank() == 2) return diagonal(x, k);
    if (x.rank() != 1) fail<ShapeError>("x is {}, but must be a vector or a matrix", x.shape());
    constexpr int64_t farthest = int64_t{1} << 32;
    if (k < -farthest || k > farthest) fail<ShapeError>("k of {} needs too large a matrix", k);
    const int64_t side = x.size() + std::abs(k);
    return apply_op(Embed<Diagonal>{{{k}}, {side, side}}, x);
  }
};

struct Trace : OnDiagonal {
  static constexpr std::string_view name = "trace";
  static constexpr Parameter inputs[] = {{"x"}};

  Tensor compose(const Tensor& x) const { return sum(diagonal(x, offset, axis1, axis2), -1); }
};

}  // namespace

Tensor tril(const Tensor& x, int64_t k) { return apply_op(Triangle<true>{k}, x); }
Tensor triu(const Tensor& x, int64_t k) { return apply_op(Triangle<false>{k}, x); }
Tensor diagonal(const Tensor& x, int64_t offset, int axis1, int axis2) {
  return apply_op(Diagonal{{offset, axis1, axis2}}, x);
}
Tensor diag(const Tensor& x, int64_t k) { return apply_op(Diag{k}, x); }
Tensor trace(const Tensor& x, int64_t offset, int axis1, int axis2) {
  return apply_op(Trace{{offset, axis1, axis2}}, x);
}

std::span<const Schema> matrix_schemas() {
  return schemas_of<Triangle<true>, Triangle<false>, Diagonal, Diag, Trace>();
}

}  // namespace reel
