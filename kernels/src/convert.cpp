// Conversion between dtypes.
#include <concepts>
#include <reel/internal/element.hpp>
#include <reel/kernels/map.hpp>

#include "vec.hpp"

namespace reel::kernels {

namespace {

/// Compilers vectorise loads of bytes, but not of bool.
template <class T>
using Loaded = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

/// Compilers make slow code of some conversions, so a `convert_chunk` does this many by hand.
constexpr int chunk = 16;

template <std::floating_point T>
[[gnu::always_inline]] inline void convert_chunk(int32_t* to, const T* from) {
  using V = Vec<T>;
  using Integers [[gnu::vector_size(V::lanes * sizeof(int32_t))]] = int32_t;

  auto fits = abs(V::load(from)) < 0x1p31;
  REEL_UNROLL
  for (int i = V::lanes; i < chunk; i += V::lanes) fits = fits & (abs(V::load(from + i)) < 0x1p31);
  if (__builtin_expect(!xsimd::all(fits), 0)) {
    for (int i = 0; i < chunk; ++i) to[i] = convert<int32_t>(from[i]);
    return;
  }
  REEL_UNROLL
  for (int i = 0; i < chunk; i += V::lanes) {
    const Integers whole = __builtin_convertvector(V::load(from + i).native(), Integers);
    __builtin_memcpy(to + i, &whole, sizeof(whole));
  }
}

#if defined(__F16C__)
template <std::floating_point T>
[[gnu::always_inline]] inline void convert_chunk(Float16* to, const T* from) {
  const auto floats_at = [from](int first) {
    Vec<float>::Native floats;
    for (int i = 0; i < Vec<float>::lanes; ++i) floats[i] = static_cast<float>(from[first + i]);
    return floats;
  };
#if defined(__AVX512F__)
  const __m256i halves = _mm512_cvtps_ph(floats_at(0), _MM_FROUND_TO_NEAREST_INT);
#else
  // Converting straight into memory takes twice as long on AMD processors.
  const __m256i halves = _mm256_set_m128i(_mm256_cvtps_ph(floats_at(8), _MM_FROUND_TO_NEAREST_INT),
                                          _mm256_cvtps_ph(floats_at(0), _MM_FROUND_TO_NEAREST_INT));
#endif
  __builtin_memcpy(static_cast<void*>(to), &halves, sizeof(halves));
}

template <std::floating_point T>
[[gnu::always_inline]] inline void convert_chunk(T* to, const Float16* from) {
  REEL_UNROLL
  for (int first = 0; first < chunk; first += Vec<float>::lanes) {
#if defined(__AVX512F__)
    const auto floats = _mm512_cvtph_ps(_mm256_loadu_epi16(from + first));
#else
    const auto floats =
        _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + first)));
#endif
    for (int i = 0; i < Vec<float>::lanes; ++i) to[first + i] = floats[i];
  }
}
#endif

template <class To, class From>
[[gnu::always_inline]] inline void convert_run(To* __restrict to, const From* __restrict from,
                                               int64_t count) {
  if constexpr (requires { convert_chunk(to, from); }) {
    if (count >= chunk) {
      for (int64_t i = 0; i < count - chunk; i += chunk) convert_chunk(to + i, from + i);
      return convert_chunk(to + count - chunk, from + count - chunk);
    }
  }
  for (int64_t i = 0; i < count; ++i) to[i] = convert<To>(from[i]);
}

}  // namespace

template <Isa>
void Convert::run() const {
  with_type(in_dtype, [&]<class From>() {
    with_type(out_dtype, [&]<class To>() {
      convert_run(static_cast<To*>(out), static_cast<const Loaded<From>*>(in), count);
    });
  });
}

REEL_INSTANTIATE(Convert)

}  // namespace reel::kernels
