#pragma once

#include <cstdint>

namespace reel {

inline constexpr uint32_t philox_rounds = 10;
inline constexpr uint32_t philox_multipliers[] = {0xD2511F53, 0xCD9E8D57};
/// What each round adds to the low and high words of the key.
inline constexpr uint32_t philox_key_steps[] = {0x9E3779B9, 0xBB67AE85};

struct RandomWords {
  uint32_t word[4];
};

/// Philox-4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): block `index` of the random bits of one
/// stream.
inline RandomWords philox(uint64_t seed, uint64_t stream, uint64_t index) {
  auto a = static_cast<uint32_t>(index);
  auto b = static_cast<uint32_t>(index >> 32);
  auto c = static_cast<uint32_t>(stream);
  auto d = static_cast<uint32_t>(stream >> 32);
  auto low_key = static_cast<uint32_t>(seed);
  auto high_key = static_cast<uint32_t>(seed >> 32);
  for (uint32_t round = 0; round < philox_rounds; ++round) {
    const uint64_t from_a = uint64_t{philox_multipliers[0]} * a;
    const uint64_t from_c = uint64_t{philox_multipliers[1]} * c;
    a = static_cast<uint32_t>(from_c >> 32) ^ b ^ low_key;
    b = static_cast<uint32_t>(from_c);
    c = static_cast<uint32_t>(from_a >> 32) ^ d ^ high_key;
    d = static_cast<uint32_t>(from_a);
    low_key += philox_key_steps[0];
    high_key += philox_key_steps[1];
  }
  return {{a, b, c, d}};
}

}  // namespace reel
