#pragma once

#include <cstdint>

namespace reel {

struct RandomWords {
  uint32_t word[4];
};

/// Philox-4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): block `index` of the random bits of one
/// stream. Always inlined, so that kernels can vectorise it across indices.
[[gnu::always_inline]] inline RandomWords philox(uint64_t seed, uint64_t stream, uint64_t index) {
  auto a = static_cast<uint32_t>(index);
  auto b = static_cast<uint32_t>(index >> 32);
  auto c = static_cast<uint32_t>(stream);
  auto d = static_cast<uint32_t>(stream >> 32);
  auto low_key = static_cast<uint32_t>(seed);
  auto high_key = static_cast<uint32_t>(seed >> 32);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const uint64_t from_a = uint64_t{0xD2511F53} * a;
    const uint64_t from_c = uint64_t{0xCD9E8D57} * c;
    a = static_cast<uint32_t>(from_c >> 32) ^ b ^ low_key;
    b = static_cast<uint32_t>(from_c);
    c = static_cast<uint32_t>(from_a >> 32) ^ d ^ high_key;
    d = static_cast<uint32_t>(from_a);
    low_key += 0x9E3779B9;
    high_key += 0xBB67AE85;
  }
  return {{a, b, c, d}};
}

}  // namespace reel
