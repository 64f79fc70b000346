// The one loop behind every elementwise function.
#pragma once

#include <reel/kernels/map.hpp>
#include <reel/kernels/unary_functions.hpp>

#include "math.hpp"

namespace reel::kernels {

inline namespace REEL_TARGET {

/// Holds the only copy of the function's code, which serves the tail too.
template <class Function, class T>
[[gnu::noinline, gnu::flatten]] void map_whole_vectors(const Function function, T* out, const T* a,
                                                       const T* b, int64_t count) {
  using V = Vec<T>;
  for (int64_t i = 0; i < count; i += V::lanes) {
    if constexpr (Function::arity == 1) {
      function.value(V::load(a + i)).store(out + i);
    } else {
      function.value(V::load(a + i), V::load(b + i)).store(out + i);
    }
  }
}

template <class Function, class T>
void map_vectors(const Function& function, T* out, const T* a, const T* b, int64_t count) {
  using V = Vec<T>;
  const int64_t tail = count % V::lanes;
  const int64_t whole = count - tail;
  if (whole > 0) map_whole_vectors(function, out, a, b, whole);
  if (tail == 0) return;
  T padded[2][V::lanes];
  V::load(a + whole, tail).store(padded[0]);
  if (Function::arity == 2) V::load(b + whole, tail).store(padded[1]);
  map_whole_vectors(function, padded[0], padded[0], padded[1], V::lanes);
  V::load(padded[0]).store(out + whole, tail);
}

/// Left for the compiler to vectorise, which it does well for these.
template <class Function, class Out, class T>
[[gnu::flatten]] void map_elements(Out* out, const T* a, const T* b, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (Function::arity == 1) {
      out[i] = Function::value(a[i]);
    } else {
      out[i] = Function::value(a[i], b[i]);
    }
  }
}

}  // namespace REEL_TARGET

template <class Function, class T>
template <Isa>
void Map<Function, T>::run() const {
  const auto* a = static_cast<const T*>(in[0]);
  const auto* b = static_cast<const T*>(in[Function::arity - 1]);
  if constexpr (std::is_base_of_v<Predicate, Function>) {
    map_elements<Function>(static_cast<bool*>(out), a, b, count);
  } else if constexpr (std::is_integral_v<T>) {
    map_elements<Function>(static_cast<T*>(out), a, b, count);
  } else {
    map_vectors(*function, static_cast<T*>(out), a, b, count);
  }
}

}  // namespace reel::kernels

#define REEL_MAP_FLOATS(Function, name)  \
  REEL_INSTANTIATE(Map<Function, float>) \
  REEL_INSTANTIATE(Map<Function, double>)
#define REEL_MAP_NUMBERS(Function, name)   \
  REEL_MAP_FLOATS(Function, name)          \
  REEL_INSTANTIATE(Map<Function, uint8_t>) \
  REEL_INSTANTIATE(Map<Function, int32_t>) \
  REEL_INSTANTIATE(Map<Function, int64_t>)
