#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <reel/internal/fail.hpp>
#include <reel/layers/models.hpp>

#include "layer_state.hpp"
#include "runner.hpp"

namespace reel {

namespace {

/// The layer, the shape of its output, its parameters, and what it reads.
using Row = std::array<std::string, 4>;
constexpr size_t count_column = 2;

std::string with_commas(int64_t count) {
  std::string digits = fmt::to_string(count);
  for (size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string text_of(const std::vector<Shape>& shapes) {
  std::string text;
  for (const Shape& shape : shapes) text += (text.empty() ? "" : ", ") + detail::shape_text(shape);
  return text;
}

Row row_of(const Sublayer& part, const std::vector<Shape>& outputs) {
  return {fmt::format("{} ({})", part.role, part.layer.class_name()),
          outputs.empty() ? "?" : text_of(outputs),
          part.layer.built() ? with_commas(part.layer.count_params()) : "unbuilt", ""};
}

/// The shapes that each of `parts` gives when `model` first calls it; none if it does not.
std::vector<std::vector<Shape>> observe_shapes(const Layer& model,
                                               const std::vector<Sublayer>& parts) {
  std::vector<std::vector<Shape>> shapes(parts.size());
  if (!model.built() || parts.empty()) return shapes;
  std::vector<size_t> owners;
  const auto all_outputs = [&](std::span<const Tensor> inputs) {
    std::map<const LayerBase*, TensorPack> seen;
    detail::LayerRunner::observe(model, inputs, [&](const Layer& layer, const TensorPack& outputs) {
      seen.emplace(layer.as<LayerBase>(), outputs);
    });
    Tensors all;
    owners.clear();
    for (size_t i = 0; i < parts.size(); ++i) {
      const TensorPack& outputs = seen[parts[i].layer.as<LayerBase>()];
      all.append_range(outputs);
      owners.resize(all.size(), i);
    }
    return all;
  };
  try {
    const std::vector<Spec> specs =
        infer_specs(all_outputs, detail::placeholders_of(model.input_specs()));
    for (size_t i = 0; i < specs.size(); ++i) shapes[owners[i]].push_back(specs[i].shape);
  } catch (const Error&) {
    // A user's layer that reads values cannot run on placeholders. Its counts are still of use.
    return shapes;
  }
  return shapes;
}

std::vector<Row> rows_of_parts(const Layer& model) {
  const bool stands_alone = model.sublayers().empty() && model.class_name() != "Sequential";
  const std::vector<Sublayer> itself = {{model.name(), model}};
  const std::vector<Sublayer> parts = stands_alone ? itself : model.sublayers();
  const std::vector<std::vector<Shape>> shapes = observe_shapes(model, parts);
  std::vector<Row> rows = {{"Layer (type)", "Output shape", "Params", ""}};
  for (size_t i = 0; i < parts.size(); ++i) rows.push_back(row_of(parts[i], shapes[i]));
  return rows;
}

std::vector<Row> rows_of_graph(const Graph& graph) {
  using Kind = Graph::Node::Kind;
  std::vector<Row> rows = {{"Layer (type)", "Output shape", "Params", "Connected to"}};
  std::map<std::string, int> calls;
  for (const Graph::Node& node : graph.nodes) {
    if (node.kind == Kind::constant) continue;
    std::vector<Shape> shapes;
    for (const Tensor& output : node.outputs) shapes.push_back(output.shape());
    Row row = {fmt::format("{} ({})", node.name, node.kind == Kind::op ? "op" : "Input"),
               text_of(shapes), "0", ""};
    if (node.kind == Kind::layer) row = row_of({node.name, node.layer}, shapes);
    if (calls[node.name]++ > 0) row[count_column] = "shared";

    std::vector<std::string_view> sources;
    for (const auto& ports :
         {node.inputs, node.mask, node.initial_state, std::vector{node.attention_mask}}) {
      for (const Graph::Port port : ports) {
        if (port.node >= 0) sources.push_back(graph.nodes[port.node].name);
      }
    }
    row.back() = fmt::to_string(fmt::join(sources, ", "));
    rows.push_back(row);
  }
  return rows;
}

/// The rows in columns, with a rule under the first and under the last.
std::string table_of(const std::vector<Row>& rows) {
  std::array<size_t, 4> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  const size_t total = widths[0] + widths[1] + widths[2] + 4 + (widths[3] > 0 ? widths[3] + 2 : 0);
  const std::string rule = std::string(total, '-') + '\n';
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("{:<{}}  {:<{}}  {:>{}}{}{}\n", row[0], widths[0], row[1], widths[1],
                        row[2], widths[2], row[3].empty() ? "" : "  ", row[3]);
    if (&row == &rows.front()) text += rule;
  }
  return text + rule;
}

std::string total_of(std::string_view label, const Variables& weights) {
  int64_t count = 0;
  double bytes = 0;
  for (const Variable& weight : weights) {
    count += weight.size();
    bytes += static_cast<double>(weight.size() * size_of(weight.dtype()));
  }
  constexpr std::array units = {"B", "KB", "MB", "GB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{} params: {} ({:.{}f} {})\n", label, with_commas(count), bytes,
                     unit == 0 ? 0 : 2, units[unit]);
}

}  // namespace

std::string Layer::summary() const {
  const bool is_graph = !output_names(*this).empty();
  return fmt::format("Model: \"{}\"\n", name()) +
         table_of(is_graph ? rows_of_graph(graph_of(*this)) : rows_of_parts(*this)) +
         total_of("Total", weights()) + total_of("Trainable", trainable_weights()) +
         total_of("Non-trainable", non_trainable_weights());
}

}  // namespace reel
