#include "config_seeds.hpp"

#include <fstream>
#include <reel/reel.hpp>
#include <set>

#include "target.hpp"

namespace reel::fuzz {

namespace {

Tensors placeholders_for(const Config& test) {
  Tensors inputs;
  for (const Config& input : test.at("inputs").as_list()) {
    inputs.push_back(Tensor::placeholder(
        {Codec<Shape>::decode(input.at("shape")), Codec<DType>::decode(input.at("dtype"))}));
  }
  return inputs;
}

template <class Handle>
Handle handle_for(const Config& test) {
  return Handle::from_config(
      Config::object({{"class_name", test.at("name")}, {"config", test.at("config")}}));
}

template <class Handle>
Config config_for(const Config& test) {
  return handle_for<Handle>(test).config();
}

Config built_layer_for(const Config& test) {
  const auto layer = handle_for<Layer>(test);
  layer.outputs(placeholders_for(test));
  return layer.config();
}

Config model_of_op_for(const Config& test) {
  const Tensors inputs = placeholders_for(test);
  return Functional(inputs, schema(test.at("name").as_string()).call(inputs, test.at("attrs")))
      .config();
}

/// Two configs of each class or op. The cases that are errors, or cannot be in a model, give none.
void add_recorded(std::vector<Config>& seeds, const std::string& file, std::string_view kind,
                  Config (*config_of)(const Config& test)) {
  std::ifstream cases(REEL_RECORDED_CASES "/" + file + ".jsonl");
  require(cases.is_open(), "the recorded cases can be read");
  std::multiset<std::string> taken;
  for (std::string line; std::getline(cases, line);) {
    const Config test = Config::parse(line);
    const std::string& name = test.at("name").as_string();
    if (taken.count(name) == 2) continue;
    succeeds<Error>([&] {
      seeds.push_back(Config::object({{kind, config_of(test)}}));
      taken.insert(name);
    });
  }
}

std::vector<Layer> models() {
  using namespace layers;
  const Sequential tower({Input({4}), Dense(3, {.kernel_regularizer = "l2"}), Dropout(0.5),
                          BatchNormalization(), Dense(2, {.kernel_constraint = "max_norm"})});
  tower.sublayers()[0].layer.set_trainable(false);
  const Tensor left = Input({4});
  const Tensor right = Input({4}, {.name = "right"});
  const Tensor ids = Input({unknown}, {.dtype = DType::int32});
  const Tensor words = Embedding(5, 2, {.mask_zero = true})(ids);
  const Tensor attended = MultiHeadAttention(1, 2)({words, words}, {.use_causal_mask = true});
  return {tower, Functional({left, right}, tower(left) * tensor<float>({1, 2}) - tower(right)),
          Functional({ids, left}, GRU(2)(attended, {.initial_state = Dense(2)(left)}))};
}

}  // namespace

const std::vector<Config>& config_seeds() {
  static const std::vector<Config> all = [] {
    std::vector<Config> seeds;
    add_recorded(seeds, "layer", "layer", built_layer_for);
    add_recorded(seeds, "op", "layer", model_of_op_for);
    add_recorded(seeds, "loss", "loss", config_for<Loss>);
    add_recorded(seeds, "metric", "metric", config_for<Metric>);
    add_recorded(seeds, "optimizer", "optimizer", config_for<Optimizer>);
    add_recorded(seeds, "schedule", "schedule", config_for<LearningRate>);
    for (const Layer& model : models())
      seeds.push_back(Config::object({{"layer", model.config()}}));
    const CompileOptions compile{.loss = {{"a", "mse"}, {"b", "hinge"}}, .metrics = {"acc", "auc"}};
    seeds.push_back(Config::object({{"compile", to_config(compile)}}));
    return seeds;
  }();
  return all;
}

}  // namespace reel::fuzz
