#include <algorithm>
#include <reel/ops.hpp>

#include "part.hpp"

namespace reel {

namespace {

template <bool lower>
struct Triangle {
  static constexpr std::string_view name = lower ? "tril" : "triu";
  static constexpr Parameter inputs[] = {{"x"}};
  int64_t k = 0;
  REEL_OPTIONS(k)

  Tensor compose(const Tensor& x) const {
    if (x.rank() < 2) fail<ShapeError>("x is {}, but needs at least two axes", x.shape());
    if (x.size() == 0) return x;
    const int64_t rows = x.shape(-2);
    const int64_t columns = x.shape(-1);
    const int64_t first = std::clamp(k, -rows, columns);
    const Tensor edge = reshape(arange(first, first + rows), {rows, 1});
    const Tensor column = arange(columns);
    return where(lower ? column <= edge : column >= edge, x, zeros({}, x.dtype()));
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
