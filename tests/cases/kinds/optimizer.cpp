#include <reel/optimizers.hpp>

#include "case.hpp"

namespace reel::cases {

Run prepare_optimizer(const Case& test) {
  const Optimizer optimizer = Optimizer::from_config(
      Config::object({{"class_name", test["name"]}, {"config", test["config"]}}));
  return [&test, optimizer] {
    Variables variables;
    for (const Tensor& value : tensors_of(test["variables"])) variables.emplace_back(value);
    for (const Config& step : test["steps"].as_list()) optimizer.apply(tensors_of(step), variables);
    test.expect("result", Tensors(variables.begin(), variables.end()), tensors_of(test["result"]));
  };
}

}  // namespace reel::cases
