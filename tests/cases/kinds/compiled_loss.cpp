#include <reel/metrics.hpp>

#include "case.hpp"

namespace reel::cases {

namespace {

void expect_metrics(const Case& test, const Metrics& actual, const Config& expected) {
  if (actual.size() != expected.keys().size()) throw Mismatch("the number of metrics differs");
  for (const Metric& metric : actual) {
    const Config* value = expected.find(metric.name());
    if (value == nullptr) throw Mismatch("the metric " + metric.name() + " is not expected");
    test.expect_values(metric.name(), metric.result(), tensor(value->as_double(), DType::float64));
  }
}

}  // namespace

Run prepare_compiled_loss(const Case& test) {
  std::vector<CompiledLoss::Output> outputs;
  for (const Config& head : test["heads"].as_list()) {
    CompiledLoss::Output& output = outputs.emplace_back();
    if (!member(head, "name").is_null()) output.name = head.at("name").as_string();
    if (!member(head, "weight").is_null()) output.weight = head.at("weight").as_double();
    output.loss = Loss::from_config(member(head, "loss"));
  }
  return [&test, outputs] {
    const CompiledLoss compiled(outputs);
    for (const Config& call : test["calls"].as_list()) {
      const Tensors y_true = tensors_of(call.at("y_true"));
      const Tensors y_pred = tensors_of(call.at("y_pred"));
      const OutputExtras extras{.sample_weights = tensors_of(member(call, "sample_weights")),
                                .regularization = tensors_of(member(call, "regularization"))};
      test.expect_call(call, [&] { return Tensors{compiled(y_true, y_pred, extras)}; }, y_pred);
      if (const Config* expected = call.find("metrics"))
        expect_metrics(test, compiled.metrics(), *expected);
    }
  };
}

}  // namespace reel::cases
