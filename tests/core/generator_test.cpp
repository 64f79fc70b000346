#include <reel/internal/philox.hpp>
#include <thread>

#include "support/testing.hpp"

using namespace reel;

TEST_CASE("Philox gives its authors' known answers") {
  const auto words = [](const RandomWords& block) {
    return std::vector<uint32_t>(block.word, block.word + 4);
  };
  CHECK(words(philox(0, 0, 0)) ==
        std::vector<uint32_t>{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8});
  CHECK(words(philox(UINT64_MAX, UINT64_MAX, UINT64_MAX)) ==
        std::vector<uint32_t>{0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD});
}

TEST_CASE("a seed repeats a thread's draws, whatever other threads draw") {
  random::seed(7);
  const uint64_t first = random::default_generator().bits();
  random::seed(7);
  std::thread([] { random::default_generator().bits(); }).join();
  CHECK(random::default_generator().bits() == first);
  CHECK(random::default_generator().bits() != first);
}
