#include <algorithm>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/ops/views.hpp>

namespace reel {

namespace {

Dims first_integers(int count) {
  Dims integers;
  for (int i = 0; i < count; ++i) integers.push_back(i);
  return integers;
}

/// The strides that walk `x` in row-major order as a tensor of `shape`, if there are any.
std::optional<Strides> strides_as(const Tensor& x, const Shape& shape) {
  if (x.is_contiguous()) return contiguous_strides(shape);
  Shape runs = x.shape();
  Strides run_strides = x.strides();
  coalesce(runs, {&run_strides, 1});
  // Each run of evenly spaced elements must split into whole axes.
  Strides strides = shape;
  int run = runs.rank() - 1;
  int64_t covered = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (covered == runs[run] && run > 0) {
      --run;
      covered = 1;
    }
    strides[axis] = run_strides[run] * covered;
    covered *= shape[axis];
    if (covered > runs[run]) return std::nullopt;
  }
  return strides;
}

struct Reshape {
  static constexpr std::string_view name = "reshape";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  Shape newshape{};
  REEL_OPTIONS(newshape)

  Tensor view(const Tensor& x) const {
    Shape shape = newshape;
    int64_t* rest = std::ranges::find(shape, -1);
    if (rest != shape.end()) {
      *rest = 1;
      if (!shape.is_known()) fail<ShapeError>("{} has more than one size of -1", newshape);
      const int64_t others = checked_size(shape);
      if (others == 0) fail<ShapeError>("the -1 in {} could be any size", newshape);
      *rest = x.size() / others;
    }
    if (checked_size(shape) != x.size()) {
      fail<ShapeError>("cannot arrange the {} elements of {} as {}", x.size(), x.shape(), newshape);
    }
    if (const auto strides = strides_as(x, shape)) return x.view(shape, *strides);
    return packed(x).view(shape, contiguous_strides(shape));
  }
  static void backward(Backward& pass) {
    pass.give(0, reshape(pass.take_upstream(), pass.shape()));
  }
};

struct Transpose {
  static constexpr std::string_view name = "transpose";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  Dims axes{};
  REEL_OPTIONS(axes)

  Tensor view(const Tensor& x) const {
    if (!axes.empty() && Axes(axes).mask(x.rank()) != Axes().mask(x.rank())) {
      fail<ShapeError>("axes {} are not an ordering of the axes of {}", axes, x.shape());
    }
    Shape shape = x.shape();
    Strides strides = x.strides();
    for (int i = 0; i < x.rank(); ++i) {
      const int64_t source = axes.empty() ? -1 - i : axes[i];
      shape[i] = x.shape()[source];
      strides[i] = x.strides()[source];
    }
    return x.view(shape, strides);
  }
  void backward(Backward& pass) const {
    Dims inverse = axes;
    for (int i = 0; i < axes.rank(); ++i) inverse[axes[i]] = i;
    pass.give(0, transpose(pass.take_upstream(), inverse));
  }
};

struct Swapaxes {
  static constexpr std::string_view name = "swapaxes";
  static constexpr Parameter inputs[] = {{"x"}};
  int axis1 = 0;
  int axis2 = 0;
  REEL_OPTIONS(axis1, axis2)

  Tensor compose(const Tensor& x) const {
    Dims order = first_integers(x.rank());
    std::swap(order[normalize_axis(axis1, x.rank())], order[normalize_axis(axis2, x.rank())]);
    return transpose(x, order);
  }
};

struct Moveaxis {
  static constexpr std::string_view name = "moveaxis";
  static constexpr Parameter inputs[] = {{"x"}};
  Dims source{};
  Dims destination{};
  REEL_OPTIONS(source, destination)

  Tensor compose(const Tensor& x) const {
    if (source.rank() != destination.rank()) {
      fail<ShapeError>("source {} and destination {} differ in length", source, destination);
    }
    const unsigned moved = Axes(source).mask(x.rank());
    const unsigned taken = Axes(destination).mask(x.rank());
    Dims order = x.shape();
    for (int i = 0; i < source.rank(); ++i)
      order[destination[i]] = normalize_axis(source[i], x.rank());
    for (int place = 0, next = 0; place < x.rank(); ++place) {
      if ((taken >> place & 1) != 0) continue;
      while ((moved >> next & 1) != 0) ++next;
      order[place] = next++;
    }
    return order == first_integers(x.rank()) ? x : transpose(x, order);
  }
};

struct ExpandDims {
  static constexpr std::string_view name = "expand_dims";
  static constexpr Parameter inputs[] = {{"x"}};
  Dims axis{};
  REEL_OPTIONS(axis)

  Tensor compose(const Tensor& x) const {
    const int rank = x.rank() + axis.rank();
    const unsigned added = Axes(axis).mask(rank);
    Shape shape;
    for (int i = 0, next = 0; i < rank; ++i)
      shape.push_back((added >> i & 1) != 0 ? 1 : x.shape()[next++]);
    return reshape(x, shape);
  }
};

struct Squeeze {
  static constexpr std::string_view name = "squeeze";
  static constexpr Parameter inputs[] = {{"x"}};
  Axes axis{};
  REEL_OPTIONS(axis)

  Tensor compose(const Tensor& x) const {
    const unsigned chosen = axis.mask(x.rank());
    Shape shape;
    for (int i = 0; i < x.rank(); ++i) {
      const bool is_chosen = (chosen >> i & 1) != 0;
      if (is_chosen && x.shape()[i] == 1) continue;
      if (is_chosen && !axis.is_all())
        fail<ShapeError>("axis {} of {} does not have size 1", i, x.shape());
      shape.push_back(x.shape()[i]);
    }
    return reshape(x, shape);
  }
};

struct BroadcastTo {
  static constexpr std::string_view name = "broadcast_to";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  Shape shape{};
  REEL_OPTIONS(shape)

  Tensor view(const Tensor& x) const {
    checked_size(shape);
    if (broadcast_shapes(x.shape(), shape) != shape) {
      fail<ShapeError>("cannot broadcast {} to the smaller {}", x.shape(), shape);
    }
    return x.view(shape, broadcast_strides(x, shape));
  }
  static void backward(Backward& pass) { pass.give(0, pass.take_upstream()); }
};

}  // namespace

Tensor reshape(const Tensor& x, const Shape& newshape) { return apply_op(Reshape{newshape}, x); }
Tensor transpose(const Tensor& x, const Dims& axes) { return apply_op(Transpose{axes}, x); }
Tensor swapaxes(const Tensor& x, int axis1, int axis2) {
  return apply_op(Swapaxes{axis1, axis2}, x);
}
Tensor moveaxis(const Tensor& x, const Dims& source, const Dims& destination) {
  return apply_op(Moveaxis{source, destination}, x);
}
Tensor expand_dims(const Tensor& x, const Dims& axis) { return apply_op(ExpandDims{axis}, x); }
Tensor squeeze(const Tensor& x, const Axes& axis) { return apply_op(Squeeze{axis}, x); }
Tensor broadcast_to(const Tensor& x, const Shape& shape) { return apply_op(BroadcastTo{shape}, x); }

std::span<const Schema> view_schemas() {
  return schemas_of<Reshape, Transpose, Swapaxes, Moveaxis, ExpandDims, Squeeze, BroadcastTo>();
}

}  // namespace reel
