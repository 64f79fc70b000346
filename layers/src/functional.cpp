#include <algorithm>
#include <reel/internal/blank_weights.hpp>
#include <reel/internal/fail.hpp>

#include "context_notes.hpp"
#include "graph.hpp"
#include "input.hpp"
#include "layer_state.hpp"
#include "runner.hpp"
#include "sequential.hpp"

namespace reel {

namespace {

using Kind = Graph::Node::Kind;

class FunctionalModel final : public detail::ModelBase {
 public:
  FunctionalModel(LayerInputs inputs, LayerInputs outputs, const ModelOptions& options)
      : ModelBase(options) {
    detail::TracedGraph traced = detail::trace_graph(inputs, outputs);
    graph_ = std::move(traced.graph);
    for (const Graph::Node& node : graph_.nodes) {
      if (!node.name.empty()) names.reserve(node.name);
    }
    adopt(traced.layers);
    detail::name_nodes(graph_, names, [&](const Layer& layer) { return role_of(layer); });
    plan(traced);
    mark_built(inputs);
  }

  const Graph& graph() const { return graph_; }

  TensorPack call_many(std::span<const Tensor> inputs, CallContext& context) const override {
    if (inputs.size() != graph_.inputs.size()) {
      fail<ValueError>("takes {} inputs, but got {}", graph_.inputs.size(), inputs.size());
    }
    if (context.is_tracing()) detail::BlankWeights::claim_results(std::ssize(start_values_));
    detail::PooledVector<Tensor> values(start_values_.begin(), start_values_.end());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Graph::Node& node = graph_.nodes[graph_.inputs[i].node];
      values[slot_of(graph_.inputs[i])] =
          detail::conformed(inputs[i], node.outputs[0], node.name, context);
    }
    detail::PooledVector<Tensor> arguments;
    for (const Step* step = steps_.data(); step != steps_.data() + steps_.size(); ++step) {
      arguments.clear();
      for (const size_t slot : step->arguments) arguments.push_back(values[slot]);
      for (const size_t slot : step->last_uses) values[slot] = {};
      TensorPack results = step->layer_call != nullptr ? call_layer(step, arguments, values)
                                                       : TensorPack(step->call->run(arguments));
      if (results.size() != step->result_count) {
        fail<ValueError>("{} gave {} results, but {} when the model was made", step->call->name(),
                         results.size(), step->result_count);
      }
      std::ranges::move(results, values.begin() + step->first_result);
    }
    arguments.clear();
    for (const Graph::Port output : graph_.outputs) arguments.push_back(values[slot_of(output)]);
    return TensorPack(std::span<const Tensor>(arguments));
  }

  std::string class_name() const override { return "Functional"; }

  Config options() const override {
    Config layers = Config::list();
    for (const Sublayer& sublayer : detail::LayerState::of(*this).sublayers) {
      layers.push_back(describe(sublayer.layer));
    }
    Config config = detail::describe_graph(graph_);
    config.set("layers", std::move(layers));
    return config;
  }

 private:
  /// A call, whose tensors are given by their slots in the list of values.
  struct Step {
    std::shared_ptr<const Call> call;
    const detail::LayerCall* layer_call;
    size_t first_result;
    size_t result_count;
    std::vector<size_t> arguments{};
    /// What no later step reads, and so is freed.
    std::vector<size_t> last_uses{};
    /// Set if the next step is a layer that alone reads this one's result: its second input, or 0.
    std::optional<size_t> next_partner{};
  };

  /// Runs the layer of `step`, and moves `step` on past those whose work it has taken over.
  static TensorPack call_layer(const Step*& step, std::span<const Tensor> arguments,
                               std::span<Tensor> values) {
    detail::Offer offer(step->layer_call->layer());
    for (const Step* last = step; last->next_partner && offer.extend(last[1].layer_call->layer(),
                                                                     values[*last->next_partner]);)
      ++last;
    TensorPack results = step->layer_call->apply(arguments);
    for (size_t left = offer.taken(); left > 0; --left) {
      for (const size_t slot : (++step)->last_uses) values[slot] = {};
    }
    return results;
  }

