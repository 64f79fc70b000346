#pragma once

#include <utility>

#include "target.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// The widest vector of floats or doubles: an xsimd batch with the ops' names for its functions,
/// so that one formula serves vectors and tensors, and with the partial loads and stores that
/// xsimd lacks. Any number converts to a vector of copies of it.
template <class T>
struct Vec {
  using Batch = xsimd::batch<T, Arch>;
  using Mask = xsimd::batch_bool<T, Arch>;
  static constexpr int lanes = Batch::size;
  /// The same register as the compiler's own vector types, for shuffles and bit patterns.
  using Integer = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  using Native [[gnu::vector_size(sizeof(Batch))]] = T;
  using Bits [[gnu::vector_size(sizeof(Batch))]] = Integer;

  Batch batch;

  Vec() = default;
  [[gnu::always_inline]] Vec(const Batch& value) : batch(value) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  [[gnu::always_inline]] Vec(Number value) : batch(static_cast<T>(value)) {}

  [[gnu::always_inline]] Native native() const {
    return __builtin_bit_cast(Native, typename Batch::register_type(batch));
  }
  [[gnu::always_inline]] Bits bits() const { return Bits(native()); }
  [[gnu::always_inline]] static Vec from(Native value) {
    return Batch(__builtin_bit_cast(typename Batch::register_type, value));
  }
  [[gnu::always_inline]] static Vec from_bits(Bits value) { return from(Native(value)); }

  [[gnu::always_inline]] static Vec load(const T* from) { return Batch::load_unaligned(from); }
  [[gnu::always_inline]] void store(T* to) const { batch.store_unaligned(to); }

  /// Loads the first `count` lanes, from 0 to `lanes`, and touches no other memory. The rest are 0.
  [[gnu::always_inline]] static Vec load(const T* from, int64_t count) {
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4) return Batch(_mm512_maskz_loadu_ps(first_bits(count), from));
    if constexpr (sizeof(T) == 8) return Batch(_mm512_maskz_loadu_pd(first_bits(count), from));
#elif defined(__AVX2__)
    if (count == lanes) return load(from);
    if constexpr (sizeof(T) == 4) return Batch(_mm256_maskload_ps(from, first_bits(count)));
    if constexpr (sizeof(T) == 8) return Batch(_mm256_maskload_pd(from, first_bits(count)));
#else
    if (count == lanes) return load(from);
    Native part{};
    REEL_UNROLL
    for (int lane = 0; lane < lanes - 1; ++lane) {
      if (lane < count) part[lane] = from[lane];
    }
    return Vec::from(part);
#endif
  }
  /// The same, with `rest` in the other lanes.
  [[gnu::always_inline]] static Vec load(const T* from, int64_t count, Vec rest) {
    return where(first(count), load(from, count), rest);
  }

  /// Stores the first `count` lanes, from 0 to `lanes`.
  [[gnu::always_inline]] void store(T* to, int64_t count) const {
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4) _mm512_mask_storeu_ps(to, first_bits(count), batch);
    if constexpr (sizeof(T) == 8) _mm512_mask_storeu_pd(to, first_bits(count), batch);
#else
    // AVX2's masked store is slower than this on AMD processors.
    if (count == lanes) return store(to);
    const Native all = native();
    const char* from = reinterpret_cast<const char*>(&all);
    REEL_UNROLL
    for (int piece = lanes / 2; piece > 0; piece /= 2) {
      if ((count & piece) == 0) continue;
      __builtin_memcpy(to, from, piece * sizeof(T));
      to += piece;
      from += piece * sizeof(T);
    }
