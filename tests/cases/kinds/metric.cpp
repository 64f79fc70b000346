#include <reel/metrics.hpp>

#include "case.hpp"

namespace reel::cases {

Run prepare_metric(const Case& test) {
  const Metric metric = Metric::from_config(
      Config::object({{"class_name", test["name"]}, {"config", test["config"]}}));
  return [&test, metric] {
    for (const Config& update : test["updates"].as_list()) {
      Tensors arguments = tensors_of(update.at("inputs"));
      arguments.push_back(tensor_of(member(update, "sample_weight")));
      arguments.resize(3);
      metric.update_state(arguments[0], arguments[1], arguments[2]);
    }
    const Tensor result = metric.result();
    if (!test["result"].is_null()) test.expect_values("result", result, tensor_of(test["result"]));
  };
}

}  // namespace reel::cases
