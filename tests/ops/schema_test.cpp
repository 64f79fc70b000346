#include <algorithm>
#include <reel/core/memory.hpp>

#include "support/testing.hpp"

namespace reel {

TEST_CASE("the table lists each op once, in order of name") {
  const auto table = schemas();
  const auto out_of_order = [](const Schema& a, const Schema& b) { return a.name >= b.name; };
  CHECK((std::ranges::adjacent_find(table, out_of_order) == table.end()));
  CHECK_ERROR("there is no op \"sums\"", schema("sums"));
}

TEST_CASE("a schema describes its op") {
  const Schema& op = schema("take");
  REQUIRE(op.inputs.size() == 2);
  CHECK(std::string(op.inputs[1].name) == "indices");
  CHECK((op.inputs[1].dtypes == dtypes::integers));
  CHECK(op.attributes().dump() == R"({"axis":null})");
  CHECK(op.output_count == 1);
  CHECK(schema("top_k").output_count == 2);
  CHECK(schema("split").output_count == int{Schema::varies});
  CHECK(schema("stack").variadic);
}

TEST_CASE("infer follows unknown sizes, and computes nothing") {
  const std::vector<Spec> inputs = {{{unknown, 1 << 20}}, {{1 << 20, 1 << 20}, DType::float64}};
  CHECK((schema("matmul").infer(inputs)[0] == Spec{{unknown, 1 << 20}, DType::float64}));
  CHECK_ERROR("[None, 1048576]", schema("matmul").infer(std::vector{inputs[0], Spec{{3, 3}}}));
}

TEST_CASE("an unknown size may have to divide evenly") {
  const Tensor x = Tensor::placeholder({{unknown, 3}});
  CHECK(reshape(x, {-1, 6}).shape() == Shape{unknown, 6});
  CHECK(split(x, 4)[3].shape() == Shape{unknown, 3});
  CHECK_ERROR("elements of [None, 3] as [7]", reshape(x, 7));
}

TEST_CASE("a call on placeholders takes no memory for their elements") {
  static constexpr int64_t many = 1 << 20;
  const auto of = [](const Shape& shape) { return Tensor::placeholder({shape}); };
  const auto check = [](const std::function<Tensor()>& call, const Shape& expected) {
    release_cached_memory();
    const size_t before = memory_stats().peak_bytes_in_use;
    CHECK(call().shape() == expected);
    CHECK(memory_stats().peak_bytes_in_use - before < many);
  };
  const Tensor heads = of({1, 2048, 1, 2});
  check([&] { return attention_weights(heads, heads, {.is_causal = true}); }, {1, 1, 2048, 2048});
  check([&] { return average_pool(of({1, unknown, unknown, 3}), 2, {.padding = "same"}); },
        {1, unknown, unknown, 3});
  check([&] { return pad(of(5), {{0, many}}, "edge"); }, 5 + many);
  check([&] { return repeat(of(2), std::vector<int64_t>{1, many}); }, 1 + many);
  check([&] { return lstm(of({many, 2, 3}), {zeros({3, 8}), zeros({2, 8})}).output; }, {many, 2});
}

TEST_CASE("a wrong count, dtype, shape or attribute is refused") {
  const Tensors one = {ones(2)};
  CHECK_ERROR("add: takes 2 tensors, but got 1", schema("add").call(one));
  CHECK_ERROR("dense: takes 2 to 3 tensors", schema("dense").call(one));
  CHECK_ERROR("one_hot: x is float32", schema("one_hot").call(one));
  CHECK_ERROR("x is an undefined tensor", schema("sum").call(Tensors(1)));
  CHECK_ERROR("axes", schema("sum").call(one, Config::object({{"axes", 0}})));
  CHECK_ERROR("keepdims", schema("sum").call(one, Config::object({{"keepdims", "yes"}})));
  CHECK_THROWS_AS(schema("sum").call(one, Config::object({{"axis", 1}})), ShapeError);
}

}  // namespace reel
