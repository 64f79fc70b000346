// usage: print_accuracy [POINTS]   Prints the table of docs/accuracy.md.
#include <fmt/format.h>

#include <reel/core/isa.hpp>
#include <string>

#include "ulps.hpp"

int main(int argc, char** argv) {
  using namespace reel;
  const int64_t count = argc > 1 ? std::stoll(argv[1]) : 1'000'000;
  if (count <= 0 || argc > 2) {
    fmt::print(stderr, "usage: print_accuracy [POINTS]\n");
    return 2;
  }

  std::vector<std::string> lines = {"| function |", "| --- |"};
  for (const ulps::Function& function : ulps::functions(DType::float32)) {
    lines.push_back(fmt::format("| {} |", function.name));
  }
  int status = 0;
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const Isa isa : supported_isas()) {
      lines[0] += fmt::format(" {} {} |", to_string(dtype), to_string(isa));
      lines[1] += " ---: |";
    }
    const ulps::Points points(dtype, count);
    auto line = lines.begin() + 2;
    for (const ulps::Function& function : ulps::functions(dtype)) {
      const ulps::Measurement measurement(function, points);
      for (const Isa isa : supported_isas()) {
        set_isa(isa);
        const ulps::WorstCase worst = measurement.worst_case();
        *line += fmt::format(" {:.1f} |", worst.ulps);
        if (worst.ulps <= function.bound) continue;
        fmt::print(stderr, "past its bound on {}: {}\n", to_string(isa), worst.description);
        status = 1;
      }
      ++line;
    }
  }
  for (const std::string& line : lines) fmt::print("{}\n", line);
  return status;
}
