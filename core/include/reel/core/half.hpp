#pragma once

#include <cstdint>

namespace reel {

// The conversions have no branches, so that loops over them vectorise, and are always inlined, so
// that no instruction set's copy of them can serve another.

/// An IEEE binary16 number. It only stores: arithmetic happens in float.
class Float16 {
 public:
  Float16() = default;

  /// Rounds to nearest, ties to even.
  [[gnu::always_inline]] explicit Float16(float value) {
    const auto all = __builtin_bit_cast(uint32_t, value);
    const uint32_t magnitude = all & 0x7FFFFFFFU;
    // Adding one half lines a subnormal result's digits up with the end of the mantissa.
    const uint32_t subnormal =
        __builtin_bit_cast(uint32_t, __builtin_bit_cast(float, magnitude) + 0.5F) - 0x3F000000U;
    const uint32_t normal = (magnitude - rebias + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13;
    const uint32_t too_large = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
    const uint32_t finite = magnitude < 0x38800000U ? subnormal : normal;
    bits_ = static_cast<uint16_t>((magnitude >= 0x47800000U ? too_large : finite) |
                                  ((all >> 16) & 0x8000U));
  }

  [[gnu::always_inline]] operator float() const {
    const uint32_t magnitude = bits_ & 0x7FFFU;
    const auto subnormal =
        __builtin_bit_cast(uint32_t, static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
    const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00U ? 2 * rebias : rebias);
    return __builtin_bit_cast(float, (magnitude < 0x400U ? subnormal : normal) | (bits_ & 0x8000U)
                                                                                     << 16);
  }

 private:
  static constexpr uint32_t rebias = (127U - 15U) << 23;
  uint16_t bits_;
};

/// The upper half of a float. It only stores: arithmetic happens in float.
class BFloat16 {
 public:
  BFloat16() = default;

  /// Rounds to nearest, ties to even.
  [[gnu::always_inline]] explicit BFloat16(float value) {
    const auto all = __builtin_bit_cast(uint32_t, value);
    const bool is_nan = (all & 0x7FFFFFFFU) > 0x7F800000U;
    bits_ = static_cast<uint16_t>((is_nan ? all | 0x400000U : all + 0x7FFFU + ((all >> 16) & 1U)) >>
                                  16);
  }

  [[gnu::always_inline]] operator float() const {
    return __builtin_bit_cast(float, static_cast<uint32_t>(bits_) << 16);
  }

 private:
  uint16_t bits_;
};

}  // namespace reel
