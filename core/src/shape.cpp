#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>
#include <reel/core/shape.hpp>
#include <reel/internal/fail.hpp>

namespace reel {

void Dims::refuse_rank() { fail<ShapeError>("a tensor can have at most {} axes", max_rank); }

Dims Dims::filled(int rank, int64_t value) {
  Dims result;
  for (int axis = 0; axis < rank; ++axis) result.push_back(value);
  return result;
}

Dims Dims::inserted(int axis, int64_t value) const {
  Dims result = *this;
  result.push_back(value);
  for (int i = rank(); i > axis; --i) result.values_[i] = values_[i - 1];
  result.values_[axis] = value;
  return result;
}

Dims Dims::without(int axis) const {
  Dims result;
  for (int i = 0; i < rank(); ++i) {
    if (i != from_start(axis)) result.push_back(values_[i]);
  }
  return result;
}

Dims Dims::with(int axis, int64_t value) const {
  Dims result = *this;
  result[axis] = value;
  return result;
}

Dims Dims::slice(int first, int last) const {
  Dims result;
  for (int axis = first; axis < last; ++axis) result.push_back(values_[axis]);
  return result;
}

Dims Dims::followed_by(const Dims& rest) const {
  Dims result = *this;
  for (const int64_t value : rest) result.push_back(value);
  return result;
}

bool Dims::is_known() const { return !std::ranges::contains(*this, unknown); }

std::string to_string(const Dims& dims) {
  return fmt::format("[{}]", fmt::join(dims.begin(), dims.end(), ", "));
}

std::ostream& operator<<(std::ostream& out, const Dims& dims) { return out << to_string(dims); }

unsigned Axes::mask(int rank) const {
  if (all_) return (1U << rank) - 1;
  unsigned chosen = 0;
  for (const int64_t axis : listed_) {
    const unsigned bit = 1U << normalize_axis(axis, rank);
    if ((chosen & bit) != 0) fail<ShapeError>("axes {} name one axis twice", listed_);
    chosen |= bit;
  }
  return chosen;
}

int normalize_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail<ShapeError>("axis {} is out of range for a tensor of rank {}", axis, rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const bool a_is_longer = a.rank() >= b.rank();
  Shape result = a_is_longer ? a : b;
  const Shape& shorter = a_is_longer ? b : a;
  for (int axis = -shorter.rank(); axis < 0; ++axis) {
    if (result[axis] == 1) {
      result[axis] = shorter[axis];
    } else if (shorter[axis] != 1 && shorter[axis] != result[axis]) {
      fail<ShapeError>("cannot broadcast {} with {}: sizes {} and {} differ and neither is 1", a, b,
                       a[axis], b[axis]);
    }
  }
  return result;
}

int64_t checked_size(const Shape& shape) {
  // Far beyond any memory, yet small enough that no count of bytes and no stride overflows.
  constexpr int64_t limit = int64_t{1} << 56;
  int64_t size = 1;
  bool is_empty = false;
  for (const int64_t length : shape) {
    if (length < 0) fail<ShapeError>("shape {} has a negative size", shape);
    if (length == 0) {
      is_empty = true;
    } else if (__builtin_mul_overflow(size, length, &size) || size > limit) {
      fail<ShapeError>("shape {} has too many elements", shape);
    }
  }
  return is_empty ? 0 : size;
}

Strides contiguous_strides(const Shape& shape) {
  Strides strides = shape;
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

}  // namespace reel
