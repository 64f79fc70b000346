#include <algorithm>
#include <ranges>
#include <reel/internal/fail.hpp>
#include <reel/layers.hpp>

#include "architecture.hpp"
#include "calls.hpp"
#include "json.hpp"
#include "objects.hpp"

namespace reel::keras {

namespace {

bool is_input(const Config& description) {
  return class_of(description) == "InputLayer" && is_from_keras(description);
}

Tensor read_input(const Config& description) {
  const Config& options = description.at("config");
  const std::string& name = options.at("name").as_string();
  return with_context(name, [&] {
    for (const char* flag : {"sparse", "ragged", "optional"}) {
      if (!is_off(member(options, flag))) fail<ValueError>("an input cannot be {}", flag);
    }
    const Shape shape = Codec<Shape>::decode(import_value(options.at("batch_shape")));
    if (shape.empty()) fail<ValueError>("an input needs a batch axis");
    const DType dtype = Codec<DType>::decode(options.at("dtype"));
    return Input(shape.without(0), {.batch_size = shape[0], .dtype = dtype, .name = name});
  });
}

/// Makes the calls of one functional model, each when its result is first wanted.
class GraphReader {
 public:
  /// `layers` has the layer for each item of `operations`, undefined for an input or an op.
  GraphReader(const std::vector<Config>& operations, const std::vector<Layer>& layers) {
    for (size_t i = 0; i < operations.size(); ++i) {
      const std::string& name = operations[i].at("name").as_string();
      const auto [entry, is_new] =
          operations_.try_emplace(name, Operation{&operations[i], layers[i]});
      if (!is_new) fail<ValueError>("two layers are named \"{}\"", name);
      std::vector<Call>& calls = entry->second.calls;
      if (is_input(operations[i])) calls.push_back({.results = {read_input(operations[i])}});
      for (const Config& call : operations[i].at("inbound_nodes").as_list()) {
        calls.push_back({&entry->second, &call});
      }
    }
  }

  /// The tensors of "input_layers" or "output_layers": a nest of [layer, call, output].
  Tensors ends(const Config& nest, bool are_outputs) {
    if (nest.is_list() && nest.as_list().size() == 3 && nest.as_list()[0].is_string()) {
      // Here, and only here, Keras counts the calls of a nested Functional from 1.
      const Layer& layer = operation(nest).layer;
      Call& call = call_at(nest, layer.defined() && layer.class_name() == "Functional" ? 1 : 0);
      make(call);
      return {result_of(call, nest)};
    }
    Tensors all;
    if (nest.is_list()) {
      for (const Config& item : nest.as_list()) {
        for (const Tensor& end : ends(item, are_outputs)) all.push_back(end);
      }
      return all;
    }
    for (const size_t i : sorted_by_key(nest)) {
      const Tensors part = ends(nest.values()[i], are_outputs);
      // reel knows an output by its layer's name, where Keras knows it by its key.
      const std::string& key = nest.keys()[i];
      const bool is_renamed = are_outputs && part.size() == 1 && !operations_.contains(key);
      for (const Tensor& end : part)
        all.push_back(is_renamed ? layers::Identity({.name = key})(end) : end);
    }
    return all;
  }

 private:
  struct Operation;
  struct Call {
    const Operation* operation = nullptr;
    const Config* arguments = nullptr;
    Tensors results{};
    bool started = false;
  };
  struct Operation {
    const Config* description;
    Layer layer;
    std::vector<Call> calls{};
  };

  static const Config& history_of(const Config& keras_tensor) {
    const Config& history = keras_tensor.at("config").at("keras_history");
    if (history.as_list().size() != 3) fail<ValueError>("a tensor's history must have 3 parts");
    return history;
  }

  Operation& operation(const Config& history) {
    const auto found = operations_.find(history.as_list()[0].as_string());
    if (found == operations_.end()) fail<ValueError>("{} names no layer", history.dump());
    return found->second;
  }

  Call& call_at(const Config& history, size_t first = 0) {
    std::vector<Call>& calls = operation(history).calls;
    const size_t index = history.as_list()[1].as_int() - first;
    if (index >= calls.size()) fail<ValueError>("{} names no call", history.dump());
    return calls[index];
  }

  static const Tensor& result_of(const Call& call, const Config& history) {
    const size_t index = history.as_list()[2].as_int();
    if (index >= call.results.size()) fail<ValueError>("{} names no output", history.dump());
    return call.results[index];
  }

  /// Adds the calls behind `arguments` that are still to be made.
  void add_needed(const Config& arguments, std::vector<Call*>& pending) {
    if (class_of(arguments) == "__keras_tensor__") {
      Call& source = call_at(history_of(arguments));
      if (!source.results.empty()) return;
      if (source.started) fail<ValueError>("{} depends on itself", history_of(arguments).dump());
      pending.push_back(&source);
    } else if (arguments.is_list() || arguments.is_object()) {
      const std::vector<Config>& items =
          arguments.is_list() ? arguments.as_list() : arguments.values();
      for (const Config& item : std::views::reverse(items)) add_needed(item, pending);
    }
  }

