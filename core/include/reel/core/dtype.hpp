#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <reel/core/half.hpp>
#include <string_view>
#include <type_traits>

namespace reel {

/// The type of a tensor's elements.
enum class DType : uint8_t { bool_, uint8, int32, int64, float16, bfloat16, float32, float64 };

inline constexpr DType all_dtypes[] = {DType::bool_,   DType::uint8,   DType::int32,
                                       DType::int64,   DType::float16, DType::bfloat16,
                                       DType::float32, DType::float64};

/// Where a tensor's elements live.
enum class Device : uint8_t { cpu };

/// NumPy's name for `dtype`: "bool", "float32".
std::string_view to_string(DType dtype);
/// The dtype with this name. Throws DTypeError if there is none.
DType parse_dtype(std::string_view name);
std::ostream& operator<<(std::ostream& out, DType dtype);

/// Bytes per element.
constexpr size_t size_of(DType dtype) {
  return (0x84228411U >> (4 * static_cast<int>(dtype))) & 15;
}
constexpr bool is_float(DType dtype) { return dtype >= DType::float16; }
constexpr bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }
constexpr bool is_integer(DType dtype) { return dtype != DType::bool_ && !is_float(dtype); }

/// The dtype in which two dtypes meet: the later in DType's order, so any float wins over any
/// integer. float16 and bfloat16 meet in float32.
constexpr DType promote(DType a, DType b) {
  if (a != b && is_half(a) && is_half(b)) return DType::float32;
  return a < b ? b : a;
}
/// `dtype` if it is a float, and float32 otherwise.
constexpr DType float_dtype(DType dtype) { return is_float(dtype) ? dtype : DType::float32; }
/// The dtype in which arithmetic on `dtype` happens: float32 for the half types.
constexpr DType compute_dtype(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

/// A C++ type that tensors hold.
template <class T>
concept Element =
    std::is_same_v<T, bool> || std::is_same_v<T, uint8_t> || std::is_same_v<T, int32_t> ||
    std::is_same_v<T, int64_t> || std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16> ||
    std::is_same_v<T, float> || std::is_same_v<T, double>;

template <Element T>
inline constexpr DType dtype_of = std::is_same_v<T, bool>       ? DType::bool_
                                  : std::is_same_v<T, uint8_t>  ? DType::uint8
                                  : std::is_same_v<T, int32_t>  ? DType::int32
                                  : std::is_same_v<T, int64_t>  ? DType::int64
                                  : std::is_same_v<T, Float16>  ? DType::float16
                                  : std::is_same_v<T, BFloat16> ? DType::bfloat16
                                  : std::is_same_v<T, float>    ? DType::float32
                                                                : DType::float64;

/// A set of dtypes, such as those that an op takes.
class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> members) {
    for (const DType dtype : members) bits_ |= 1U << static_cast<int>(dtype);
  }
  constexpr bool contains(DType dtype) const { return (bits_ >> static_cast<int>(dtype) & 1) != 0; }
  constexpr DTypeSet operator|(DTypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }
  constexpr bool operator==(const DTypeSet&) const = default;

 private:
  uint8_t bits_ = 0;
};

namespace dtypes {
inline constexpr DTypeSet bools{DType::bool_};
inline constexpr DTypeSet integers{DType::uint8, DType::int32, DType::int64};
inline constexpr DTypeSet floats{DType::float16, DType::bfloat16, DType::float32, DType::float64};
inline constexpr DTypeSet numbers = integers | floats;
inline constexpr DTypeSet all = bools | numbers;
}  // namespace dtypes

}  // namespace reel
