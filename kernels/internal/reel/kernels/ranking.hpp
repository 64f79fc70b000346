// The parts of ordering one row that run on vectors. All run on the calling thread.
#pragma once

#include <reel/kernels/launch.hpp>

namespace reel::kernels {

/// The positions of `keys` in rising order, equal ones as they come. It counts the keys that go
/// before each, in quadratic time but with no branch, which beats sorting for short rows.
template <class Key>
struct OrderByCounting {
  static constexpr int64_t most_keys = 128;
  /// SSE2 cannot compare vectors of 64-bit integers, so there sorting wins sooner.
  static bool suits(int64_t length) {
    return length <= (sizeof(Key) == 8 && detail::active_isa() == Isa::sse2 ? 48 : most_keys);
  }

  int64_t* positions;
  const Key* keys;
  int64_t length;

  template <Isa>
  void run() const;
};

/// Lists some positions in rising order, and sets `count`. Among them are those of the `wanted`
/// largest values, of all that equal one of those, and of every NaN.
template <class T>
struct FindContenders {
  int64_t* positions;
  int64_t* count;
  const T* values;
  int64_t length;
  int64_t wanted;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
