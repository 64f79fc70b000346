// Writing at positions. These plan their steps from the indices' values, so for placeholders they
// stop once the shapes are checked.
#include <algorithm>
#include <numeric>
#include <reel/core/threads.hpp>
#include <reel/kernels/short_copy.hpp>
#include <reel/ops.hpp>

#include "gather.hpp"

namespace reel {

namespace {

struct SegmentSum {
  static constexpr std::string_view name = "segment_sum";
  static constexpr Parameter inputs[] = {{"data", dtypes::numbers},
                                         {"segment_ids", dtypes::integers}};
  std::optional<int64_t> num_segments{};
  REEL_OPTIONS(num_segments)

  Tensor compose(const Tensor& data, const Tensor& ids) const {
    if (data.rank() == 0 || ids.shape() != Shape{data.shape(0)}) {
      fail<ShapeError>("segment_ids of {} must have one id for each row of {}", ids.shape(),
                       data.shape());
    }
    if (ids.is_placeholder() && !num_segments) fail<ValueError>("placeholders need num_segments");
    const int64_t largest = ids.is_placeholder() || ids.size() == 0 ? -1 : max(ids).item<int64_t>();
    const int64_t count = num_segments.value_or(
        std::clamp<int64_t>(largest, -1, std::numeric_limits<int64_t>::max() - 1) + 1);
    const Shape shape = data.shape().with(0, count);
    checked_size(shape);
    if (largest >= count) fail<ValueError>("id {} is out of range for {} segments", largest, count);
    if (!ids.is_placeholder() && ids.size() > 0 && min(ids).item<int64_t>() >= 0)
      return sum_into(shape, data, ids, 0);
    // Rows with a negative id go to one more segment, which is then cut off.
    const Tensor totals = sum_into(shape.with(0, count + 1), data, maximum(ids, -1), 0);
    return slice_along(totals, 0, 0, count);
  }
};

/// A tensor of `shape` seen as rows, each of which one list of leading coordinates picks.
class Rows {
 public:
  Rows(const Shape& shape, const Tensor& indices, const Tensor& values) : shape_(shape) {
    checked_size(shape);
    if (indices.rank() == 0 || indices.shape(-1) > shape.rank()) {
      fail<ShapeError>("the last axis of indices {} must hold at most {} coordinates",
                       indices.shape(), shape.rank());
    }
    depth_ = static_cast<int>(indices.shape(-1));
    const Shape lists = indices.shape().without(-1);
    const Shape expected = lists.followed_by(shape.slice(depth_, shape.rank()));
    if (values.shape() != expected) {
      fail<ShapeError>("indices {} into {} need values of {}, but got {}", indices.shape(), shape,
                       expected, values.shape());
    }
    picked_ = lists.product();
  }

  int64_t count() const { return shape_.product(0, depth_); }
  Shape matrix_shape() const { return {count(), shape_.product(depth_, shape_.rank())}; }
  Tensor as_rows(const Tensor& values) const {
    return reshape(values, matrix_shape().with(0, picked_));
  }
  /// The number of the row that each list of coordinates picks.
  Tensor numbers(const Tensor& indices) const {
    const Tensor lists = reshape(indices, {picked_, depth_});
    const auto along = [&](int axis) {
      return positions_within(lists(Slice{}, axis), shape_[axis]);
    };
    Tensor numbers = depth_ == 0 ? zeros({picked_}, DType::int64) : along(0);
    for (int axis = 1; axis < depth_; ++axis) numbers = numbers * shape_[axis] + along(axis);
    return numbers;
  }

 private:
  Shape shape_;
  int depth_;
  int64_t picked_;
};

struct Scatter {
  static constexpr std::string_view name = "scatter";
  static constexpr Parameter inputs[] = {indices_parameter, {"values"}};
  Shape shape{};
  REEL_OPTIONS(shape)

  Tensor compose(const Tensor& indices, const Tensor& values) const {
    const Rows rows(shape, indices, values);
    if (indices.is_placeholder() || values.is_placeholder())
      return Tensor::placeholder({shape, values.dtype()});
    return reshape(sum_into(rows.matrix_shape(), rows.as_rows(values), rows.numbers(indices), 0),
                   shape);
  }
};

/// For each of `numbers`, which lie below `count`, whether no later one is the same.
Tensor is_last_of_its_kind(const Tensor& numbers, int64_t count) {
  Tensor flags = Tensor::uninitialized(numbers.shape(), DType::bool_);
  bool* const is_last = flags.mutable_data<bool>();
  const auto* const number = numbers.data<int64_t>();
  std::vector<uint8_t> seen(count);
  for (int64_t i = numbers.size() - 1; i >= 0; --i) {
    is_last[i] = std::exchange(seen[number[i]], 1) == 0;
  }
  return flags;
}

/// The matrix x with row `numbers[i]` replaced by row i of `rows`, for each i that is `chosen`. No
/// two of those have the same number.
struct ReplaceRows {
  static constexpr std::string_view name = "replace_rows";
  static constexpr Parameter inputs[] = {{"x"}, {"rows"}, {"numbers"}, {"chosen"}};
  static constexpr Saves saves = Saves::other_inputs;