  /// With a stack of its own, since graphs can be very deep.
  void make(Call& wanted) {
    const FindTensor find = [&](const Config& keras_tensor) {
      return result_of(call_at(history_of(keras_tensor)), history_of(keras_tensor));
    };
    for (std::vector<Call*> pending{&wanted}; !pending.empty();) {
      Call& call = *pending.back();
      if (call.results.empty() && !std::exchange(call.started, true)) {
        add_needed(*call.arguments, pending);
        continue;
      }
      pending.pop_back();
      if (!call.results.empty()) continue;
      const Operation& called = *call.operation;
      call.results = with_context(called.description->at("name").as_string(), [&] {
        return called.layer.defined() ? replay_layer(called.layer, *call.arguments, find)
                                      : replay_op(*called.description, *call.arguments, find);
      });
    }
  }

  std::map<std::string, Operation> operations_;
};

class ModelReader {
 public:
  explicit ModelReader(LayerOrder& order) : order_(order) {}

  /// A layer that is described in several places is made once.
  Layer read(const Config& description) {
    const Config& options = description.at("config");
    const Config* given = options.find("name");
    const std::string& name =
        (given != nullptr ? *given : description.at("class_name")).as_string();
    const Config& id = member(description, "shared_object_id");
    if (!id.is_null() && by_id_.contains(id.as_int())) return by_id_[id.as_int()];
    // Keras leaves the id out of the first description if that lies within a nested model.
    const auto namesake = by_name_.find(name);
    const bool is_repeat = !id.is_null() && namesake != by_name_.end() &&
                           import_value(*namesake->second.first) == import_value(options);
    Layer layer =
        is_repeat ? namesake->second.second : with_context(name, [&] { return make(description); });
    if (id.is_null()) {
      by_name_[name] = {&options, layer};
    } else {
      by_id_[id.as_int()] = layer;
    }
    return layer;
  }

 private:
  Layer make(const Config& description) {
    const Config& options = description.at("config");
    const std::string_view kind = is_from_keras(description) ? class_of(description) : "";
    if (!is_among(kind, "Sequential Functional TimeDistributed")) {
      return Layer::from_config(import_object(description));
    }
    const ModelOptions model_options{.name = options.at("name").as_string()};
    Layer whole;
    if (kind == "TimeDistributed") {
      Config rest = options;
      rest.take("layer");
      rest.take("trainable");
      whole = layers::TimeDistributed(read(options.at("layer")),
                                      from_config<LayerOptions>(import_value(rest)));
    } else {
      const std::vector<Config>& items = options.at("layers").as_list();
      std::vector<Layer> layers;
      layers.reserve(items.size());
      for (const Config& item : items) {
        layers.push_back(is_input(item) || is_op(item) ? Layer() : read(item));
      }
      whole = kind == "Sequential" ? sequential(items, layers, model_options)
                                   : functional(options, layers, model_options);
      std::erase_if(layers, [](const Layer& layer) { return !layer.defined(); });
      order_.set(whole, std::move(layers));
    }
    // Layers that were thawed within a frozen model go on training.
    const std::vector<Sublayer>& parts = whole.sublayers();
    if (member(options, "trainable") == false &&
        std::ranges::none_of(parts, [](auto& part) { return part.layer.trainable(); })) {
      whole.set_trainable(false);
    }
    return whole;
  }

  static Layer sequential(const std::vector<Config>& items, const std::vector<Layer>& layers,
                          const ModelOptions& options) {
    std::vector<Sequential::Item> steps;
    steps.reserve(items.size());
    for (size_t i = 0; i < items.size(); ++i) {
      steps.push_back(is_input(items[i]) ? Sequential::Item(read_input(items[i])) : layers[i]);
    }
    return Sequential(steps, options);
  }

  static Layer functional(const Config& description, const std::vector<Layer>& layers,
                          const ModelOptions& options) {
    GraphReader graph(description.at("layers").as_list(), layers);
    const Tensors inputs = graph.ends(description.at("input_layers"), /*are_outputs=*/false);
    return Functional(inputs, graph.ends(description.at("output_layers"), /*are_outputs=*/true),
                      options);
  }

  LayerOrder& order_;
  std::map<int64_t, Layer> by_id_;
  std::map<std::string, std::pair<const Config*, Layer>> by_name_;
};

}  // namespace

Layer read_architecture(const Config& description, LayerOrder& order) {
  Layer model = ModelReader(order).read(description);
  const Config shape = import_value(member(member(description, "build_config"), "input_shape"));
  if (!model.built() && !shape.is_null()) model.build(Codec<Shape>::decode(shape));
  return model;
}

}  // namespace reel::keras
