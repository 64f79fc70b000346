// The one loop behind every elementwise function.
#pragma once

#include <reel/kernels/map.hpp>
#include <reel/kernels/unary_functions.hpp>

#include "math.hpp"

namespace reel::kernels {

inline namespace REEL_TARGET {

/// An input whose next vector lies `step` elements on: a vector's length, or 0 to repeat one.
template <class T>
struct Stream {
  const T* data;
  int64_t step = Vec<T>::lanes;
};

/// Holds the only copy of a long function's code, which serves the tail too.
template <class Function, class T>
[[gnu::noinline, gnu::flatten]] void map_whole_vectors(const Function function, T* out, Stream<T> a,
                                                       Stream<T> b, int64_t vectors) {
  using V = Vec<T>;
  const auto take_next = [&] {
    if constexpr (Function::arity == 1) {
      function.value(V::load(a.data)).store(out);
      a.data += V::lanes;
    } else {
      function.value(V::load(a.data), V::load(b.data)).store(out);
      a.data += a.step;
      b.data += b.step;
    }
    out += V::lanes;
  };
  // The loop itself would take as long as the cheapest functions do.
  if constexpr (Function::cost == 1) {
    for (; vectors >= 4; vectors -= 4) {
      REEL_UNROLL
      for (int i = 0; i < 4; ++i) take_next();
    }
  }
  for (; vectors > 0; --vectors) take_next();
}

template <class Function, class T>
void map_vectors(const Map<Function, T>& job) {
  using V = Vec<T>;
  const int64_t vectors = job.count / V::lanes;
  const int64_t tail = job.count % V::lanes;
  T* const out = static_cast<T*>(job.out);
  T spare[2][V::lanes];
  Stream<T> in[2]{};
  for (int i = 0; i < Function::arity; ++i) {
    in[i].data = static_cast<const T*>(job.in[i]);
    if (!job.takes_singles || (job.singles >> i & 1) == 0) continue;
    V(*in[i].data).store(spare[i]);
    in[i] = {spare[i], 0};
  }
  constexpr int last = Function::arity - 1;
  if (vectors > 0) map_whole_vectors(*job.function, out, in[0], in[last], vectors);
  if (tail == 0) return;
  for (int i = 0; i < Function::arity; ++i)
    V::load(in[i].data + vectors * in[i].step, tail).store(spare[i]);
  map_whole_vectors<Function, T>(*job.function, spare[0], {spare[0]}, {spare[last]}, 1);
  V::load(spare[0]).store(out + vectors * V::lanes, tail);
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
  if constexpr (std::is_base_of_v<Predicate, Function> || std::is_integral_v<T>) {
    using Out = std::conditional_t<std::is_base_of_v<Predicate, Function>, bool, T>;
    map_elements<Function>(static_cast<Out*>(out), static_cast<const T*>(in[0]),
                           static_cast<const T*>(in[Function::arity - 1]), count);
  } else {
    map_vectors(*this);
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
