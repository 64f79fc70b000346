// Loops over the Philox bits of one seed. What element i gets depends only on the seed and on i.
#pragma once

#include <reel/kernels/launch.hpp>

namespace reel::kernels {

/// `count` words of 64 random bits.
struct RandomBits {
  uint64_t* out;
  int64_t count;
  uint64_t seed;

  template <Isa>
  void run() const;
};

/// The fraction of `range` whose 128 binary digits are `high` and `low`, rounded down.
[[gnu::always_inline]] inline uint64_t fraction_of(uint64_t range, uint64_t high,
                                                   uint64_t low = 0) {
  const __uint128_t wide = range;
  return static_cast<uint64_t>((wide * high + (wide * low >> 64)) >> 64);
}

/// Any of the `range` integers from `lowest` on, which T must hold.
template <class T>
struct RandomIntegers {
  T* out;
  int64_t count;
  uint64_t seed;
  int64_t lowest;
  uint64_t range;

  template <Isa>
  void run() const;
};

/// min(low + u · width, ceiling), for u spread evenly over the multiples of T's epsilon in [0, 1).
template <class T>
struct RandomUniform {
  T* out;
  int64_t count;
  uint64_t seed;
  T low;
  T width;
  T ceiling;

  template <Isa>
  void run() const;
};

/// Standard normal numbers, by Box and Muller's transform.
template <class T>
struct RandomNormal {
  T* out;
  int64_t count;
  uint64_t seed;

  template <Isa>
  void run() const;
};

/// 0 with probability `rate`, and otherwise in / (1 - rate). `out` may be `in`.
template <class T>
struct RandomDrop {
  T* out;
  const T* in;
  int64_t count;
  uint64_t seed;
  double rate;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
