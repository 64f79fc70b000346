#include <reel/layers.hpp>

#include "case.hpp"

namespace reel::cases {

namespace {

CallOptions call_options_of(const Case& test) {
  CallOptions options{.training = !test["training"].is_null() && test["training"].as_bool()};
  for (const std::string& key : test["call"].keys()) {
    const Config& value = test["call"].at(key);
    if (key == "use_causal_mask") {
      options.use_causal_mask = value.as_bool();
    } else if (key == "return_attention_scores") {
      options.return_attention_scores = value.as_bool();
    } else if (key == "mask") {
      options.mask = value.is_list() ? tensors_of(value) : Tensors{tensor_of(value)};
    } else if (key == "attention_mask") {
      options.attention_mask = tensor_of(value);
    } else if (key == "initial_state") {
      options.initial_state = tensors_of(value);
    } else {
      throw Mismatch("a layer's call has no argument " + key);
    }
  }
  return options;
}

}  // namespace

Run prepare_layer(const Case& test) {
  const Layer layer = Layer::from_config(
      Config::object({{"class_name", test["name"]}, {"config", test["config"]}}));
  return [&test, layer, options = call_options_of(test), inputs = tensors_of(test["inputs"])] {
    std::vector<Spec> specs;
    specs.reserve(inputs.size());
    for (const Tensor& input : inputs) specs.push_back(input.spec());
    layer.build(specs);
    layer.set_weights(tensors_of(test["weights"]));
    test.expect_call(
        test.fields(), [&]() -> Tensors { return layer.outputs(inputs, options); }, inputs,
        layer.trainable_weights());
    if (!test["weights_after"].is_null()) {
      test.expect("weights_after", layer.get_weights(), tensors_of(test["weights_after"]));
    }
  };
}

}  // namespace reel::cases
