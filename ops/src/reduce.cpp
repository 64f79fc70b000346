#include <algorithm>
#include <reel/internal/layout.hpp>
#include <reel/internal/reduce.hpp>
#include <reel/ops/views.hpp>

namespace reel {

namespace {

bool has_bit(unsigned mask, int axis) { return (mask >> axis & 1) != 0; }

/// A reduction's input with its axes in the order of memory, so that a transposed one is not
/// copied.
struct Rearranged {
  Tensor x;
  unsigned reduced;
  /// The strides of the result under which the remaining axes come in this order.
  Strides result_strides;
};

Rearranged in_memory_order(const Tensor& x, unsigned reduced, const Shape& kept_shape) {
  Rearranged result{x, reduced, contiguous_strides(kept_shape)};
  if (x.is_contiguous()) return result;
  Dims order;
  for (int axis = 0; axis < x.rank(); ++axis) order.push_back(axis);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return x.strides()[a] > x.strides()[b]; });
  const auto ordered = [&](const Dims& dims) {
    Dims moved;
    for (const int64_t axis : order) moved.push_back(dims[axis]);
    return moved;
  };
  const Tensor moved = x.view(ordered(x.shape()), ordered(x.strides()));
  if (!moved.is_contiguous()) return result;
  result = {moved, 0, ordered(result.result_strides)};
  for (int i = 0; i < x.rank(); ++i) result.reduced |= (reduced >> order[i] & 1) << i;
  return result;
}

}  // namespace

Shape OverAxes::kept_shape(const Shape& shape) const {
  const unsigned reduced = axis.mask(shape.rank());
  Shape kept = shape;
  for (int i = 0; i < shape.rank(); ++i) kept[i] = has_bit(reduced, i) ? 1 : shape[i];
  return kept;
}

Shape OverAxes::reduced_shape(const Shape& shape) const {
  if (keepdims) return kept_shape(shape);
  const unsigned reduced = axis.mask(shape.rank());
  Shape rest;
  for (int i = 0; i < shape.rank(); ++i) {
    if (!has_bit(reduced, i)) rest.push_back(shape[i]);
  }
  return rest;
}

int64_t OverAxes::reduced_count(const Shape& shape) const {
  const unsigned reduced = axis.mask(shape.rank());
  int64_t count = 1;
  for (int i = 0; i < shape.rank(); ++i) count *= has_bit(reduced, i) ? shape[i] : 1;
  return count;
}

Tensor OverAxes::aligned(const Tensor& result, const Shape& shape) const {
  return keepdims || result.rank() == 0 ? result : reshape(result, kept_shape(shape));
}

void reduce_with(ReducePass pass, DType dtype, const Tensor& x, const Axes& axis,
                 const Tensor& out) {
  auto [current, reduced, result_strides] =
      in_memory_order(x, axis.mask(x.rank()), OverAxes{axis}.kept_shape(x.shape()));
  const bool writes_directly = dtype == out.dtype() && current.id() == x.id();
  current = packed(current, dtype);
  while (reduced != 0) {
    // The first group of neighbouring axes goes first, as it leaves the longest rows to vectorise.
    Shape shape = current.shape();
    const int first = __builtin_ctz(reduced);
    int last = first;
    for (; last < shape.rank() && (has_bit(reduced, last) || shape[last] == 1); ++last) {
      reduced &= ~(1U << last);
      shape[last] = 1;
    }
    const bool is_final = reduced == 0 && writes_directly;
    const Tensor partial = is_final ? out : Tensor::uninitialized(shape, dtype);
    pass(output_data(partial), current.raw_data(), shape.product(0, first),
         current.shape().product(first, last), shape.product(last, shape.rank()));
    if (is_final) return;
    current = partial;
  }
  copy_into(out.view(current.shape(), result_strides), packed(current, out.dtype()));
}

}  // namespace reel
