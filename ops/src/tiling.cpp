#include <algorithm>
#include <reel/ops.hpp>

#include "along_axis.hpp"

namespace reel {

template <>
struct Codec<PadWidth> {
  static Config encode(const PadWidth& width) { return Config::list({width.before, width.after}); }
  static PadWidth decode(const Config& config) {
    const Dims ends = Codec<Dims>::decode(config);
    if (!config.is_list() || ends.rank() != 2) {
      fail<ValueError>("{} is not [before, after]", config.dump());
    }
    return {ends[0], ends[1]};
  }
};

namespace {

void require_count(int64_t repeats) {
  if (repeats < 0) fail<ValueError>("cannot repeat {} times", repeats);
}

int64_t checked_sum(int64_t a, int64_t b) {
  if (__builtin_add_overflow(a, b, &a)) fail<ShapeError>("the result would be too large");
  return a;
}

/// The remainder that is never negative.
int64_t wrapped(int64_t position, int64_t period) {
  const int64_t rest = position % period;
  return rest < 0 ? rest + period : rest;
}

/// x with the block of the axes from `first` on repeated, which lengthens `axis`.
Tensor repeat_blocks(const Tensor& x, int first, int64_t repeats, int axis) {
  require_count(repeats);
  if (repeats == 1) return x;
  const Shape blocks{x.shape().product(0, first), 1, x.shape().product(first, x.rank())};
  const Tensor repeated = broadcast_to(reshape(x, blocks), blocks.with(1, repeats));
  return reshape(repeated, x.shape().with(axis, checked_size({x.shape()[axis], repeats})));
}

struct Tile {
  static constexpr std::string_view name = "tile";
  static constexpr Parameter inputs[] = {{"x"}};
  Dims repeats{};
  REEL_OPTIONS(repeats)

  Tensor compose(const Tensor& x) const {
    const int added = std::max(repeats.rank() - x.rank(), 0);
    Tensor result = reshape(x, Dims::filled(added, 1).followed_by(x.shape()));
    for (int back = 1; back <= repeats.rank(); ++back) {
      const int axis = result.rank() - back;
      result = repeat_blocks(result, axis, repeats[-back], axis);
    }
    return result;
  }
};

struct Repeat {
  static constexpr std::string_view name = "repeat";
  static constexpr Parameter inputs[] = {{"x"}};
  std::vector<int64_t> repeats{1};
  std::optional<int> axis{};
  REEL_OPTIONS(repeats, axis)

  Tensor compose(const Tensor& x) const {
    const AlongAxis along(x.shape(), axis);
    if (repeats.size() == 1) {
      return repeat_blocks(flat_unless(axis, x), along.axis() + 1, repeats[0], along.axis());
    }
    if (std::ssize(repeats) != along.length()) {
      fail<ShapeError>("got {} counts for {} slices", repeats.size(), along.length());
    }
    int64_t total = 0;
    for (const int64_t count : repeats) {
      require_count(count);
      total = checked_sum(total, count);
    }
    if (x.is_placeholder()) return Tensor::placeholder({along.replaced_by(total), x.dtype()});
    Tensor sources = Tensor::uninitialized({total}, DType::int64);
    auto* next = sources.mutable_data<int64_t>();
    for (int64_t i = 0; i < along.length(); ++i) next = std::fill_n(next, repeats[i], i);
    return take(x, sources, axis);
  }
};

struct Roll {
  static constexpr std::string_view name = "roll";
  static constexpr Parameter inputs[] = {{"x"}};
  Dims shift{};
  Axes axis{};
  REEL_OPTIONS(shift, axis)

  Tensor compose(const Tensor& x) const {
    if (axis.is_all()) return reshape(roll(flat_unless({}, x), shift, 0), x.shape());
    const Dims& axes = axis.listed();
    if (shift.rank() != 1 && shift.rank() != axes.rank()) {
      fail<ShapeError>("shift {} must have one value, or one for each of axes {}", shift, axes);
    }
    Tensor result = x;
    for (int i = 0; i < axes.rank(); ++i) {
      const int along = normalize_axis(axes[i], x.rank());
      const int64_t length = x.shape()[along];
      if (length == 0) continue;
      const int64_t cut = length - wrapped(shift[shift.rank() == 1 ? 0 : i], length);
      const Tensors halves = split(result, {cut}, along);
      result = concatenate({halves[1], halves[0]}, along);
    }
    return result;
  }
};

struct Pad {
  static constexpr std::string_view name = "pad";
  static constexpr Parameter inputs[] = {{"x"}};
  std::vector<PadWidth> pad_width{};
  PadMode mode{};
  Scalar constant_values{};
  REEL_OPTIONS(pad_width, mode, constant_values)

  /// The element that shows at `position`, which may lie beyond either end.
  int64_t source_of(int64_t position, int64_t length) const {
    if (mode.is<"edge">() || length == 1) return std::clamp<int64_t>(position, 0, length - 1);
    if (mode.is<"wrap">()) return wrapped(position, length);
    const int64_t repeats_edge = mode.is<"symmetric">() ? 1 : 0;
    const int64_t period = 2 * (length - 1 + repeats_edge);
    const int64_t phase = wrapped(position, period);
    return phase < length ? phase : period - repeats_edge - phase;
  }

  Tensor compose(const Tensor& x) const {
    if (pad_width.size() != 1 && std::ssize(pad_width) != x.rank()) {
      fail<ShapeError>("got {} widths for {}, but needs one, or one for each axis",
                       pad_width.size(), x.shape());
    }
    Dims starts;
    Shape shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const auto [before, after] = pad_width[pad_width.size() == 1 ? 0 : axis];
      if (before < 0 || after < 0)
        fail<ValueError>("widths {} and {} cannot be negative", before, after);
      starts.push_back(before);
      shape.push_back(checked_sum(x.shape()[axis], checked_sum(before, after)));
    }
    checked_size(shape);
    if (mode.is<"constant">()) {
      return slice_update(broadcast_to(tensor(constant_values, x.dtype()), shape), starts, x);
    }
    Tensor result = x;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const int64_t length = x.shape()[axis];
      if (shape[axis] == length) continue;
      if (length == 0) fail<ShapeError>("axis {} of {} has nothing to pad with", axis, x.shape());
      if (x.is_placeholder()) continue;
      Tensor sources = Tensor::uninitialized({shape[axis]}, DType::int64);
      auto* source = sources.mutable_data<int64_t>();
      for (int64_t i = 0; i < shape[axis]; ++i) source[i] = source_of(i - starts[axis], length);
      result = take(result, sources, axis);
    }
    return x.is_placeholder() ? Tensor::placeholder({shape, x.dtype()}) : result;
  }
};

}  // namespace

Tensor tile(const Tensor& x, const Dims& repeats) { return apply_op(Tile{repeats}, x); }
Tensor repeat(const Tensor& x, int64_t repeats, std::optional<int> axis) {
  return apply_op(Repeat{{repeats}, axis}, x);
}
Tensor repeat(const Tensor& x, const std::vector<int64_t>& repeats, std::optional<int> axis) {
  return apply_op(Repeat{repeats, axis}, x);
}
Tensor roll(const Tensor& x, const Dims& shift, const Axes& axis) {
  return apply_op(Roll{shift, axis}, x);
}
Tensor pad(const Tensor& x, const std::vector<PadWidth>& pad_width, PadMode mode,
           Scalar constant_values) {
  return apply_op(Pad{pad_width, mode, constant_values}, x);
}

std::span<const Schema> tiling_schemas() { return schemas_of<Tile, Repeat, Roll, Pad>(); }

}  // namespace reel
