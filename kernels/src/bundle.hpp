#pragma once

#include "math.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Neighbouring vectors that go through a formula together. Where each operation of a long formula
/// waits for the last, this gives the processor others to get on with.
template <class T>
struct Bundle {
  static constexpr int size = vector_registers / 8;
  static constexpr int lanes = size * Vec<T>::lanes;
  Vec<T> parts[size];

  // clang-format off
#define REEL_EACH_PART(...) { Bundle result; REEL_UNROLL for (int i = 0; i < size; ++i) result.parts[i] = __VA_ARGS__; return result; }
  [[gnu::always_inline]] friend Bundle operator+(const Bundle& a, const Bundle& b) REEL_EACH_PART(a.parts[i] + b.parts[i])
  [[gnu::always_inline]] friend Bundle operator*(const Bundle& a, const Bundle& b) REEL_EACH_PART(a.parts[i] * b.parts[i])
  [[gnu::always_inline]] friend Bundle operator-(T a, const Bundle& b) REEL_EACH_PART(a - b.parts[i])
  [[gnu::always_inline]] friend Bundle tanh(const Bundle& a) REEL_EACH_PART(tanh(a.parts[i]))
  [[gnu::always_inline]] friend Bundle sigmoid(const Bundle& a) REEL_EACH_PART(sigmoid(a.parts[i]))
  /// Spelt as Vec's, but a bundle is always whole.
  [[gnu::always_inline]] static Bundle load(const T* from, int64_t /*count*/) REEL_EACH_PART(Vec<T>::load(from + i * Vec<T>::lanes))
#undef REEL_EACH_PART
      // clang-format on

      [[gnu::always_inline]] void store(T* to, int64_t /*count*/) const {
    REEL_UNROLL
    for (int i = 0; i < size; ++i) parts[i].store(to + i * Vec<T>::lanes);
  }
};

}  // namespace reel::kernels::inline REEL_TARGET
