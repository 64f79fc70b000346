#include "record.hpp"

namespace reel::detail {

TapeGraph graph_of(Record& record) {
  using Origin = TapeGraph::Origin;
  Variables variable_in(record.slot_count);
  for (const Variable& variable : record.variables) {
    variable_in[record.slots.find(variable.id())] = variable;
  }

  TapeGraph graph;
  std::vector<int> value_in(record.slot_count, -1);
  const auto value_of = [&](const Edge& edge) {
    if (edge.slot != no_slot && value_in[edge.slot] >= 0) return value_in[edge.slot];
    const int index = static_cast<int>(graph.values.size());
    TapeGraph::Value& value = graph.values.emplace_back();
    value.spec = {edge.shape, edge.dtype};
    if (edge.slot == no_slot) return index;
    value.variable = variable_in[edge.slot];
    value.origin = value.variable.defined() ? Origin::variable : Origin::watched;
    return value_in[edge.slot] = index;
  };

  for (const Step& step : record.steps) {
    TapeGraph::Op op{.name = std::string(step.rule->name())};
    for (const Edge& edge : record.inputs_of(step)) {
      if (edge.is_present) op.inputs.push_back(value_of(edge));
    }
    for (const Edge& edge : record.outputs_of(step)) {
      op.outputs.push_back(value_of(edge));
      TapeGraph::Value& value = graph.values.back();
      value.origin = Origin::op;
      value.op = static_cast<int>(graph.ops.size());
      value.output = static_cast<int>(op.outputs.size()) - 1;
    }
    graph.ops.push_back(std::move(op));
  }
  return graph;
}

}  // namespace reel::detail