  static std::optional<size_t> partner_in(const Step& next, const Step& step) {
    const size_t result = step.first_result;
    if (next.layer_call == nullptr || next.layer_call->has_tensor_options() ||
        next.layer_call->input_count() > 2 || step.result_count != 1 ||
        std::ranges::count(next.arguments, result) != 1 ||
        !std::ranges::contains(next.last_uses, result)) {
      return {};
    }
    // A layer's arguments end with its attention mask, which here is absent.
    return next.arguments[next.arguments[0] == result ? 1 : 0];
  }

  /// Slot 0 stays undefined, for absent arguments.
  size_t slot_of(Graph::Port port) const {
    return port.node < 0 ? 0 : first_slots_[port.node] + port.output;
  }

  void plan(const detail::TracedGraph& traced) {
    start_values_.resize(1);
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const Graph::Node& node = graph_.nodes[i];
      first_slots_.push_back(start_values_.size());
      start_values_.resize(start_values_.size() + node.outputs.size());
      if (node.kind == Kind::constant) start_values_.back() = node.outputs[0];
      if (!traced.calls[i]) continue;
      steps_.push_back({traced.calls[i],
                        dynamic_cast<const detail::LayerCall*>(traced.calls[i].get()),
                        first_slots_[i], node.outputs.size()});
      for (const Graph::Port port : traced.arguments[i]) {
        steps_.back().arguments.push_back(slot_of(port));
      }
    }
    std::vector<bool> read_later(start_values_.size());
    read_later[0] = true;
    for (const Graph::Port output : graph_.outputs) read_later[slot_of(output)] = true;
    for (size_t i = steps_.size(); i-- > 0;) {
      for (const size_t slot : steps_[i].arguments) {
        if (!read_later[slot]) steps_[i].last_uses.push_back(slot);
        read_later[slot] = true;
      }
      if (i + 1 < steps_.size()) steps_[i].next_partner = partner_in(steps_[i + 1], steps_[i]);
    }
  }

  Graph graph_;
  std::vector<size_t> first_slots_;
  /// The constants, in their slots.
  Tensors start_values_;
  std::vector<Step> steps_;
};

}  // namespace

Functional::Functional(const TensorPack& inputs, const TensorPack& outputs,
                       const ModelOptions& options)
    : Layer(with_context(options.name.empty() ? "functional" : std::string_view(options.name),
                         [&] { return FunctionalModel(inputs, outputs, options); })) {
  detail::label_variables(*this, name());
}

Graph graph_of(const Layer& layer) {
  if (const auto* functional = layer.as<FunctionalModel>()) return functional->graph();
  if (!layer.built()) fail<ValueError>("{}: has no graph until it is built", layer.name());

  const auto* sequential = layer.as<detail::SequentialModel>();
  const std::vector<Sublayer> itself = {{layer.name(), layer}};
  const std::vector<Sublayer>& parts = sequential != nullptr ? layer.sublayers() : itself;
  const Tensors inputs = sequential != nullptr && sequential->input().defined()
                             ? Tensors{sequential->input()}
                             : detail::placeholders_of(layer.input_specs());
  TensorPack outputs = inputs;
  for (const Layer& step : sequential != nullptr ? sequential->steps() : std::vector{layer}) {
    outputs = step.outputs(outputs);
  }

  Graph graph = detail::trace_graph(inputs, LayerInputs(outputs)).graph;
  detail::Names names;
  std::map<const LayerBase*, std::string> roles;
  for (const Sublayer& part : parts) {
    names.reserve(part.role);
    roles[part.layer.as<LayerBase>()] = part.role;
  }
  detail::name_nodes(graph, names, [&](const Layer& part) { return roles[part.as<LayerBase>()]; });
  return graph;
}

std::vector<std::string> output_names(const Layer& layer) {
  std::vector<std::string> names;
  if (const auto* functional = layer.as<FunctionalModel>()) {
    const Graph& graph = functional->graph();
    for (const Graph::Port output : graph.outputs) names.push_back(graph.nodes[output.node].name);
  }
  return names;
}

}  // namespace reel
