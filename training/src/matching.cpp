#include "matching.hpp"

#include <reel/layers/models.hpp>

#include "names.hpp"

namespace reel::detail {

Tensors InputOrder::by_position(const TensorGroup& x) const {
  std::call_once(named_, [&] {
    const Graph graph = with_context("inputs by name", [&] { return graph_of(model_); });
    for (const Graph::Port port : graph.inputs) names_.push_back(graph.nodes[port.node].name);
  });
  for (const std::string& name : x.names()) require_name(names_, name, "input");
  Tensors inputs;
  for (const std::string& name : names_)
    inputs.push_back(x.all()[require_name(x.names(), name, "tensor for the input")]);
  return inputs;
}

std::vector<std::string> names_of_outputs(const Layer& model, size_t count) {
  std::vector<std::string> names = output_names(model);
  if (names.size() == count && !repeated_name(names)) return names;
  names.clear();
  for (size_t i = 1; i <= count; ++i) names.push_back(fmt::format("output_{}", i));
  return names;
}

void check_matches(std::string_view what, size_t count, std::span<const std::string> names,
                   std::span<const std::string> outputs) {
  if (count != (names.empty() ? outputs : names).size()) {
    fail<ValueError>("{}: got {} for the {} outputs [{}]", what, count, outputs.size(),
                     fmt::join(outputs, ", "));
  }
  with_context(what, [&] {
    for (const std::string& name : names) require_name(outputs, name, "output");
    if (const auto name = repeated_name(names)) fail<ValueError>("\"{}\" is given twice", *name);
  });
}

}  // namespace reel::detail
