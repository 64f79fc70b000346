// Going from a run-time dtype to a C++ type, and from one element type to another.
#pragma once

#include <limits>
#include <reel/core/dtype.hpp>
#include <type_traits>

namespace reel {

/// Returns `body.template operator()<T>()` for the T of `dtype`: `[&]<class T>() { … }`.
template <class Body>
decltype(auto) with_type(DType dtype, const Body& body) {
  switch (dtype) {
    case DType::bool_:
      return body.template operator()<bool>();
    case DType::uint8:
      return body.template operator()<uint8_t>();
    case DType::int32:
      return body.template operator()<int32_t>();
    case DType::int64:
      return body.template operator()<int64_t>();
    case DType::float16:
      return body.template operator()<Float16>();
    case DType::bfloat16:
      return body.template operator()<BFloat16>();
    case DType::float32:
      return body.template operator()<float>();
    case DType::float64:
      break;
  }
  return body.template operator()<double>();
}

/// The same with T double for float64, and float for every other dtype.
template <class Body>
decltype(auto) with_float_type(DType dtype, const Body& body) {
  if (dtype == DType::float64) return body.template operator()<double>();
  return body.template operator()<float>();
}

/// The same with the T in which arithmetic on `dtype` happens: float for the half types.
template <class Body>
decltype(auto) with_compute_type(DType dtype, const Body& body) {
  if (is_float(dtype)) return with_float_type(dtype, body);
  if (dtype == DType::int32) return body.template operator()<int32_t>();
  if (dtype == DType::int64) return body.template operator()<int64_t>();
  if (dtype == DType::uint8) return body.template operator()<uint8_t>();
  return body.template operator()<bool>();
}

/// The same with an unsigned integer T as wide as `dtype`, for code that only moves elements.
template <class Body>
decltype(auto) with_bits_type(DType dtype, const Body& body) {
  if (size_of(dtype) == 4) return body.template operator()<uint32_t>();
  if (size_of(dtype) == 8) return body.template operator()<uint64_t>();
  if (size_of(dtype) == 2) return body.template operator()<uint16_t>();
  return body.template operator()<uint8_t>();
}

/// What `cast` does to one element. A float becomes an integer by dropping its fraction, stopping
/// at the integer's limits, with 0 for NaN. Integers wrap. Anything but 0 is true.
template <class To, class From>
[[gnu::always_inline]] inline To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_class_v<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    constexpr To low = std::numeric_limits<To>::min();
    constexpr To high = std::numeric_limits<To>::max();
    if (value >= static_cast<From>(high)) return high;
    if (value > static_cast<From>(low)) return static_cast<To>(value);
    return value <= static_cast<From>(low) ? low : To{0};
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace reel
