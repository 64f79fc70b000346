// Regular parts of a tensor. Reading one copies nothing.
#pragma once

#include <array>
#include <optional>
#include <reel/core/config.hpp>
#include <reel/core/tensor.hpp>
#include <span>

namespace reel {

/// Python's `start:stop:step`. `Slice{}` is the whole axis, `Slice{2}` is `2:`, `Slice{{}, 5}` is
/// `:5` and `Slice{.step = -1}` reverses. Negative ends count from the end; far ones are clipped.
struct Slice {
  std::optional<int64_t> start{};
  std::optional<int64_t> stop{};
  int64_t step = 1;
};

/// One item of a subscript: an integer, a Slice, `newaxis` or `ellipsis`.
class Index {
 public:
  enum class Kind : uint8_t { position, slice, newaxis, ellipsis };

  template <class T>
    requires(std::is_integral_v<T> && !std::is_same_v<T, bool>)
  constexpr Index(T position) : kind_(Kind::position), slice_{static_cast<int64_t>(position)} {}
  constexpr Index(const Slice& slice) : kind_(Kind::slice), slice_(slice) {}
  constexpr explicit Index(Kind kind) : kind_(kind) {}

  constexpr Kind kind() const { return kind_; }
  constexpr int64_t position() const { return slice_.start.value_or(0); }
  constexpr const Slice& slice() const { return slice_; }

  /// An integer, [start, stop, step], null for `newaxis`, or "...".
  Config config() const;
  static Index from_config(const Config& config);

 private:
  Kind kind_;
  Slice slice_{};
};

/// In a subscript, adds an axis of size 1.
inline constexpr Index newaxis{Index::Kind::newaxis};
/// In a subscript, stands for all the axes that the other items leave.
inline constexpr Index ellipsis{Index::Kind::ellipsis};

/// NumPy's `x[key]`, also written `x(0, Slice{1, -1}, newaxis, ellipsis)`. An integer removes its
/// axis, and is an error if out of range.
Tensor get_item(const Tensor& x, std::span<const Index> key);

template <class... Indices>
Tensor Tensor::operator()(const Indices&... indices) const {
  const std::array<Index, sizeof...(Indices)> key{Index(indices)...};
  return get_item(*this, key);
}

/// The block of `shape` that begins at `start_indices`. A size of -1 reaches to the end.
Tensor slice(const Tensor& inputs, const Dims& start_indices, const Shape& shape);
/// A copy of `inputs` with `updates` as the block that begins at `start_indices`.
Tensor slice_update(const Tensor& inputs, const Dims& start_indices, const Tensor& updates);

/// x reversed along these axes; by default all.
Tensor flip(const Tensor& x, const Axes& axis = {});

}  // namespace reel
