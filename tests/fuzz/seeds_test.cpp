// The fuzz targets without libFuzzer, so that every build keeps them working.
#include "support/testing.hpp"
#include "target.hpp"

namespace reel::fuzz {

namespace {

std::string damaged(const Target& target, std::string input, Random& random) {
  if (target.mutate != nullptr && random() % 4 != 0) return target.mutate(input, random);
  const size_t place = random() % input.size();
  if (random() % 4 == 0) return input.substr(0, place);
  input[place] = static_cast<char>(random());
  return input;
}

}  // namespace

TEST_CASE("each parser takes its seeds, and takes or refuses damaged ones") {
  for (const Target& target : targets()) {
    INFO(std::string(target.name));
    const Seeds seeds = target.seeds();
    REQUIRE(!seeds.empty());
    for (const std::string& seed : seeds) {
      CAPTURE(seed);
      CHECK(target.accepts(seed));
    }
    Random random(1);
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
      const std::string input = damaged(target, seeds[random() % seeds.size()], random);
      CAPTURE(input);
      CHECK_NOTHROW(refused += target.accepts(input) ? 0 : 1);
    }
    CHECK(refused > 0);
  }
}

}  // namespace reel::fuzz
