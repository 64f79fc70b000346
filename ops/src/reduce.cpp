#include <algorithm>
#include <reel/internal/layout.hpp>
#include <reel/internal/reduce.hpp>
#include <reel/ops/arithmetic.hpp>
#include <reel/ops/creation.hpp>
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

Rearranged rearranged(const Tensor& x, unsigned reduced, const Shape& kept_shape) {
  Rearranged result{x, reduced, contiguous_strides(kept_shape)};
  if (x.is_contiguous()) return result;
  const Dims order = memory_order(x);
  const Tensor moved = x.view(permuted(x.shape(), order), permuted(x.strides(), order));
  if (!moved.is_contiguous()) return result;
  result = {moved, 0, permuted(result.result_strides, order)};
  for (int i = 0; i < x.rank(); ++i) result.reduced |= (reduced >> order[i] & 1) << i;
  return result;
}

/// The stride with which axes [first, last) of `x` can be walked as one, if there is one.
std::optional<int64_t> joint_stride(const Tensor& x, int first, int last) {
  Shape shape = x.shape().slice(first, last);
  Strides strides = x.strides().slice(first, last);
  coalesce(shape, {&strides, 1});
  if (shape.rank() > 1) return std::nullopt;
  return shape.empty() ? 1 : strides[0];
}

/// How the kernel can read `x` where it lies to reduce axes [first, last), if it can.
std::optional<ReducedAxis> in_place(const Tensor& x, int first, int last) {
  const Shape& shape = x.shape();
  const int64_t length = shape.product(first, last);
  const int64_t inner = shape.product(last, x.rank());
  ReducedAxis axis{shape.product(0, first), length, inner, inner, length * inner};
  if (x.is_contiguous()) return axis;
  const auto outer_stride = joint_stride(x, 0, first);
  const auto row_stride = joint_stride(x, first, last);
  if (!outer_stride || !row_stride || joint_stride(x, inner == 1 ? first : last, x.rank()) != 1)
    return std::nullopt;
  axis.row_stride = *row_stride;
  axis.outer_stride = *outer_stride;
  return axis;
}

bool is_broadcast(const Tensor& x) {
  for (int i = 0; i < x.rank(); ++i) {
    if (x.strides()[i] == 0 && x.shape()[i] > 1) return true;
  }
  return false;
}

/// `count` positions of `x` along `axis`, from `first` on.
Tensor stretch(const Tensor& x, int axis, int64_t first, int64_t count) {
  return x.view(x.shape().with(axis, count), x.strides(), first * x.strides()[axis]);
}

void reduce_in_slabs(ReducePass pass, DType dtype, const Tensor& x, const Axes& axis,
                     const Tensor& out) {
  if (x.size() <= slab_elements || (x.dtype() == dtype && !is_broadcast(x))) {
    return reduce_with(pass, dtype, x, axis, out);
  }
  const Dims order = memory_order(x);
  const auto cut =
      static_cast<int>(*std::ranges::find_if(order, [&](int64_t i) { return x.shape()[i] > 1; }));
  const int64_t length = x.shape()[cut];
  const int64_t step = std::max<int64_t>(slab_elements / (x.size() / length), 1);
  const bool is_reduced = has_bit(axis.mask(x.rank()), cut);
  const Shape kept = OverAxes{axis}.kept_shape(x.shape());
  const Tensor parts =
      Tensor::uninitialized(is_reduced ? kept.with(cut, (length + step - 1) / step) : kept, dtype);
  for (int64_t first = 0; first < length; first += step) {
    const int64_t count = std::min(step, length - first);
    const Tensor place = is_reduced ? stretch(parts, cut, first / step, 1)  //
                                    : stretch(parts, cut, first, count);
    const Tensor part = Tensor::uninitialized(place.shape(), dtype);
    reduce_in_slabs(pass, dtype, stretch(x, cut, first, count), axis, part);
    copy_into(place, part);
  }
  reduce_with(pass, dtype, parts, axis, out);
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
      rearranged(x, axis.mask(x.rank()), OverAxes{axis}.kept_shape(x.shape()));
  const bool keeps_order = current.id() == x.id();
  if (current.dtype() != dtype) current = packed(current, dtype);
  while (reduced != 0) {
    // The first group of neighbouring axes goes first, as it leaves the longest rows to vectorise.
    Shape shape = current.shape();
    const int first = __builtin_ctz(reduced);
    int last = first;
    while (last < shape.rank() && (has_bit(reduced, last) || shape[last] == 1)) ++last;
    std::optional<ReducedAxis> group = in_place(current, first, last);
    if (!group) {
      group = in_place(current, first, first + 1);
      if (group) last = first + 1;
    }
    if (!group) {
      current = packed(current);
      continue;
    }
    for (int i = first; i < last; ++i) {
      reduced &= ~(1U << i);
      shape[i] = 1;
    }
    const bool is_final = reduced == 0 && dtype == out.dtype() &&
                          (keeps_order || out.view(shape, result_strides).is_contiguous());
    const Tensor partial = is_final ? out : Tensor::uninitialized(shape, dtype);
    pass(output_data(partial), current.raw_data(), *group);
    if (is_final) return;
    current = partial;
  }
  copy_into(out.view(current.shape(), result_strides), packed(current, out.dtype()));
}

void reduce_sparingly(ReducePass pass, kernels::Reduction reduction, DType dtype, const Tensor& x,
                      const Axes& axis, const Tensor& out) {
  using kernels::Reduction;
  if (x.size() < fewest_elements_to_spare || !is_broadcast(x))
    return reduce_in_slabs(pass, dtype, x, axis, out);
  const unsigned reduced = axis.mask(x.rank());
  Shape distinct = x.shape();
  int64_t copies = 1;
  for (int i = 0; i < x.rank(); ++i) {
    if (x.strides()[i] != 0 || (has_bit(reduced, i) && reduction == Reduction::product)) continue;
    if (has_bit(reduced, i)) copies *= distinct[i];
    distinct[i] = 1;
  }
  Tensor part = Tensor::uninitialized(OverAxes{axis}.kept_shape(distinct), dtype);
  reduce_in_slabs(pass, dtype, x.view(distinct, x.strides()), axis, part);
  if (reduction == Reduction::sum && copies > 1) part *= cast(tensor(copies, DType::int64), dtype);
  const Shape kept = OverAxes{axis}.kept_shape(x.shape());
  copy_into(out.view(kept, contiguous_strides(kept)), packed(part, out.dtype()));
}

}  // namespace reel
