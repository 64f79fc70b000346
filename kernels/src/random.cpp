#include <limits>
#include <reel/internal/philox.hpp>
#include <reel/kernels/random.hpp>

#include "math.hpp"

namespace reel::kernels {

namespace {

constexpr int blocks_per_run = 64;
constexpr int words_per_run = 4 * blocks_per_run;

/// The blocks' first words come first, then their second, so that the loop needs no shuffles.
[[gnu::noinline]] void fill_run(uint32_t* __restrict words, uint64_t seed, int64_t run) {
  const uint64_t first = run * blocks_per_run;
  for (int i = 0; i < blocks_per_run; ++i) {
    const RandomWords block = philox(seed, 0, first + i);
    REEL_UNROLL
    for (int word = 0; word < 4; ++word) words[word * blocks_per_run + i] = block.word[word];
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
  const auto threshold = static_cast<uint32_t>(rate * 0x1p32);
  const auto scale = static_cast<T>(1 / (1 - rate));
  for_each_random_run<uint32_t>(count, seed, [&](const uint32_t* bits, int64_t start, int64_t n) {
    const T* from = in + start;
    T* to = out + start;
    for (int64_t i = 0; i < n; ++i) {
      const T kept = from[i] * scale;
      to[i] = bits[i] < threshold ? 0 : kept;
    }
  });
}

REEL_INSTANTIATE(RandomBits)
REEL_INSTANTIATE_FLOATS(RandomUniform)
REEL_INSTANTIATE_FLOATS(RandomNormal)
REEL_INSTANTIATE_FLOATS(RandomDrop)

}  // namespace reel::kernels
