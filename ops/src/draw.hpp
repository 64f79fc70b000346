#pragma once

#include <reel/core/generator.hpp>
#include <reel/core/tensor.hpp>

namespace reel::random {

/// Returns `make(seed)` for the next draw of `generator`, or of the thread's if that is null. The
/// generator moves on only if `make` returns.
template <class Make>
Tensor with_draw(Generator* generator, const Make& make) {
  Generator& source = generator != nullptr ? *generator : default_generator();
  Generator moved = source;
  Tensor result = make(moved.bits());
  source = moved;
  return result;
}

}  // namespace reel::random
