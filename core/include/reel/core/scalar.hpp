#pragma once

#include <cstdint>
#include <reel/core/dtype.hpp>
#include <type_traits>

namespace reel {

/// A weakly typed C++ number: beside a tensor it takes the tensor's dtype, so `x * 0.5` keeps it.
class Scalar {
 public:
  constexpr Scalar() = default;
  template <class T>
    requires std::is_floating_point_v<T>
  constexpr Scalar(T value) : real_(static_cast<double>(value)), dtype_(DType::float32) {}
  template <class T>
    requires std::is_integral_v<T>
  constexpr Scalar(T value)
      : real_(static_cast<double>(value)),
        integer_(static_cast<int64_t>(value)),
        dtype_(std::is_same_v<T, bool>                      ? DType::bool_
               : integer_ == static_cast<int32_t>(integer_) ? DType::int32
                                                            : DType::int64) {}

  /// The dtype that it has alone: bool, float32, or int32 (int64 if it does not fit).
  constexpr DType dtype() const { return dtype_; }

  /// The dtype in which it meets a tensor of dtype `other`: `other`, unless that cannot hold it.
  constexpr DType dtype_beside(DType other) const {
    const bool fits_uint8 = dtype_ == DType::int32 && integer_ >= 0 && integer_ <= 255;
    return is_float(other) || (other == DType::uint8 && fits_uint8) ? other
                                                                    : promote(dtype_, other);
  }

  constexpr double as_double() const { return real_; }
  /// Writes the value, converted to `dtype`, at `element`.
  void store(DType dtype, void* element) const;

 private:
  double real_ = 0;
  int64_t integer_ = 0;
  DType dtype_ = DType::int32;
};

}  // namespace reel