#endif
  }

  /// 0, 1, 2, …
  [[gnu::always_inline]] static Vec lane_indices() {
    static constexpr T indices[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(indices);
  }
  /// True in the first `count` lanes.
  [[gnu::always_inline]] static Mask first(int64_t count) { return lane_indices() < Vec(count); }

  // clang-format off
  [[gnu::always_inline]] friend Vec operator-(Vec a) { return -a.batch; }
  [[gnu::always_inline]] friend Vec operator+(Vec a, Vec b) { return a.batch + b.batch; }
  [[gnu::always_inline]] friend Vec operator-(Vec a, Vec b) { return a.batch - b.batch; }
  [[gnu::always_inline]] friend Vec operator*(Vec a, Vec b) { return a.batch * b.batch; }
  // On NEON, xsimd 8 only estimates a float's quotient and root.
  [[gnu::always_inline]] friend Vec operator/(Vec a, Vec b) { return from(a.native() / b.native()); }
  [[gnu::always_inline]] Vec& operator+=(Vec other) { return *this = *this + other; }
  [[gnu::always_inline]] Vec& operator-=(Vec other) { return *this = *this - other; }
  [[gnu::always_inline]] Vec& operator*=(Vec other) { return *this = *this * other; }
  [[gnu::always_inline]] friend Mask operator==(Vec a, Vec b) { return a.batch == b.batch; }
  [[gnu::always_inline]] friend Mask operator<(Vec a, Vec b) { return a.batch < b.batch; }
  [[gnu::always_inline]] friend Mask operator<=(Vec a, Vec b) { return a.batch <= b.batch; }
  [[gnu::always_inline]] friend Mask operator>(Vec a, Vec b) { return b < a; }
  [[gnu::always_inline]] friend Mask operator>=(Vec a, Vec b) { return b <= a; }
  [[gnu::always_inline]] friend Mask isnan(Vec a) { return xsimd::isnan(a.batch); }
  [[gnu::always_inline]] friend Vec where(Mask mask, Vec a, Vec b) { return xsimd::select(mask, a.batch, b.batch); }
  /// a * b + c, in one rounding where the instruction set can.
  [[gnu::always_inline]] friend Vec fma(Vec a, Vec b, Vec c) { return a.multiply_add(b, c); }
  [[gnu::always_inline]] friend Vec abs(Vec a) { return xsimd::abs(a.batch); }
  [[gnu::always_inline]] friend Vec sqrt(Vec a) { return a.root(); }
  [[gnu::always_inline]] friend Vec copysign(Vec magnitude, Vec sign) { return xsimd::copysign(magnitude.batch, sign.batch); }
  /// In one instruction; b if either is NaN.
  [[gnu::always_inline]] friend Vec larger_or_second(Vec a, Vec b) { return a.choose_larger(b); }
  [[gnu::always_inline]] friend Vec smaller_or_second(Vec a, Vec b) { return a.choose_smaller(b); }
  /// NaN if either is.
  [[gnu::always_inline]] friend Vec maximum(Vec a, Vec b) { return where(isnan(a), a, larger_or_second(a, b)); }
  [[gnu::always_inline]] friend Vec minimum(Vec a, Vec b) { return where(isnan(a), a, smaller_or_second(a, b)); }
  // clang-format on

 private:
#if defined(__AVX512F__)
  [[gnu::always_inline]] static unsigned first_bits(int64_t count) { return (1U << count) - 1; }
#elif defined(__AVX2__)
  [[gnu::always_inline]] static __m256i first_bits(int64_t count) {
    return __m256i(lane_indices().native() < static_cast<T>(count));
  }
#endif

  [[gnu::always_inline]] Vec root() const {
#if defined(__aarch64__)
    if constexpr (sizeof(T) == 4) return Batch(vsqrtq_f32(batch));
#endif
    return xsimd::sqrt(batch);
  }

  [[gnu::always_inline]] Vec multiply_add(Vec factor, Vec term) const {
#if defined(__AVX512F__)
    // Here xsimd 8's fma is a product and a sum, which the compiler is free not to fuse.
    if constexpr (sizeof(T) == 4) return Batch(_mm512_fmadd_ps(batch, factor.batch, term.batch));
    if constexpr (sizeof(T) == 8) return Batch(_mm512_fmadd_pd(batch, factor.batch, term.batch));
#else
    return xsimd::fma(batch, factor.batch, term.batch);
#endif
  }

  // x86's max and min do just this, but xsimd's versions differ in which way they pass the two.
#if defined(__AVX512F__)
#define REEL_X86_INTRINSIC(name, type) _mm512_##name##_##type
#elif defined(__AVX2__)
#define REEL_X86_INTRINSIC(name, type) _mm256_##name##_##type
#elif defined(__x86_64__) && !XSIMD_WITH_EMULATED
#define REEL_X86_INTRINSIC(name, type) _mm_##name##_##type
#endif
  [[gnu::always_inline]] Vec choose_larger(Vec other) const {
#ifdef REEL_X86_INTRINSIC
    if constexpr (sizeof(T) == 4) return Batch(REEL_X86_INTRINSIC(max, ps)(batch, other.batch));
    if constexpr (sizeof(T) == 8) return Batch(REEL_X86_INTRINSIC(max, pd)(batch, other.batch));
#endif
    return where(*this > other, *this, other);
  }
  [[gnu::always_inline]] Vec choose_smaller(Vec other) const {
#ifdef REEL_X86_INTRINSIC
    if constexpr (sizeof(T) == 4) return Batch(REEL_X86_INTRINSIC(min, ps)(batch, other.batch));
    if constexpr (sizeof(T) == 8) return Batch(REEL_X86_INTRINSIC(min, pd)(batch, other.batch));
#endif
    return where(*this < other, *this, other);
  }
};

