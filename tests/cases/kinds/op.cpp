#include "case.hpp"

namespace reel::cases {

Run prepare_op(const Case& test) {
  const Schema& op = schema(test["name"].as_string());
  for (const std::string& key : test["attrs"].keys()) op.attributes().at(key);
  return [&op, &test, inputs = tensors_of(test["inputs"])] {
    test.expect_call(test.fields(), [&] { return op.call(inputs, test["attrs"]); }, inputs);
  };
}

}  // namespace reel::cases
