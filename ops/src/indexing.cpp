#include <algorithm>
#include <reel/internal/option_ranges.hpp>
#include <reel/ops.hpp>

#include "gather.hpp"

namespace reel {

namespace {

/// Whether indices pick whole slices, as in `take`, or one element each.
enum class Picks { slices, elements };

/// Calls `run(positions)` for the places that `indices` name along an axis of `length`.
template <Picks picks, class Run>
void with_positions(const Tensor& indices, std::optional<int> axis, int64_t length,
                    const Run& run) {
  constexpr bool per_element = picks == Picks::elements;
  const int64_t count = per_element ? AlongAxis(indices.shape(), axis).length() : indices.size();
  const Tensor given = packed(indices, DType::int64);
  if constexpr (per_element) {
    bool strayed = false;
    run(kernels::Positions{given.data<int64_t>(), count, true, &strayed});
    if (!strayed) return;
  }
  const Tensor resolved = positions_within(given, length);
  run(kernels::Positions{resolved.data<int64_t>(), count, per_element});
}

template <Picks picks>
struct SumInto {
  static constexpr std::string_view name = "sum_into";
  static constexpr Parameter inputs[] = {Parameter{"terms"}, indices_parameter};
  static constexpr Saves saves = Saves::other_inputs;
  Shape shape;
  std::optional<int> axis;

  Spec infer(const Tensor& terms, const Tensor& /*indices*/) const {
    return {shape, terms.dtype()};
  }
  void forward(const Tensor& terms, const Tensor& indices, Tensor& out) const {
    const kernels::Extents extents = AlongAxis(shape, axis).extents();
    with_float_or_int64(terms.dtype(), [&]<class T>() {
      const Tensor source = packed(terms, dtype_of<T>);
      with_positions<picks>(
          indices, axis, extents.length, [&](const kernels::Positions& positions) {
            const auto sum_as = [&]<class Total>(Total* totals) {
              launch(kernels::ScatterSum<Total, T>{totals, source.data<T>(), extents, positions});
            };
            // Long sums would drift in float32, and wider totals cost little beside so many terms.
            using Wide = std::conditional_t<std::is_same_v<T, float>, double, T>;
            const bool are_long = positions.count > std::max<int64_t>(1 << 14, 4 * extents.length);
            are_long ? fill_as<Wide>(out, sum_as) : fill_as<T>(out, sum_as);
          });
    });
  }
  void backward(Backward& pass) const {
    const auto read = picks == Picks::slices ? take : take_along_axis;
    pass.give(0, read(pass.take_upstream(), pass.input(1), axis));
  }
};

/// When it picks elements, the indices have the sizes of x along the other axes.
template <Picks picks>
struct Take {
  static constexpr std::string_view name = picks == Picks::slices ? "take" : "take_along_axis";
  static constexpr Parameter inputs[] = {Parameter{"x"}, indices_parameter};
  static constexpr Saves saves = Saves::other_inputs;
  std::optional<int> axis{};
  REEL_OPTIONS(axis)

  Spec infer(const Tensor& x, const Tensor& indices) const {
    if (picks == Picks::elements) return {indices.shape(), x.dtype()};
    return {AlongAxis(x.shape(), axis).replaced_by(indices.shape()), x.dtype()};
  }
  void forward(const Tensor& x, const Tensor& indices, Tensor& out) const {
    const kernels::Extents extents = AlongAxis(x.shape(), axis).extents();
    // Read through strides where possible, so that a few rows of a large view cost a few rows.
    Tensor source = reshape(x.detached(), {extents.outer, extents.length, extents.inner});
    const bool has_scattered_rows = extents.inner > 1 && std::abs(source.strides()[2]) > 1;
    if (has_scattered_rows && 4 * out.size() >= x.size()) source = packed(source);
    const Strides& strides = source.strides();
    with_positions<picks>(indices, axis, extents.length, [&](const kernels::Positions& positions) {
      launch(kernels::Gather{output_data(out),
                             source.raw_data(),
                             extents,
                             {strides[0], strides[1], strides[2]},
                             positions,
                             x.dtype()});
    });
  }
  void backward(Backward& pass) const {
    pass.give(0, apply_op(SumInto<picks>{pass.shape(), axis}, pass.take_upstream(), pass.input(1)));
  }
};

struct TakeAlongAxis {
  static constexpr std::string_view name = "take_along_axis";
  static constexpr Parameter inputs[] = {{"x"}, indices_parameter};
  std::optional<int> axis{};
  REEL_OPTIONS(axis)

