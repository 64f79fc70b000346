#include <cmath>
#include <reel/summary.hpp>
#include <support/testing.hpp>

using namespace reel;
using namespace reel::testing;
using Tags = std::vector<std::string>;

namespace {

std::string tag_of(std::string_view name) { return summary::scalar(name, 1).tags().at(0); }

bool holds(const summary::Summary& made, std::string_view bytes) {
  return made.values().at(0).encoded.contains(bytes);
}

bool holds(const summary::Summary& made, std::initializer_list<double> numbers) {
  return holds(made, {reinterpret_cast<const char*>(numbers.begin()), 8 * numbers.size()});
}

bool same(const summary::Summary& a, const summary::Summary& b) {
  return a.values().at(0).encoded == b.values().at(0).encoded;
}

}  // namespace

TEST_CASE("names are cleaned as in TensorFlow, and letters of any script stay") {
  CHECK(tag_of("//a/b-c.d_9") == "a/b-c.d_9");
  CHECK(tag_of("name with spaces:0 (x)") == "name_with_spaces_0__x_");
  CHECK(tag_of("größe/損失/потеря") == "größe/損失/потеря");
  CHECK(tag_of("a→b€😀") == "a_b__");
  CHECK(tag_of("a\xff\xc0\xaf\xe6") == "a____");
  CHECK_ERROR("needs a name", tag_of("//"));
}

TEST_CASE("scopes nest, and a family goes before and after them") {
  summary::Collector summaries;
  {
    const auto outer = summaries.scope("outer");
    {
      const auto inner = summaries.scope("in ner/");
      summaries.scalar("/a", 1);
    }
    summaries.histogram("b", ones({2}), {.family = "f"});
  }
  summaries.text("c", "text");
  summaries.image("d", ones({2, 2}), {.family = "g"});
  CHECK(summaries.merge_all()->tags() == Tags{"outer/in_ner/a", "f/outer/f/b", "c", "g/g/d"});
  CHECK(summaries.merge_all("summaries", "outer")->tags() == Tags{"outer/in_ner/a", "f/outer/f/b"});
  CHECK_FALSE(summaries.merge_all("summaries", "out"));
}

TEST_CASE("recording a tag again replaces its entry in place") {
  summary::Collector summaries;
  CHECK_FALSE(summaries.merge_all());
  summaries.scalar("a", 1);
  summaries.scalar("b", 2, {.collections = {"summaries", "rare"}});
  summaries.scalar("c", 2, {.collections = {"rare"}});
  summaries.scalar("a", tensor(3));
  CHECK(summaries.merge_all()->tags() == Tags{"a", "b"});
  CHECK(same(*summaries.merge_all(), summary::scalar("a", 3)));
  CHECK(summaries.merge_all("rare")->tags() == Tags{"b", "c"});
  summaries.clear();
  CHECK_FALSE(summaries.merge_all("rare"));
}

TEST_CASE("merge keeps order and refuses a repeated tag") {
  const auto both = summary::merge({summary::scalar("b", 1), summary::scalar("a", 2)});
  CHECK(both.tags() == Tags{"b", "a"});
  CHECK_ERROR("have the tag \"a\"", summary::merge({both, summary::text("a", "")}));
}

TEST_CASE("a histogram counts into buckets of equal width") {
  const auto made = summary::histogram("h", tensor<int32_t>({0, 1, 1, 5, 8}), {.buckets = 4});
  CHECK(holds(made, {2, 4, 6, 8}));
  CHECK(holds(made, {3, 0, 1, 1}));
  CHECK(holds(summary::histogram("h", full({7}, 2.5)), {7.0}));
  const Tensor extremes = tensor<double>({-1.7e308, 1e308, 1.7e308});
  CHECK(holds(summary::histogram("h", extremes, {.buckets = 2}), {1, 2}));
}

TEST_CASE("an image is the same from any form of the same pixels") {
  const auto grey = summary::image("i", tensor<uint8_t>({0, 128, 255, 255}, {1, 2, 2, 1}));
  CHECK(holds(grey, "\x89PNG"));
  CHECK(same(grey, summary::image("i", tensor<float>({-3, 0.5, 1, 9}, {2, 2}))));
  CHECK(same(grey, summary::image("i", transpose(tensor<int32_t>({0, 255, 128, 999}, {2, 2})))));
  CHECK(same(summary::image("i", ones({9, 2, 2, 3})), summary::image("i", ones({3, 2, 2, 3}))));
}

TEST_CASE("text is made valid, and verbatim text is a block") {
  CHECK(holds(summary::text("t", "a\xff"), "a\xEF\xBF\xBD"));
  CHECK(holds(summary::text("t", "*a*\r\n# b", {.verbatim = true}), "    *a*\r\n    # b"));
}

TEST_CASE("a bad value is an error that names the tag, and records nothing") {
  summary::Collector summaries;
  const auto scope = summaries.scope("s");
  CHECK_ERROR("summary \"s/w\": a histogram needs finite values, but got inf",
              summaries.histogram("w", tensor<float>({1, INFINITY})));
  CHECK_ERROR("\"s/w\"", summaries.histogram("w", tensor<float>({NAN})));
  CHECK_ERROR("buckets", summaries.histogram("w", ones({1}), {.buckets = 0}));
  CHECK_ERROR("\"s/x\": a scalar needs one element", summaries.scalar("x", ones({2})));
  CHECK_ERROR("but got [2, 2, 5]", summaries.image("i", ones({2, 2, 5})));
  CHECK_ERROR("NaN", summaries.image("i", full({1, 1}, NAN)));
  CHECK_FALSE(summaries.merge_all());
}
