// An input is JSON: {KIND: config}. What a config makes must describe itself, and be safe to use.
#include <algorithm>
#include <reel/internal/blank_weights.hpp>
#include <reel/reel.hpp>

#include "config_seeds.hpp"
#include "json_mutation.hpp"
#include "target.hpp"

namespace reel::fuzz {

namespace {

/// Whether `body` ends without an Error. Nothing here is large, so want of memory is a finding.
template <class Body>
bool is_taken(const Body& body) {
  bool had_memory = true;
  const bool taken = succeeds<Error>([&] { had_memory = succeeds<MemoryError>(body); });
  require(had_memory, "a small config takes little memory");
  return taken;
}

Shape with_known_sizes(Shape shape) {
  std::ranges::replace(shape, unknown, int64_t{2});
  return shape;
}

/// A model may rightly describe any amount of work, so only one with modest numbers is run.
bool has_only_small_numbers(const Config& config) {
  if (config.is_number()) return std::abs(config.as_double()) <= 64;
  if (!config.is_list() && !config.is_object()) return true;
  const std::vector<Config>& items = config.is_list() ? config.as_list() : config.values();
  return std::ranges::all_of(items, has_only_small_numbers);
}

bool has_only_small_tensors(const Layer& model) {
  for (const Graph::Node& node : graph_of(model).nodes) {
    for (const Tensor& output : node.outputs) {
      if (checked_size(with_known_sizes(output.shape())) > 4096) return false;
    }
  }
  return model.count_params() <= 4096;
}

void use(const Layer& layer) {
  if (!layer.built()) return;
  layer.summary();
  if (!has_only_small_numbers(layer.config()) || !has_only_small_tensors(layer)) return;
  GradientTape tape;
  Tensors inputs;
  for (const Spec& spec : layer.input_specs()) {
    inputs.push_back(ones(with_known_sizes(spec.shape), spec.dtype));
    if (is_float(spec.dtype)) tape.watch(inputs.back());
  }
  const Tensor output = layer.outputs(inputs, {.training = true})[0];
  tape.gradient(output, inputs, {.unconnected_gradients = Unconnected::zero});
}

/// Calls `body(y_true, y_pred)` with dense labels and with sparse ones.
template <class Body>
void with_labels(const Body& body) {
  const Tensor y_pred = tensor<float>({0.2, 0.7, 0.1, 0, 0, 1}, {2, 3});
  is_taken([&] { body(round(y_pred), y_pred); });
  is_taken([&] { body(tensor<int32_t>({1, 0}), y_pred); });
}

void use(const Loss& loss) { with_labels(loss); }

void use(const Metric& metric) {
  with_labels([&](const Tensor& y_true, const Tensor& y_pred) {
    metric.update_state(y_true, y_pred);
    metric.result();
  });
}

void use(const Optimizer& optimizer) {
  const Variable weight(ones({2, 3}));
  for (int step = 0; step < 3; ++step) optimizer.apply({weight.value()}, {weight});
}

void use(const LearningRate& schedule) {
  for (const int64_t step : {0, 1, 1000}) schedule(step);
}

template <class Handle>
Handle make(const Config& config) {
  const detail::BlankWeights as_from_an_empty_file(0);
  return Handle::from_config(config);
}

template <class Handle>
bool accepts_as(const Config& config) {
  std::optional<Handle> handle;
  if (!is_taken([&] { handle = make<Handle>(config); })) return false;
  const Config description = handle->config();
  require(make<Handle>(Config::parse(description.dump())).config().dump() == description.dump(),
          "what is made from a config is made again from its own");
  is_taken([&] { use(*handle); });
  return true;
}

bool accepts(std::string_view json) {
  Config root;
  if (!succeeds<ValueError>([&] { root = Config::parse(json); })) return false;
  require(Config::parse(root.dump()) == root, "JSON reads back as it was written");
  if (!root.is_object() || root.keys().empty()) return false;
  const std::string& kind = root.keys()[0];
  const Config& config = root.values()[0];
  if (kind == "layer") return accepts_as<Layer>(config);
  if (kind == "loss") return accepts_as<Loss>(config);
  if (kind == "metric") return accepts_as<Metric>(config);
  if (kind == "optimizer") return accepts_as<Optimizer>(config);
  if (kind == "schedule") return accepts_as<LearningRate>(config);
  return kind == "compile" && is_taken([&] { from_config<CompileOptions>(config); });
}

Seeds seeds() {
  Seeds texts;
  for (const Config& seed : config_seeds()) texts.push_back(seed.dump());
  return texts;
}

std::string mutate(std::string_view json, Random& random) {
  return mutate_json(json, random, config_seeds());
}

}  // namespace

Target config_target() { return {"config", seeds, accepts, mutate}; }

}  // namespace reel::fuzz
