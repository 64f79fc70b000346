// usage: run_cases FILE...   Runs recorded cases through the public interface.
#include <fmt/format.h>

#include <fstream>
#include <map>

#include "case.hpp"
#include "support/testing.hpp"

namespace {

using namespace reel;
using namespace reel::cases;

void run(const Case& test) {
  static const std::map<std::string, Run (*)(const Case&)> kinds = {
      {"op", prepare_op},
      {"loss", prepare_loss},
      {"metric", prepare_metric},
      {"optimizer", prepare_optimizer},
      {"schedule", prepare_schedule},
      {"layer", prepare_layer},
      {"compiled_loss", prepare_compiled_loss},
      {"fit", prepare_fit},
  };
  const auto kind = kinds.find(test["kind"].as_string());
  if (kind == kinds.end()) throw Mismatch("there is no such kind of case");
  const Run body = kind->second(test);
  if (test["error"] != Config(true)) return body();
  try {
    body();
  } catch (const Error&) {
    return;
  }
  throw Mismatch("expected an error, but the call succeeded");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    fmt::print(stderr, "usage: run_cases FILE...\n");
    return 2;
  }
  int passed = 0;
  int failed = 0;
  for (const char* path : std::span(argv + 1, argc - 1)) {
    std::ifstream file(path);
    int line_number = 0;
    for (std::string line; std::getline(file, line);) {
      std::string id = fmt::format("{}:{}", path, ++line_number);
      if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
      try {
        const Case test(Config::parse(line));
        id = test["id"].as_string();
        run(test);
        ++passed;
      } catch (const std::exception& error) {
        fmt::print("FAILED {}: {}\n", id, error.what());
        ++failed;
      }
    }
    if (!file.eof()) {
      fmt::print("FAILED {}: cannot read the file\n", path);
      ++failed;
    }
  }
  fmt::print("{} passed, {} failed\n", passed, failed);
  return failed == 0 ? 0 : 1;
}
