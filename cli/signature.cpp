#include "signature.hpp"

#include <reel/internal/names.hpp>

namespace reel::cli {

namespace {

bool is_sparse(const Model& model, size_t output, const std::string& name) {
  if (!model.compiled()) return false;
  const ByOutput<Loss>& losses = model.compile_options().loss;
  if (!losses.names.empty()) output = detail::position_of(losses.names, name);
  const Loss loss = output < losses.each.size() ? losses.each[output] : losses.all.value_or(Loss());
  if (!loss.defined()) return false;
  const Config kind = loss.config().at("class_name");
  return kind == "SparseCategoricalCrossentropy" || kind == "CategoricalGeneralizedCrossEntropy";
}

}  // namespace

Names names_of(const std::vector<End>& ends) {
  Names names;
  for (const End& end : ends) names.push_back(end.name);
  return names;
}

int64_t End::width() const {
  const Shape sample = spec.shape.without(0);
  return sample.is_known() ? sample.product() : unknown;
}

Signature::Signature(const Model& model) {
  const Graph graph = graph_of(model);
  for (const Graph::Port port : graph.inputs) {
    inputs.push_back({graph.nodes[port.node].name, graph[port].spec()});
  }
  for (const Graph::Port port : graph.outputs) {
    std::string name = graph.nodes[port.node].name;
    const bool sparse = is_sparse(model, outputs.size(), name);
    if (detail::position_of(names_of(outputs), name) < outputs.size())
      name += fmt::format("_{}", outputs.size());
    if (graph[port].rank() == 0) fail<ShapeError>("the output \"{}\" has no batch axis", name);
    outputs.push_back({name, graph[port].spec(), sparse});
  }
}

}  // namespace reel::cli
