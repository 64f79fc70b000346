#include <cmath>

#include "support/testing.hpp"

using namespace reel;

namespace {

struct Options {
  double rate = 0.5;
  std::optional<int> limit{};
  Choice<"mode", "fast", "exact"> mode{};
  Dims window = 3;
  REEL_OPTIONS(rate, limit, mode, window)
};

Options parse(std::string_view json) { return from_config<Options>(Config::parse(json)); }

}  // namespace

TEST_CASE("options go to JSON and back") {
  CHECK(to_config(Options()).dump() == R"({"rate":0.5,"limit":null,"mode":"fast","window":[3]})");
  const Options read = parse(to_config(Options{HUGE_VAL, 7, "exact", {2, 4}}).dump());
  CHECK(read.rate == HUGE_VAL);
  CHECK(read.limit == 7);
  CHECK(read.mode.is<"exact">());
  CHECK(read.window == Dims{2, 4});
  CHECK(parse(R"({"limit": 2})").rate == 0.5);
}

TEST_CASE("a wrong option is named") {
  CHECK_ERROR("no option \"rat\"; the options are [rate, limit, mode, window]",
              parse(R"({"rat": 1})"));
  CHECK_ERROR("rate: expected a number, but got \"high\"", parse(R"({"rate": "high"})"));
  CHECK_ERROR("limit: 4294967296 is outside", parse(R"({"limit": 4294967296})"));
  CHECK_ERROR(R"(mode: "slow" is not one of "fast", "exact")", parse(R"({"mode": "slow"})"));
}

TEST_CASE("text stays text in JSON") {
  const Config awkward = Config::object({{"a\"b", "line\nbreak \\ é"}});
  CHECK(Config::parse(awkward.dump()) == awkward);
}

TEST_CASE("bad JSON is refused") {
  CHECK_ERROR("malformed JSON", Config::parse("{\"a\": "));
  CHECK_ERROR("the key \"a\" twice", Config::parse(R"({"a": 1, "a": 2})"));
  CHECK_ERROR("more than 128 levels", Config::parse(std::string(1'000'000, '[')));
}
