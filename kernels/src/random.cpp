#include <limits>
#include <reel/internal/philox.hpp>
#include <reel/kernels/random.hpp>

#include "math.hpp"

namespace reel::kernels {

namespace {

constexpr int blocks_per_run = 64;
constexpr int words_per_run = 4 * blocks_per_run;

/// One 32-bit word in the low half of each lane, where the widening multiply reads it.
using Words [[gnu::vector_size(sizeof(Vec<double>))]] = uint64_t;
using PackedWords [[gnu::vector_size(sizeof(Words) / 2)]] = uint32_t;

[[gnu::always_inline]] inline Words wide_product(Words words, uint32_t factor) {
  const Words factors = Words{} + factor;
#if defined(__AVX512F__)
  return Words(_mm512_mul_epu32(__m512i(words), __m512i(factors)));
#elif defined(__AVX2__)
  return Words(_mm256_mul_epu32(__m256i(words), __m256i(factors)));
#elif defined(__x86_64__) && !XSIMD_WITH_EMULATED
  return Words(_mm_mul_epu32(__m128i(words), __m128i(factors)));
#else
  return (words & 0xFFFFFFFF) * factors;
#endif
}

/// `philox` of stream 0, for one block in each lane; compilers vectorise the plain one poorly. The
/// blocks' first words come first, then their second, so that no shuffle is needed.
[[gnu::noinline]] void fill_run(uint32_t* words, uint64_t seed, int64_t run) {
  constexpr int lanes = Vec<double>::lanes;
  constexpr int chains = 2;
  Words index;
  for (int lane = 0; lane < lanes; ++lane) index[lane] = run * blocks_per_run + lane;
  for (int block = 0; block < blocks_per_run; block += chains * lanes, index += chains * lanes) {
    Words states[chains][4] = {{index, index >> 32}, {index + lanes, index >> 32}};
    REEL_UNROLL
    for (uint32_t round = 0; round < philox_rounds; ++round) {
      const uint32_t low_key = static_cast<uint32_t>(seed) + round * philox_key_steps[0];
      const uint32_t high_key = static_cast<uint32_t>(seed >> 32) + round * philox_key_steps[1];
      REEL_UNROLL
      for (Words* state : states) {
        const Words from_first = wide_product(state[0], philox_multipliers[0]);
        const Words from_third = wide_product(state[2], philox_multipliers[1]);
        state[0] = (from_third >> 32) ^ state[1] ^ low_key;
        state[1] = from_third;
        state[2] = (from_first >> 32) ^ state[3] ^ high_key;
        state[3] = from_first;
      }
    }
    REEL_UNROLL
    for (int i = 0; i < 4 * chains; ++i) {
      const auto packed = __builtin_convertvector(states[i / 4][i % 4], PackedWords);
      __builtin_memcpy(words + i % 4 * blocks_per_run + block + i / 4 * lanes, &packed,
                       sizeof(packed));
    }
  }
}

/// Calls `body(bits, start, length)` on all threads, with a random Word for each of `count` items.
template <class Word, class Body>
void for_each_random_run(int64_t count, uint64_t seed, const Body& body) {
  constexpr int64_t length = words_per_run * sizeof(uint32_t) / sizeof(Word);
  parallel_for(divide_up(count, length), grain_for(4 * words_per_run),
               [&](int64_t begin, int64_t end) {
                 alignas(64) Word bits[length];
                 for (int64_t run = begin; run < end; ++run) {
                   fill_run(reinterpret_cast<uint32_t*>(bits), seed, run);
                   body(bits, run * length, lesser(length, count - run * length));
                 }
               });
}

/// The numbers in [0, 1) that a vector of random bits stands for.
template <class T>
[[gnu::always_inline]] inline Vec<T> unit_from(const T* bits) {
  using V = Vec<T>;
  constexpr auto fraction = (typename V::Integer{1} << (std::numeric_limits<T>::digits - 1)) - 1;
  return V::from_bits((V::load(bits).bits() & fraction) | V(1).bits()) - 1;
}

}  // namespace

template <Isa>
void RandomBits::run() const {
  for_each_random_run<uint64_t>(count, seed, [&](const uint64_t* bits, int64_t start, int64_t n) {
    __builtin_memcpy(out + start, bits, n * sizeof(uint64_t));
  });
}

template <class T>
template <Isa>
void RandomIntegers<T>::run() const {
  // With 128 bits each, no integer is measurably favoured even in the widest range.
  for_each_random_run<uint64_t>(
      2 * count, seed, [this](const uint64_t* bits, int64_t start, int64_t length) {
        const RandomIntegers job = *this;  // which no store can change
        for (int64_t i = 0; i < length; i += 2)
          job.out[(start + i) / 2] =
              static_cast<T>(job.lowest + fraction_of(job.range, bits[i], bits[i + 1]));
      });
}

template <class T>
template <Isa>
void RandomUniform<T>::run() const {
  for_each_random_run<T>(count, seed, [job = *this](const T* bits, int64_t start, int64_t length) {
    for_each_vector<T>(length, [&](int64_t i, int64_t n) {
      const Vec<T> value = fma(unit_from(bits + i), job.width, job.low);
      smaller_or_second(value, job.ceiling).store(job.out + start + i, n);
    });
  });
}

template <class T>
template <Isa>
void RandomNormal<T>::run() const {
  // An element and the one `half` after it share a radius and an angle, whatever a vector's width.
  constexpr int64_t half = 16;
  for_each_random_run<T>(count, seed, [&](T* bits, int64_t start, int64_t length) {
    for (T* pair = bits; pair < bits + length; pair += 2 * half) {
      for (int64_t i = 0; i < half; i += Vec<T>::lanes) {
        const Vec<T> radius = sqrt(-2 * log(1 - unit_from(pair + i)));
        const Vec<T> angle = (unit_from(pair + half + i) - 0.5) * (2 * std::numbers::pi);
        (radius * cos(angle)).store(pair + i);
        (radius * sin(angle)).store(pair + half + i);
      }
    }
    __builtin_memcpy(out + start, bits, length * sizeof(T));
  });
}

template <class T>
template <Isa>
void RandomDrop<T>::run() const {
  for_each_random_run<uint32_t>(
      count, seed, [this](const uint32_t* bits, int64_t start, int64_t length) {
        const auto threshold = static_cast<uint32_t>(rate * 0x1p32);
        const Vec<T> factor = 1 / (1 - rate);
        alignas(64) T flags[words_per_run];
        for (int i = 0; i < words_per_run; ++i) flags[i] = bits[i] < threshold ? 0 : 1;
        for_each_vector<T>(length, [&, from = in + start, to = out + start](int64_t i, int64_t n) {
          where(Vec<T>::load(flags + i) > 0, Vec<T>::load(from + i, n) * factor, 0)
              .store(to + i, n);
        });
      });
}

REEL_INSTANTIATE(RandomBits)
REEL_INSTANTIATE(RandomIntegers<uint8_t>)
REEL_INSTANTIATE(RandomIntegers<int32_t>)
REEL_INSTANTIATE(RandomIntegers<int64_t>)
REEL_INSTANTIATE_FLOATS(RandomUniform)
REEL_INSTANTIATE_FLOATS(RandomNormal)
REEL_INSTANTIATE_FLOATS(RandomDrop)

}  // namespace reel::kernels
