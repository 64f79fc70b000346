// libFuzzer's entry points, for tools/fuzz.sh. Beside libFuzzer's own options there are
//   --target=NAME    the parser to run; without it, the names are listed;
//   --seeds=FOLDER   where to write its seeds first.
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <span>

#include "target.hpp"

namespace {

reel::fuzz::Target chosen;

std::string_view option(std::span<char*> arguments, std::string_view prefix) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(prefix)) return argument.substr(prefix.size());
  }
  return {};
}

std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::span<char*> arguments(*argv, *argc);
  const std::string_view name = option(arguments, "--target=");
  for (const reel::fuzz::Target& target : reel::fuzz::targets()) {
    if (name.empty()) fmt::print("{}\n", target.name);
    if (name == target.name) chosen = target;
  }
  if (name.empty()) std::exit(0);
  if (chosen.name != name) {
    fmt::print(stderr, "there is no target \"{}\"\n", name);
    std::exit(2);
  }
  if (const std::string_view folder = option(arguments, "--seeds="); !folder.empty()) {
    int number = 0;
    for (const std::string& seed : chosen.seeds()) {
      std::ofstream(fmt::format("{}/seed-{}", folder, number++), std::ios::binary) << seed;
    }
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  reel::fuzz::Random random(seed);
  if (chosen.mutate != nullptr && random() % 4 != 0) {
    const std::string changed = chosen.mutate(as_text(data, size), random);
    if (!changed.empty() && changed.size() <= room) {
      return changed.copy(reinterpret_cast<char*>(data), room);
    }
  }
  return LLVMFuzzerMutate(data, size, room);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen.accepts(as_text(data, size));
  return 0;
}
