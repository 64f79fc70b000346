// `clip` and its gradient as elementwise functions, for bounds that the elements' type holds
// exactly.
#pragma once

#include <reel/kernels/unary_functions.hpp>

namespace reel::kernels {

struct Clip : FromInput<1> {
  double low;
  double high;

  template <class V>
  V value(V x) const {
    return where(x >= high, high, where(x <= low, low, x));
  }
  template <class V>
  V gradient(V g, V x) const {
    return where((x >= low) & (x <= high), g, 0);
  }
};

}  // namespace reel::kernels
