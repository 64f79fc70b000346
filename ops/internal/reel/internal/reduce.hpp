// What the ops that reduce over axes share.
#pragma once

#include <reel/internal/element.hpp>
#include <reel/internal/op.hpp>
#include <reel/kernels/reduce.hpp>

namespace reel {

/// The attributes of a reduction, and the shapes that follow from them.
struct OverAxes {
  Axes axis{};
  bool keepdims = false;
  REEL_OPTIONS(axis, keepdims)

  /// `shape` with size 1 along the reduced axes.
  Shape kept_shape(const Shape& shape) const;
  /// The result's shape.
  Shape reduced_shape(const Shape& shape) const;
  /// How many elements go into each one of the result.
  int64_t reduced_count(const Shape& shape) const;
  /// A tensor of the result's shape, reshaped to broadcast against an input of `shape`.
  Tensor aligned(const Tensor& result, const Shape& shape) const;
};

/// An input seen as [outer, length, inner], to be reduced along the middle.
struct ReducedAxis {
  int64_t outer;
  int64_t length;
  int64_t inner;
  int64_t row_stride;
  int64_t outer_stride;
};
using ReducePass = void (*)(void* out, const void* in, const ReducedAxis& axis);

/// Fills `out` by running `pass`, which works in `dtype`, over each group of neighbouring axes.
void reduce_with(ReducePass pass, DType dtype, const Tensor& x, const Axes& axis,
                 const Tensor& out);

/// The most elements that a reduction converts or unfolds at a time.
inline constexpr int64_t slab_elements = int64_t{1} << 22;
/// `reduce_with` for the `pass` of a reduction that can take its own results. What a broadcast
/// repeats is reduced only once, and a large input that needs a copy goes slab by slab.
void reduce_sparingly(ReducePass pass, kernels::Reduction reduction, DType dtype, const Tensor& x,
                      const Axes& axis, const Tensor& out);

/// Fills `out` with the reduction of `x`, computed in the dtype of `out`.
template <kernels::Reduction reduction>
void reduce_into(const Tensor& out, const Tensor& x, const Axes& axis) {
  with_compute_type(out.dtype(), [&]<class Held>() {
    using T = std::conditional_t<std::is_same_v<Held, bool>, uint8_t, Held>;
    const auto pass = [](void* to, const void* from, const ReducedAxis& in) {
      launch(kernels::Reduce<reduction, T>{static_cast<T*>(to), static_cast<const T*>(from),
                                           in.outer, in.length, in.inner, in.row_stride,
                                           in.outer_stride});
    };
    reduce_sparingly(pass, reduction, dtype_of<Held>, x, axis, out);
  });
}

}  // namespace reel