/// Calls `body(offset, count)` for each vector of [0, length). `count` is a constant for all but a
/// partial last one, so `load(p + offset, count)` costs nothing extra.
template <class T, class Body>
[[gnu::flatten]] inline void for_each_vector(int64_t length, const Body& body) {
  constexpr int lanes = Vec<T>::lanes;
  int64_t offset = 0;
  for (; offset + lanes <= length; offset += lanes) body(offset, int64_t{lanes});
  if (offset < length) body(offset, length - offset);
}

/// How many of `size` contiguous elements lie in vector `index` of them.
template <class T>
[[gnu::always_inline]] inline int64_t share_of_vector(int64_t size, int index) {
  return greater_of(lesser(size - index * Vec<T>::lanes, Vec<T>::lanes), 0);
}

/// Calls `body(i, address)` for `count` evenly spaced addresses. Each is hidden from the compiler,
/// which would otherwise work them all out in advance, and run out of registers to hold them.
template <int count, class Element, class Body>
[[gnu::always_inline]] inline void for_each_address(Element* at, int64_t step, const Body& body) {
  REEL_UNROLL
  for (int i = 0; i < count; ++i, at += step) {
    asm volatile("" : "+r"(at));
    body(i, at);
  }
}

/// Swaps the lanes of `a` whose index has bit `step` with those of `b` whose index has not.
template <int step, class T, int... lane>
[[gnu::always_inline]] inline void exchange_lanes(Vec<T>& a, Vec<T>& b,
                                                  std::integer_sequence<int, lane...>) {
  constexpr int lanes = Vec<T>::lanes;
  const auto x = a.native();
  const auto y = b.native();
  a = Vec<T>::from(
      __builtin_shufflevector(x, y, ((lane & step) != 0 ? lanes + lane - step : lane)...));
  b = Vec<T>::from(
      __builtin_shufflevector(x, y, ((lane & step) != 0 ? lanes + lane : lane + step)...));
}

/// Transposes a square of `lanes` vectors, of which only the first `given` count. The compiler
/// drops the work for results that are not used.
template <class T, int given = Vec<T>::lanes, int done = 1>
[[gnu::always_inline]] inline void transpose(Vec<T>* rows) {
  constexpr int lanes = Vec<T>::lanes;
  // The rounds may come in any order. These orders keep the fewest vectors in play.
  constexpr int step = given < lanes ? done : lanes / 2 / done;
  REEL_UNROLL
  for (int row = 0; row < (given > 2 * done ? given : 2 * done); ++row) {
    if ((row & step) != 0) continue;
    if (done >= given) rows[row + step] = rows[row];
    exchange_lanes<step>(rows[row], rows[row + step], std::make_integer_sequence<int, lanes>());
  }
  if constexpr (2 * done < lanes) transpose<T, given, 2 * done>(rows);
}

/// The most rows or columns that count as few: transposing them takes much less work.
template <class T>
inline constexpr int few_lanes = Vec<T>::lanes >= 8 ? 4 : Vec<T>::lanes;

/// Lane i combines the lanes of `rows[i]`, which are spoilt, in the order in which `fold` would.
template <class T, class Combine, int step = Vec<T>::lanes / 2>
[[gnu::always_inline]] inline Vec<T> fold_each(Vec<T>* rows, const Combine& combine) {
  REEL_UNROLL
  for (int row = 0; row < step; ++row) {
    exchange_lanes<step>(rows[row], rows[row + step],
                         std::make_integer_sequence<int, Vec<T>::lanes>());
    rows[row] = combine(rows[row], rows[row + step]);
  }
  if constexpr (step > 1) return fold_each<T, Combine, step / 2>(rows, combine);
  return rows[0];
}

template <int step, class T, int... lane>
[[gnu::always_inline]] inline Vec<T> swap_neighbours(Vec<T> x,
                                                     std::integer_sequence<int, lane...>) {
  return Vec<T>::from(__builtin_shufflevector(x.native(), x.native(), (lane ^ step)...));
}

/// Combines all lanes, and leaves the result in each.
template <class T, class Combine, int step = Vec<T>::lanes / 2>
[[gnu::always_inline]] inline Vec<T> fold(Vec<T> x, const Combine& combine) {
  x = combine(x, swap_neighbours<step>(x, std::make_integer_sequence<int, Vec<T>::lanes>()));
  if constexpr (step > 1) x = fold<T, Combine, step / 2>(x, combine);
  return x;
}

template <class T>
[[gnu::always_inline]] inline T sum_of_lanes(Vec<T> x) {
  return fold(x, [](Vec<T> a, Vec<T> b) { return a + b; }).native()[0];
}
/// May pass over NaN.
template <class T>
[[gnu::always_inline]] inline T largest_lane(Vec<T> x) {
  return fold(x, [](Vec<T> a, Vec<T> b) { return larger_or_second(a, b); }).native()[0];
}

}  // namespace reel::kernels::inline REEL_TARGET
