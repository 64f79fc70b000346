#include <algorithm>
#include <reel/ops/creation.hpp>
#include <reel/ops/slicing.hpp>
#include <reel/ops/views.hpp>

#include "part.hpp"

namespace reel {

namespace {

/// The elements that a Slice picks from an axis.
struct Range {
  int64_t start;
  int64_t count;
};

Range resolve(const Slice& slice, int64_t length) {
  if (slice.step == 0) fail<ValueError>("a slice's step cannot be 0");
  const bool rises = slice.step > 0;
  const int64_t low = rises ? 0 : -1;
  const int64_t high = low + length;
  const auto clipped = [&](std::optional<int64_t> end, int64_t otherwise) {
    return end ? std::clamp(*end < 0 ? *end + length : *end, low, high) : otherwise;
  };
  const int64_t start = clipped(slice.start, rises ? low : high);
  const int64_t distance = clipped(slice.stop, rises ? high : low) - start;
  if (rises ? distance <= 0 : distance >= 0) return {0, 0};
  return {start, (distance + (rises ? -1 : 1)) / slice.step + 1};
}

struct GetItem {
  static constexpr std::string_view name = "get_item";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  std::vector<Index> key{};
  REEL_OPTIONS(key)

  int64_t count(Index::Kind kind) const {
    return std::ranges::count_if(key, [&](const Index& i) { return i.kind() == kind; });
  }

  Tensor view(const Tensor& x) const {
    const int64_t named = count(Index::Kind::position) + count(Index::Kind::slice);
    if (named > x.rank()) fail<ShapeError>("{} indices are too many for {}", named, x.shape());
    if (count(Index::Kind::ellipsis) > 1) fail<ValueError>("there is more than one ellipsis");
    Shape shape;
    Strides strides;
    int64_t offset = 0;
    int axis = 0;
    const auto add_axis = [&](int64_t length, int64_t stride) {
      shape.push_back(length);
      strides.push_back(stride);
    };
    const auto keep_until = [&](int64_t end) {
      for (; axis < end; ++axis) add_axis(x.shape()[axis], x.strides()[axis]);
    };
    for (const Index& item : key) {
      if (item.kind() == Index::Kind::newaxis) {
        add_axis(1, 0);
      } else if (item.kind() == Index::Kind::ellipsis) {
        keep_until(axis + x.rank() - named);
      } else if (item.kind() == Index::Kind::slice) {
        const Range range = resolve(item.slice(), x.shape()[axis]);
        add_axis(range.count, x.strides()[axis] * (range.count > 1 ? item.slice().step : 1));
        offset += range.start * x.strides()[axis++];
      } else {
        const int64_t length = x.shape()[axis];
        const int64_t position = item.position();
        if (position < -length || position >= length) {
          fail<ValueError>("index {} is out of range for axis {} of {}", position, axis, x.shape());
        }
        offset += (position < 0 ? position + length : position) * x.strides()[axis++];
      }
    }
    keep_until(x.rank());
    return x.view(shape, strides, offset);
  }
  void backward(Backward& pass) const { give_embedded(*this, pass); }
};

struct Block {
  static constexpr std::string_view name = "slice";
  static constexpr Parameter inputs[] = {{"inputs"}};
  static constexpr Saves saves = Saves::nothing;
  Dims start_indices{};
  Shape shape{};
  REEL_OPTIONS(start_indices, shape)

  Tensor view(const Tensor& x) const {
    const auto refuse = [&] {
      fail<ShapeError>("a block of {} at {} does not lie within {}", shape, start_indices,
                       x.shape());
    };
    if (start_indices.rank() != x.rank() || shape.rank() != x.rank()) refuse();
    Shape sizes = shape;
    int64_t offset = 0;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const int64_t length = x.shape()[axis];
      const int64_t start = start_indices[axis] + (start_indices[axis] < 0 ? length : 0);
      if (start < 0) refuse();
      if (sizes[axis] == -1) sizes[axis] = length - start;
      if (sizes[axis] < 0 || sizes[axis] > length - start) refuse();
      offset += start * x.strides()[axis];
    }
    return x.view(sizes, x.strides(), offset);
  }
  void backward(Backward& pass) const { give_embedded(*this, pass); }
};

struct SliceUpdate {
  static constexpr std::string_view name = "slice_update";
  static constexpr Parameter inputs[] = {{"inputs"}, {"updates"}};
  static constexpr Saves saves = Saves::nothing;
  Dims start_indices{};
  REEL_OPTIONS(start_indices)

  Spec infer(const Tensor& x, const Tensor& updates) const {
    Block{start_indices, updates.shape()}.view(x);
    return {x.shape(), promote(x.dtype(), updates.dtype())};
  }
  void forward(const Tensor& x, const Tensor& updates, Tensor& out) const {
    convert_into(out, x);
    copy_into(Block{start_indices, updates.shape()}.view(out),
              updates.dtype() == out.dtype() ? updates : packed(updates, out.dtype()));
  }
  void backward(Backward& pass) const {
    const Tensor upstream = pass.take_upstream();
    if (pass.needs(0)) {
      const Tensor hole = broadcast_to(zeros({}, upstream.dtype()), pass.shape(1));
      pass.give(0, slice_update(upstream, start_indices, hole));
    }
    if (pass.needs(1)) pass.give(1, slice(upstream, start_indices, pass.shape(1)));
  }
};

struct Flip {
  static constexpr std::string_view name = "flip";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  Axes axis{};
  REEL_OPTIONS(axis)

  Tensor view(const Tensor& x) const {
    const unsigned flipped = axis.mask(x.rank());
    Strides strides = x.strides();
    int64_t offset = 0;
    for (int i = 0; i < x.rank(); ++i) {
      if ((flipped >> i & 1) == 0) continue;
      offset += (x.shape()[i] - 1) * strides[i];
      strides[i] = -strides[i];
    }
    return x.view(x.shape(), strides, offset);
  }
  void backward(Backward& pass) const { pass.give(0, flip(pass.take_upstream(), axis)); }
};

using Bounds = std::vector<std::optional<int64_t>>;

}  // namespace

Config Index::config() const {
  if (kind_ == Kind::position) return position();
  if (kind_ == Kind::slice) return Codec<Bounds>::encode({slice_.start, slice_.stop, slice_.step});
  return kind_ == Kind::ellipsis ? Config("...") : Config();
}

Index Index::from_config(const Config& config) {
  if (config.is_null()) return newaxis;
  if (config == Config("...")) return ellipsis;
  if (!config.is_list()) return config.as_int();
  const Bounds bounds = Codec<Bounds>::decode(config);
  if (bounds.size() != 3) fail<ValueError>("{} is not [start, stop, step]", config.dump());
  return Slice{bounds[0], bounds[1], bounds[2].value_or(1)};
}

Tensor get_item(const Tensor& x, std::span<const Index> key) {
  return apply_op(GetItem{{key.begin(), key.end()}}, x);
}
Tensor slice(const Tensor& inputs, const Dims& start_indices, const Shape& shape) {
  return apply_op(Block{start_indices, shape}, inputs);
}
Tensor slice_update(const Tensor& inputs, const Dims& start_indices, const Tensor& updates) {
  return apply_op(SliceUpdate{start_indices}, inputs, updates);
}
Tensor flip(const Tensor& x, const Axes& axis) { return apply_op(Flip{axis}, x); }

std::span<const Schema> slicing_schemas() {
  return schemas_of<GetItem, Block, SliceUpdate, Flip>();
}

}  // namespace reel
