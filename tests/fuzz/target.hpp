// The parsers under test, for libFuzzer and for the quick run over their seeds.
#pragma once

#include <array>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace reel::fuzz {

using Seeds = std::vector<std::string>;
using Random = std::minstd_rand;

struct Target {
  std::string_view name;
  /// Valid inputs, from reel's own writers where it has them.
  Seeds (*seeds)();
  /// Whether the parser takes `input`. A refusal of the documented kind is no finding; whatever
  /// this throws is one.
  bool (*accepts)(std::string_view input);
  /// For a format in which most changes of bytes only break the syntax: a change that keeps it.
  std::string (*mutate)(std::string_view input, Random& random) = nullptr;
};

Target idx_target();
Target npy_target();
Target safetensors_target();
Target csv_target();
Target events_target();
Target config_target();
Target einsum_target();

inline std::array<Target, 7> targets() {
  return {idx_target(),    npy_target(),    safetensors_target(), csv_target(),
          events_target(), config_target(), einsum_target()};
}

/// Makes a finding of a promise that the parser broke.
inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("it should hold that ") + promise);
}

/// Whether `body` ends without throwing a Refusal.
template <class Refusal, class Body>
bool succeeds(const Body& body) {
  try {
    body();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace reel::fuzz
