#include <optional>
#include <random>
#include <reel/core/generator.hpp>
#include <reel/internal/philox.hpp>

namespace reel::random {

namespace {
constinit thread_local std::optional<Generator> thread_generator;
}  // namespace

uint64_t Generator::bits() {
  const RandomWords block = philox(seed, counter++, 0);
  return uint64_t{block.word[1]} << 32 | block.word[0];
}

Generator& default_generator() {
  if (!thread_generator) {
    std::random_device entropy;
    seed(std::uniform_int_distribution<uint64_t>()(entropy));
  }
  return *thread_generator;
}

void seed(uint64_t seed) { thread_generator = Generator{seed, 0}; }

}  // namespace reel::random
