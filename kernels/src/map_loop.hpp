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

template <class Function, class... Listed>
inline constexpr bool is_one_of = (std::is_same_v<Function, Listed> || ...);

/// How many vectors take turns in a long formula without branches. Each operation waits for the
/// last, and processors that stop at AVX2 do not look far enough ahead to find the next vector's.
template <class Function>
inline constexpr int abreast =
    target == Isa::avx2 &&
            is_one_of<Function, Exp, Tanh, Sigmoid, Silu, Gelu, GradientOf<Silu>, GradientOf<Gelu>>
        ? 4
        : 1;

/// The whole steps among `count` elements, and for the cheapest functions the rest too. It holds
/// the only copy of a longer function's code.
template <class Function, class T>
[[gnu::noinline, gnu::flatten]] void map_streams(const Function function, T* out, Stream<T> a,
                                                 Stream<T> b, int64_t count) {
  using V = Vec<T>;
  constexpr int vectors = abreast<Function>;
  const auto take_next = [&](int64_t n) {
    V results[vectors];
    REEL_UNROLL
    for (V& result : results) {
      if constexpr (Function::arity == 1) {
        result = function.value(V::load(a.data, n));
        a.data += V::lanes;
      } else {
        result = function.value(V::load(a.data, n), V::load(b.data, n));
        a.data += a.step;
        b.data += b.step;
      }
    }
    REEL_UNROLL
    for (const V& result : results) {
      result.store(out, n);
      out += V::lanes;
    }
  };
  // The loop itself would take as long as the cheapest functions do.
  if constexpr (Function::cost == 1) {
    for (; count >= 4 * V::lanes; count -= 4 * V::lanes) {
      REEL_UNROLL
      for (int i = 0; i < 4; ++i) take_next(V::lanes);
    }
  }
  for (; count >= vectors * V::lanes; count -= vectors * V::lanes) take_next(V::lanes);
  if (Function::cost == 1 && count > 0) take_next(count);
}

template <class Function, class T>
[[gnu::always_inline]] inline void map_vectors(const Map<Function, T>& job, T* out,
                                               const T* const* rows) {
  using V = Vec<T>;
  constexpr int step = abreast<Function> * V::lanes;
  T spare[2][step];
  Stream<T> in[2]{};
  for (int i = 0; i < Function::arity; ++i) {
    in[i].data = rows[i];
    if (!job.takes_singles || (job.singles >> i & 1) == 0) continue;
    V(*in[i].data).store(spare[i]);
    in[i] = {spare[i], 0};
  }
  constexpr int last = Function::arity - 1;
  map_streams(*job.function, out, in[0], in[last], job.count);
  const int64_t tail = job.count % step;
  if (Function::cost == 1 || tail == 0) return;
  const int64_t done = job.count - tail;
  for (int i = 0; i < Function::arity; ++i) {
    for (int j = 0; j < abreast<Function>; ++j) {
      V::load(in[i].data + (done / V::lanes + j) * in[i].step, share_of_vector<T>(tail, j))
          .store(spare[i] + j * V::lanes);
    }
  }
  map_streams<Function, T>(*job.function, spare[0], {spare[0]}, {spare[last]}, step);
  for_each_vector<T>(tail,
                     [&](int64_t i, int64_t n) { V::load(spare[0] + i).store(out + done + i, n); });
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
  constexpr bool is_predicate = std::is_base_of_v<Predicate, Function>;
  using Out = std::conditional_t<is_predicate, bool, T>;
  const T* row[] = {static_cast<const T*>(in[0]), static_cast<const T*>(in[Function::arity - 1])};
  Out* to = static_cast<Out*>(out);
  for (int64_t left = rows;; to += count) {
    if constexpr (is_predicate || std::is_integral_v<T>) {
      map_elements<Function>(to, row[0], row[1], count);
    } else {
      map_vectors(*this, to, row);
    }
    if (--left == 0) return;
    for (int i = 0; i < Function::arity; ++i)
      row[i] = reinterpret_cast<const T*>(reinterpret_cast<const char*>(row[i]) + bytes_apart[i]);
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
