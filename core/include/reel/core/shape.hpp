#pragma once

#include <cstdint>
#include <iosfwd>
#include <reel/core/dtype.hpp>
#include <span>
#include <string>
#include <type_traits>

namespace reel {

/// The most axes that a tensor can have.
inline constexpr int max_rank = 8;
/// A placeholder's size along an axis that only the real data will fix; Keras's `None`.
inline constexpr int64_t unknown = -1;

/// Up to `max_rank` integers, one for each axis, held inline. Written `{32, 784}`, or `3` for one.
class Dims {
 public:
  constexpr Dims() = default;
  template <class... Ints>
    requires(sizeof...(Ints) > 0 && sizeof...(Ints) <= max_rank &&
             ((std::is_integral_v<Ints> && !std::is_same_v<Ints, bool>) && ...))  //
  constexpr Dims(Ints... values)
      : values_{static_cast<int64_t>(values)...}, rank_(sizeof...(Ints)) {}
  /// Throws ShapeError if there are more than `max_rank` values, as do `push_back` and `insert`.
  explicit Dims(std::span<const int64_t> values) {
    for (const int64_t value : values) push_back(value);
  }
  static Dims filled(int rank, int64_t value);

  constexpr int rank() const { return static_cast<int>(rank_); }
  constexpr bool empty() const { return rank_ == 0; }
  /// Unchecked. A negative `axis` counts from the end.
  constexpr int64_t operator[](int64_t axis) const { return values_[from_start(axis)]; }
  constexpr int64_t& operator[](int64_t axis) { return values_[from_start(axis)]; }
  constexpr const int64_t* begin() const { return values_; }
  constexpr const int64_t* end() const { return values_ + rank_; }
  constexpr int64_t* begin() { return values_; }
  constexpr int64_t* end() { return values_ + rank_; }

  void push_back(int64_t value) {
    if (rank_ == max_rank) refuse_rank();
    values_[rank_++] = value;
  }
  /// A copy with `value` inserted before `axis`, which lies in [0, rank].
  Dims inserted(int axis, int64_t value) const;
  /// A copy without `axis`; negative counts from the end.
  Dims without(int axis) const;
  /// A copy with `value` at `axis`; negative counts from the end.
  Dims with(int axis, int64_t value) const;
  /// The values of the axes in [first, last).
  Dims slice(int first, int last) const;
  /// These values, then those of `rest`.
  Dims followed_by(const Dims& rest) const;

  /// The product of the values of the axes in [first, last); for a shape, a number of elements.
  constexpr int64_t product(int first, int last) const {
    int64_t result = 1;
    for (int axis = first; axis < last; ++axis) result *= values_[axis];
    return result;
  }
  constexpr int64_t product() const { return product(0, rank()); }
  /// Whether no size is `unknown`.
  bool is_known() const;

  constexpr bool operator==(const Dims& other) const {
    if (rank_ != other.rank_) return false;
    for (int axis = 0; axis < rank_; ++axis) {
      if (values_[axis] != other.values_[axis]) return false;
    }
    return true;
  }

 private:
  constexpr int64_t from_start(int64_t axis) const { return axis < 0 ? axis + rank_ : axis; }
  [[noreturn]] static void refuse_rank();

  int64_t values_[max_rank] = {};
  int64_t rank_ = 0;
};

/// A tensor's size along each axis. `{}` is a scalar's.
using Shape = Dims;
/// The distance between neighbours along each axis, in elements. Zero repeats; negative reverses.
using Strides = Dims;

/// "[32, 784]".
std::string to_string(const Dims& dims);
std::ostream& operator<<(std::ostream& out, const Dims& dims);

/// All that is known of a tensor before its values are.
struct Spec {
  Shape shape;
  DType dtype = DType::float32;
  bool operator==(const Spec&) const = default;
};

/// The axes that a reduction runs over: `1`, `{0, -1}`, or by default all of them.
class Axes {
 public:
  constexpr Axes() = default;
  template <class... Ints>
    requires(sizeof...(Ints) > 0 && std::is_constructible_v<Dims, Ints...> &&
             (std::is_integral_v<Ints> && ...))  //
  constexpr Axes(Ints... axes) : listed_(axes...), all_(false) {}
  /// Exactly these axes, so none if the list is empty.
  constexpr Axes(const Dims& axes) : listed_(axes), all_(false) {}

  constexpr bool is_all() const { return all_; }
  constexpr const Dims& listed() const { return listed_; }
  /// Bit i is set if axis i of a tensor of this rank is chosen. Throws ShapeError for an axis that
  /// is out of range or listed twice.
  unsigned mask(int rank) const;

 private:
  Dims listed_;
  bool all_ = true;
};

/// `axis` counted from the start. Throws ShapeError unless it lies in [-rank, rank).
int normalize_axis(int64_t axis, int rank);
/// The shape that NumPy's broadcasting gives. Throws ShapeError if there is none.
Shape broadcast_shapes(const Shape& a, const Shape& b);
/// The number of elements. Throws ShapeError if a size is negative or the count cannot be stored.
int64_t checked_size(const Shape& shape);
/// The strides of row-major order.
Strides contiguous_strides(const Shape& shape);

}  // namespace reel
