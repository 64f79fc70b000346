#include <algorithm>

#include "support/testing.hpp"

namespace reel {

TEST_CASE("the table lists each op once, in order of name") {
  const auto table = schemas();
  const auto out_of_order = [](const Schema& a, const Schema& b) { return a.name >= b.name; };
  CHECK((std::adjacent_find(table.begin(), table.end(), out_of_order) == table.end()));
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