  Tensor compose(const Tensor& x, const Tensor& indices) const {
    if (indices.rank() != (axis ? x.rank() : 1)) {
      fail<ShapeError>("indices of {} need rank {}, to pick from {}", indices.shape(),
                       axis ? x.rank() : 1, x.shape());
    }
    if (!axis) return take(x, indices);
    const int along = normalize_axis(*axis, x.rank());
    const Shape others = broadcast_shapes(x.shape().with(along, 1), indices.shape().with(along, 1));
    const auto stretched = [&](const Tensor& each) {
      const Shape shape = others.with(along, each.shape()[along]);
      return shape == each.shape() ? each : broadcast_to(each, shape);
    };
    return apply_op(Take<Picks::elements>{along}, stretched(x), stretched(indices));
  }
};

struct OneHot {
  static constexpr std::string_view name = "one_hot";
  static constexpr Parameter inputs[] = {{"x", dtypes::integers}};
  static constexpr bool differentiable = false;
  int64_t num_classes = 0;
  int axis = -1;
  DType dtype = DType::float32;
  REEL_OPTIONS(num_classes, axis, dtype)

  Spec infer(const Tensor& x) const {
    require_at_least("num_classes", num_classes, 1);
    return {x.shape().inserted(normalize_axis(axis, x.rank() + 1), num_classes), dtype};
  }
  void forward(const Tensor& x, Tensor& out) const {
    const kernels::Extents extents = AlongAxis(out.shape(), axis).extents();
    const Tensor wide = packed(x, DType::int64);
    fill(out, 0);
    with_type(dtype, [&]<class T>() {
      const auto* next = wide.data<int64_t>();
      T* block = output_data<T>(out);
      for (int64_t outer = 0; outer < extents.outer; ++outer) {
        for (int64_t i = 0; i < extents.inner; ++i) {
          const int64_t label = *next++;
          if (label >= num_classes) {
            fail<ValueError>("index {} is out of range for {} classes", label, num_classes);
          }
          if (label >= 0) block[label * extents.inner + i] = convert<T>(1);
        }
        block += num_classes * extents.inner;
      }
    });
  }
};

}  // namespace

Tensor positions_within(const Tensor& indices, int64_t length) {
  Tensor positions = packed(indices, DType::int64);
  const std::span<const int64_t> values(positions.data<int64_t>(), positions.size());
  // A sign bit shows any value below 0 or past the end, in a loop with no branch.
  uint64_t signs = 0;
  for (const uint64_t value : values) signs |= value | (length - 1 - value);
  if (signs >> 63 == 0) return positions;

  Tensor resolved = Tensor::uninitialized(indices.shape(), DType::int64);
  std::ranges::transform(values, resolved.mutable_data<int64_t>(), [&](int64_t i) {
    if (i < -length || i >= length) {
      fail<ValueError>("index {} is out of range for an axis of size {}", i, length);
    }
    return i < 0 ? i + length : i;
  });
  return resolved;
}

Tensor sum_into(const Shape& shape, const Tensor& terms, const Tensor& indices, int axis) {
  return apply_op(SumInto<Picks::slices>{shape, axis}, terms, indices);
}

Tensor take(const Tensor& x, const Tensor& indices, std::optional<int> axis) {
  return apply_op(Take<Picks::slices>{axis}, x, indices);
}
Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::optional<int> axis) {
  return apply_op(TakeAlongAxis{axis}, x, indices);
}
Tensor one_hot(const Tensor& x, int64_t num_classes, int axis, DType dtype) {
  return apply_op(OneHot{num_classes, axis, dtype}, x);
}

std::span<const Schema> indexing_schemas() {
  return schemas_of<Take<Picks::slices>, TakeAlongAxis, OneHot>();
}

}  // namespace reel
