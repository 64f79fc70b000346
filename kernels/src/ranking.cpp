#include <reel/kernels/ranking.hpp>

#include "rows.hpp"

namespace reel::kernels {

namespace {

/// Bit i is set if lane i of `mask` is.
template <class T>
[[gnu::always_inline]] inline uint32_t lane_bits(typename Vec<T>::Mask mask) {
  static constexpr T powers[16] = {0x1,   0x2,   0x4,   0x8,   0x10,   0x20,   0x40,   0x80,
                                   0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000};
  return static_cast<uint32_t>(sum_of_lanes(where(mask, Vec<T>::load(powers), Vec<T>(0))));
}

}  // namespace

template <class Key>
template <Isa>
void OrderByCounting<Key>::run() const {
  using Keys = typename Vec<std::conditional_t<sizeof(Key) == 4, float, double>>::Bits;
  constexpr int lanes = sizeof(Keys) / sizeof(Key);
  const OrderByCounting job = *this;
  Keys lane_index;
  for (int lane = 0; lane < lanes; ++lane) lane_index[lane] = lane;
  for (int64_t first = 0; first < job.length; first += lanes) {
    const int64_t count = lesser(lanes, job.length - first);
    Keys own{};
    __builtin_memcpy(&own, job.keys + first, count * sizeof(Key));
    // A comparison gives -1 where it holds. Four tallies take turns, so that none is waited for.
    Keys tallies[4] = {};
    const auto tally = [&](int64_t i, int64_t end, const auto& goes_before) {
      for (; i + 4 <= end; i += 4) {
        REEL_UNROLL
        for (int turn = 0; turn < 4; ++turn) tallies[turn] -= goes_before(i + turn);
      }
      for (; i < end; ++i) tallies[0] -= goes_before(i);
    };
    tally(0, first, [&](int64_t i) { return job.keys[i] <= own; });
    tally(first, job.length, [&](int64_t i) { return job.keys[i] < own; });
    tally(0, count, [&](int64_t i) {
      return (job.keys[first + i] == own) & (static_cast<Key>(i) < lane_index);
    });
    const Keys rank = tallies[0] + tallies[1] + tallies[2] + tallies[3];
    for (int64_t lane = 0; lane < count; ++lane) job.positions[rank[lane]] = first + lane;
  }
}

template <class T>
template <Isa>
void FindContenders<T>::run() const {
  using V = Vec<T>;
  const FindContenders job = *this;
  // Each of `wanted` blocks has a value that reaches the bound, so no smaller one is needed.
  const int64_t block = job.length / job.wanted;
  V bound = infinity<T>;
  for (int64_t i = 0; i < job.wanted; ++i) {
    bound = smaller_or_second(bound, V(largest_of(job.values + i * block, block)));
  }
  int64_t found = 0;
  for_each_vector<T>(job.length, [&](int64_t i, int64_t n) {
    const V x = V::load(job.values + i, n);
    const auto contends = (x >= bound) | isnan(x);
    if (!xsimd::any(contends)) return;
    for (uint32_t bits = lane_bits<T>(contends & V::first(n)); bits != 0; bits &= bits - 1) {
      job.positions[found++] = i + __builtin_ctz(bits);
    }
  });
  *job.count = found;
}

REEL_INSTANTIATE(OrderByCounting<int32_t>)
REEL_INSTANTIATE(OrderByCounting<int64_t>)
REEL_INSTANTIATE_FLOATS(FindContenders)

}  // namespace reel::kernels