  static Spec infer(const Tensor& x, const auto&... /*rest*/) { return x.spec(); }
  static void forward(const Tensor& x, const Tensor& rows, const Tensor& numbers,
                      const Tensor& chosen, Tensor& out) {
    copy_into(out, x);
    const int64_t width = x.shape()[1];
    const Tensor source = width == 1 || rows.strides()[1] == 1 ? rows : packed(rows);
    const int64_t stride = source.strides()[0];
    const auto* const number = numbers.data<int64_t>();
    const bool* const is_chosen = chosen.data<bool>();
    with_bits_type(x.dtype(), [&]<class T>() {
      const auto* const from = static_cast<const T*>(source.raw_data());
      T* const to = output_data<T>(out);
      parallel_for(numbers.size(), kernels::grain_for(width + 2), [&](int64_t begin, int64_t end) {
        // Listing them first needs no branch, which repeated numbers would make hard to foresee.
        const pool::Scratch<int64_t> listed(end - begin);
        int64_t count = 0;
        for (int64_t i = begin; i < end; count += is_chosen[i++]) listed[count] = i;
        kernels::with_row_copier(width * sizeof(T),
                                 [=, picked = std::span(listed.data(), count)](const auto copy) {
                                   for (const int64_t i : picked)
                                     copy(to + number[i] * width, from + i * stride);
                                 });
      });
    });
  }
  static void backward(Backward& pass) {
    const Tensor upstream = pass.take_upstream();
    const Tensor& numbers = pass.input(2);
    const Tensor& chosen = pass.input(3);
    if (pass.needs(1)) pass.give(1, where(expand_dims(chosen, 1), take(upstream, numbers, 0), 0));
    if (!pass.needs(0)) return;
    const Tensor blank = broadcast_to(zeros(upstream.shape(1), upstream.dtype()), pass.shape(1));
    pass.give(0, apply_op(ReplaceRows(), upstream, blank, numbers, chosen));
  }
};

struct ScatterUpdate {
  static constexpr std::string_view name = "scatter_update";
  static constexpr Parameter inputs[] = {{"inputs"}, indices_parameter, {"updates"}};
  ScatterReduction reduction{};
  REEL_OPTIONS(reduction)

  Tensor combine(const Tensor& a, const Tensor& b) const {
    if (reduction.is<"mul">()) return a * b;
    return reduction.is<"max">() ? maximum(a, b) : minimum(a, b);
  }

  Tensor compose(const Tensor& x, const Tensor& indices, const Tensor& updates) const {
    const Rows rows(x.shape(), indices, updates);
    const DType dtype = promote(x.dtype(), updates.dtype());
    if (x.is_placeholder() || indices.is_placeholder() || updates.is_placeholder())
      return Tensor::placeholder({x.shape(), dtype});
    if (reduction.is<"add">()) {
      return cast(x + scatter(indices, cast(updates, dtype), x.shape()), dtype);
    }

    if (reduction.is<"update">()) {
      const Tensor numbers = rows.numbers(indices);
      return reshape(apply_op(ReplaceRows(), reshape(cast(x, dtype), rows.matrix_shape()),
                              rows.as_rows(cast(updates, dtype)), numbers,
                              is_last_of_its_kind(numbers, rows.count())),
                     x.shape());
    }

    // The old rows and the updates form one list, in which each update links to the entry that
    // came before it in the same row.
    Tensor entries = concatenate({reshape(x, rows.matrix_shape()), rows.as_rows(updates)});
    std::vector<int64_t> latest(rows.count());
    std::ranges::iota(latest, 0);
    std::vector<int64_t> before(rows.count(), -1);
    for (const int64_t row : rows.numbers(indices).to_vector<int64_t>()) {
      before.push_back(std::exchange(latest[row], std::ssize(before)));
    }
    // Each round doubles the length of chain that an entry has combined.
    for (Tensor link = tensor(before); any(link >= 0).item<bool>();
         link = where(link >= 0, take(link, link), -1)) {
      entries = where(expand_dims(link >= 0, 1), combine(take(entries, link, 0), entries), entries);
    }
    return cast(reshape(take(entries, tensor(latest), 0), x.shape()), dtype);
  }
};

}  // namespace

Tensor segment_sum(const Tensor& data, const Tensor& segment_ids,
                   std::optional<int64_t> num_segments) {
  return apply_op(SegmentSum{num_segments}, data, segment_ids);
}
Tensor scatter(const Tensor& indices, const Tensor& values, const Shape& shape) {
  return apply_op(Scatter{shape}, indices, values);
}
Tensor scatter_update(const Tensor& inputs, const Tensor& indices, const Tensor& updates,
                      ScatterReduction reduction) {
  return apply_op(ScatterUpdate{reduction}, inputs, indices, updates);
}

std::span<const Schema> scatter_schemas() {
  return schemas_of<SegmentSum, Scatter, ScatterUpdate>();
}

}  // namespace reel
