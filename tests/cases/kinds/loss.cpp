#include <reel/losses.hpp>

#include "case.hpp"

namespace reel::cases {

Run prepare_loss(const Case& test) {
  const Loss loss =
      Loss::from_config(Config::object({{"class_name", test["name"]}, {"config", test["config"]}}));
  return [&test, loss] {
    const Tensor y_true = tensor_of(test["y_true"]);
    const Tensor y_pred = tensor_of(test["y_pred"]);
    const Tensor sample_weight = tensor_of(test["sample_weight"]);
    test.expect_call(test.fields(), [&] { return Tensors{loss(y_true, y_pred, sample_weight)}; },
                     {y_pred});
  };
}

}  // namespace reel::cases
