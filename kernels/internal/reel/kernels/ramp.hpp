#pragma once

#include <reel/core/dtype.hpp>
#include <reel/kernels/launch.hpp>

namespace reel::kernels {

/// out[i] = origin + (first + i · stride) · step, on all threads. It is computed in double, with
/// the same roundings on every instruction set, and converted as `cast` does.
struct Ramp {
  void* out;
  DType dtype;
  int64_t count;
  double origin;
  double step;
  int64_t first = 0;
  int64_t stride = 1;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
