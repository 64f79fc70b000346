#pragma once

#include "math.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Neighbouring vectors that go through a formula together. Where each operation of a long formula
/// waits for the last, this gives the processor others to get on with.
template <class T>
struct Lockstep {
  static constexpr int size = vector_registers / 8;
  static constexpr int lanes = size * Vec<T>::lanes;
  Vec<T> parts[size];

  // clang-format off
#define REEL_EACH_PART(...) { Lockstep result; REEL_UNROLL for (int i = 0; i < size; ++i) result.parts[i] = __VA_ARGS__; return result; }
  [[gnu::always_inline]] friend Lockstep operator+(const Lockstep& a, const Lockstep& b) REEL_EACH_PART(a.parts[i] + b.parts[i])
  [[gnu::always_inline]] friend Lockstep operator*(const Lockstep& a, const Lockstep& b) REEL_EACH_PART(a.parts[i] * b.parts[i])
  [[gnu::always_inline]] friend Lockstep operator-(T a, const Lockstep& b) REEL_EACH_PART(a - b.parts[i])
  [[gnu::always_inline]] friend Lockstep tanh(const Lockstep& a) REEL_EACH_PART(tanh(a.parts[i]))
  [[gnu::always_inline]] friend Lockstep sigmoid(const Lockstep& a) REEL_EACH_PART(sigmoid(a.parts[i]))
  /// Spelt as Vec's, but it always moves all its lanes.
  [[gnu::always_inline]] static Lockstep load(const T* from, int64_t /*count*/) REEL_EACH_PART(Vec<T>::load(from + i * Vec<T>::lanes))
#undef REEL_EACH_PART

  [[gnu::always_inline]] void store(T* to, int64_t /*count*/) const {
    REEL_UNROLL
    for (int i = 0; i < size; ++i) parts[i].store(to + i * Vec<T>::lanes);
  }
  // clang-format on
};

}  // namespace reel::kernels::inline REEL_TARGET
