#include <reel/internal/blank_weights.hpp>
#include <reel/internal/fail.hpp>

#include "calls.hpp"
#include "json.hpp"

namespace reel::keras {

namespace {

constexpr std::string_view attention_inputs[] = {"query", "value", "key"};
constexpr std::string_view attention_masks[] = {"query_mask", "value_mask", "key_mask"};
constexpr std::string_view recurrent_parameters[] = {"sequences", "initial_state", "mask"};
constexpr std::string_view any_inputs[] = {"inputs"};

/// Removes these arguments, and returns their tensors less any absent ones at the end.
Tensors take_tensors(Config& arguments, std::span<const std::string_view> names,
                     const FindTensor& find) {
  Config values = Config::list();
  for (const std::string_view name : names) values.push_back(arguments.take(name));
  Tensors tensors = tensors_in(values, find);
  while (!tensors.empty() && !tensors.back().defined()) tensors.pop_back();
  return tensors;
}

}  // namespace

Tensors replay_layer(const Layer& layer, const Config& call, const FindTensor& find) {
  const bool is_attention = layer.class_name() == "MultiHeadAttention";
  const bool is_recurrent = is_among(layer.class_name(), "SimpleRNN LSTM GRU Bidirectional");
  using Names = std::span<const std::string_view>;
  const Names parameters = is_attention   ? Names(attention_inputs)
                           : is_recurrent ? Names(recurrent_parameters)
                                          : Names(any_inputs);
  Config arguments = bind_arguments(call, parameters, parameters.size() == 1);
  const auto take = [&](std::string_view name) {
    return take_tensors(arguments, {&name, 1}, find);
  };

  const Tensors inputs =
      take_tensors(arguments, is_attention ? parameters : parameters.first(1), find);
  CallOptions options;
  options.mask = is_attention ? take_tensors(arguments, attention_masks, find) : take("mask");
  options.initial_state = take("initial_state");
  // Keras hands a layer its input's mask only if that input is the call's only tensor.
  options.skip_masked_steps = options.initial_state.empty() || !options.mask.empty();
  if (const Tensors mask = take("attention_mask"); !mask.empty()) options.attention_mask = mask[0];
  options.return_attention_scores = !is_off(arguments.take("return_attention_scores"));
  options.use_causal_mask = !is_off(arguments.take("use_causal_mask"));
  // Keras overrides a recorded mode with that of fit, evaluate or predict.
  arguments.take("training");
  for (size_t i = 0; i < arguments.keys().size(); ++i) {
    if (!arguments.values()[i].is_null()) {
      fail<ValueError>("the call's argument \"{}\" is not supported", arguments.keys()[i]);
    }
  }
  detail::BlankWeights::claim_call(inputs, options);
  return layer.outputs(inputs, options);
}

Config record_layer(const Graph::Node& node, bool is_input_masked, const DescribePort& describe) {
  Config args = Config::list();
  Config kwargs = node.attributes;
  if (member(kwargs, "training") == true) {
    fail<ValueError>("Keras would not keep this call in training mode when it predicts");
  }
  const bool skips = kwargs.take("skip_masked_steps").is_null();
  if (is_input_masked && skips != (node.initial_state.empty() || !node.mask.empty())) {
    fail<ValueError>(
        "Keras skips masked steps unless it is given an initial state and no mask; "
        "pass `mask` to this call, or set `skip_masked_steps` to match");
  }
  const std::string class_name = node.layer.class_name();
  if (class_name == "MultiHeadAttention") {
    args = describe_ports(node.inputs, describe);
    for (size_t i = 0; i < std::min(node.mask.size(), std::size(attention_masks)); ++i) {
      kwargs.set(attention_masks[i], describe(node.mask[i]));
    }
  } else {
    const bool is_list = node.inputs.size() > 1 || merges(class_name);
    const auto nest = [&](std::vector<Graph::Port> ports) {
      ports.resize(node.inputs.size());
      return is_list ? describe_ports(ports, describe) : describe(ports[0]);
    };
    args.push_back(nest(node.inputs));
    if (!node.mask.empty()) kwargs.set("mask", nest(node.mask));
  }
  if (!node.initial_state.empty()) {
    kwargs.set("initial_state", describe_ports(node.initial_state, describe));
  }
  if (node.attention_mask.node >= 0) kwargs.set("attention_mask", describe(node.attention_mask));
  return Config::object({{"args", args}, {"kwargs", kwargs}});
}

bool merges(std::string_view class_name) {
  return is_among(class_name, "Add Average Concatenate Maximum Minimum Multiply Subtract");
}

}  // namespace reel::keras
