#include <reel/optimizers.hpp>

#include "case.hpp"

namespace reel::cases {

Run prepare_schedule(const Case& test) {
  const LearningRate schedule = LearningRate::from_config(
      Config::object({{"class_name", test["name"]}, {"config", test["config"]}}));
  return [&test, schedule] {
    std::vector<double> rates;
    for (const Config& step : test["steps"].as_list()) rates.push_back(schedule(step.as_int()));
    test.expect_values("result", tensor(rates), tensor_of(test["result"]));
  };
}

}  // namespace reel::cases
