#pragma once

#include <cstdint>

namespace reel::random {

/// A counter-based source of random numbers (Philox-4x32-10). Each draw takes the next counter as
/// its own stream, so its numbers depend on neither the number of threads nor earlier draws' sizes.
/// These two integers are its whole state: copy them to save it.
struct Generator {
  uint64_t seed = 0;
  uint64_t counter = 0;

  /// The state for one draw; this generator moves on to the next.
  Generator next() { return {seed, counter++}; }
  /// 64 random bits, in one draw.
  uint64_t bits();
  /// An independent generator seeded from this one, for a layer or another thread to own.
  Generator split() { return {bits(), 0}; }

  bool operator==(const Generator&) const = default;
};

/// The calling thread's generator, which every draw uses unless given another. Until `seed` is
/// called on that thread, it is seeded from the system's entropy.
Generator& default_generator();
/// Restarts the calling thread's generator, so that all that follows on it is reproducible.
void seed(uint64_t seed);

}  // namespace reel::random
