#include <reel/internal/descriptions.hpp>
#include <reel/internal/fail.hpp>
#include <set>

#include "architecture.hpp"
#include "calls.hpp"
#include "objects.hpp"

namespace reel::keras {

namespace {

using detail::describe_shape;
using Kind = Graph::Node::Kind;

Config describe_input(const Graph::Node& node) {
  const Config options = Config::object({{"batch_shape", describe_shape(node.outputs[0].shape())},
                                         {"dtype", to_string(node.outputs[0].dtype())},
                                         {"name", node.name}});
  return export_object(Config::object({{"class_name", "InputLayer"}, {"config", options}}),
                       "keras.layers");
}

void set_option(Config& description, std::string_view name, Config value) {
  Config options = description.take("config");
  options.set(name, std::move(value));
  description.set("config", std::move(options));
}

/// Refers to a graph's tensors as Keras does: [layer, which of its calls, which of its outputs].
class Histories {
 public:
  explicit Histories(const Graph& graph) : graph_(graph) {
    std::map<std::string_view, int> counts;
    for (const Graph::Node& node : graph.nodes) call_of_.push_back(counts[node.name]++);
  }

  Config argument(Graph::Port port) const {
    if (port.node < 0) return {};
    const Tensor& value = graph_[port];
    if (graph_.nodes[port.node].kind == Kind::constant) return describe_constant(value);
    const Config content = Config::object({{"shape", describe_shape(value.shape())},
                                           {"dtype", to_string(value.dtype())},
                                           {"keras_history", history(port, 0)}});
    return Config::object({{"class_name", "__keras_tensor__"}, {"config", content}});
  }

  /// "input_layers" or "output_layers", where the calls of a nested Functional count from 1.
  Config ends(const std::vector<Graph::Port>& ports) const {
    const Config all = describe_ports(ports, [&](Graph::Port port) {
      const Layer& layer = graph_.nodes[port.node].layer;
      return history(port, layer.defined() && class_in_keras(layer) == "Functional" ? 1 : 0);
    });
    return ports.size() == 1 ? all.as_list()[0] : all;
  }

 private:
  Config history(Graph::Port port, int first) const {
    return Config::list({graph_.nodes[port.node].name, call_of_[port.node] + first, port.output});
  }

  const Graph& graph_;
  std::vector<int> call_of_;
};

class ModelWriter {
 public:
  Config write_model(const Layer& model) {
    Graph graph = graph_of(model);
    avoid_mask_op_names(graph);
    const bool is_sequential = class_in_keras(model) == "Sequential";
    Config options = Config::object({{"name", model.name()}, {"trainable", model.trainable()}});
    if (is_sequential) {
      Config layers = Config::list({describe_input(graph.nodes[0])});
      for (size_t i = 1; i < graph.nodes.size(); ++i)
        layers.push_back(write_member(graph.nodes[i]));
      options.set("layers", std::move(layers));
    } else {
      add_graph(graph, options);
    }
    return Config::object({{"module", is_sequential ? "keras" : "keras.src.models.functional"},
                           {"class_name", is_sequential ? "Sequential" : "Functional"},
                           {"config", std::move(options)},
                           {"registered_name", is_sequential ? Config() : Config("Functional")}});
  }

 private:
  Config write(const Layer& layer) {
    Config description;
    if (is_model(layer)) {
      description = write_model(layer);
    } else if (layer.class_name() == "TimeDistributed") {
      Config config = layer.config();
      set_option(config, "layer", {});
      description = export_object(config, "keras.layers");
      set_option(description, "layer", write(layer.get_layer("layer")));
    } else {
      description = export_object(layer.config(), "keras.layers");
    }
    description.set("shared_object_id",
                    ids_.try_emplace(layer.as<LayerBase>(), ids_.size() + 1).first->second);
    return description;
  }

  /// A model's own layer, under the name that it has there.
  Config write_member(const Graph::Node& node) {
    return with_context(node.name, [&] {
      if (!members_.insert(node.layer.as<LayerBase>()).second) {
        fail<ValueError>("Keras cannot load a layer that is part of two models in one file");
      }
      Config description = write(node.layer);
      set_option(description, "name", node.name);
      return description;
    });
  }

  void add_graph(const Graph& graph, Config& options) {
    const Histories histories(graph);
    const DescribePort describe = [&](Graph::Port port) { return histories.argument(port); };
    std::map<std::string_view, std::vector<Config>> calls;
    std::map<std::string_view, Config> ops;
    const std::vector<bool> masked = masked_nodes(graph);
    for (const Graph::Node& node : graph.nodes) {
      with_context(node.name, [&] {
        if (node.kind == Kind::layer) {
          const bool is_masked = node.inputs[0].node >= 0 && masked[node.inputs[0].node];
          calls[node.name].push_back(record_layer(node, is_masked, describe));
        }
        if (node.kind != Kind::op) return;
        RecordedOp recorded = record_op(node, describe);
        ops[node.name] = std::move(recorded.operation);
        calls[node.name].push_back(std::move(recorded.call));
      });
    }
    Config layers = Config::list();
    for (const size_t index : order_of_operations(graph)) {
      const Graph::Node& node = graph.nodes[index];
      Config item = node.kind == Kind::input ? describe_input(node)
                    : node.kind == Kind::op  ? ops[node.name]
                                             : write_member(node);
      item.set("name", node.name);
      item.set("inbound_nodes", Config::list(std::move(calls[node.name])));
      layers.push_back(std::move(item));
    }
    options.set("layers", std::move(layers));
    options.set("input_layers", histories.ends(graph.inputs));
    options.set("output_layers", histories.ends(graph.outputs));
  }

  std::map<const LayerBase*, size_t> ids_;
  std::set<const LayerBase*> members_;
};

}  // namespace

Config write_architecture(const Layer& model) { return ModelWriter().write_model(model); }

}  // namespace reel::keras
