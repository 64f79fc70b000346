#include "graph_def.hpp"

#include <reel/internal/fail.hpp>
#include <unordered_map>

#include "protos.hpp"
#include "tags.hpp"

namespace reel::summary {

namespace {

using proto::Attribute;
using proto::Builder;

/// "add", "add_1", "add_2".
std::vector<std::string> unique_names(const Graph& graph) {
  std::vector<std::string> names;
  std::unordered_map<std::string, int> uses;
  for (const Graph::Node& node : graph.nodes) {
    const std::string stem = make_tag(node.name);
    std::string name = stem;
    while (!uses.try_emplace(name, 0).second) name = fmt::format("{}_{}", stem, ++uses[stem]);
    names.push_back(std::move(name));
  }
  return names;
}

template <class Fill>
void add_attribute(Builder<proto::Node>& node, const std::string& key, const Fill& fill) {
  Builder<proto::MapEntry> entry(node, proto::Node::attr);
  entry.add_string(proto::MapEntry::key, valid_utf8(key));
  Builder<Attribute> value(entry, proto::MapEntry::value);
  fill(value);
}

void add_attributes(Builder<proto::Node>& out, const Graph::Node& node) {
  for (size_t i = 0; i < node.attributes.keys().size(); ++i) {
    const Config& setting = node.attributes.values()[i];
    add_attribute(out, node.attributes.keys()[i], [&](Builder<Attribute>& value) {
      value.add_bytes(Attribute::string,
                      setting.is_string() ? setting.as_string() : setting.dump());
    });
  }
  if (node.outputs.empty()) return;
  add_attribute(out, "T", [&](Builder<Attribute>& value) {
    value.add_enum(Attribute::type, proto::type_of(node.outputs[0].dtype));
  });
  add_attribute(out, "_output_shapes", [&](Builder<Attribute>& value) {
    Builder<Attribute> list(value, Attribute::list);  // a list numbers its fields as a value does
    for (const Spec& spec : node.outputs) {
      list.add_message(Attribute::shape, proto::encode_shape(spec.shape));
    }
  });
}

}  // namespace

std::string encode_graph(const Graph& graph) {
  const std::vector<std::string> names = unique_names(graph);
  std::string encoded;
  Builder<proto::Graph> out(encoded);
  for (size_t i = 0; i < names.size(); ++i) {
    Builder<proto::Node> node(out, proto::Graph::node);
    node.add_string(proto::Node::name, names[i]);
    node.add_string(proto::Node::op, valid_utf8(graph.nodes[i].op));
    for (const auto& [from, output] : graph.nodes[i].inputs) {
      if (from >= i || output >= graph.nodes[from].outputs.size()) {
        fail<ValueError>("graph: \"{}\" takes output {} of node {}, which no earlier node has",
                         names[i], output, from);
      }
      node.add_string(proto::Node::input,
                      output == 0 ? names[from] : fmt::format("{}:{}", names[from], output));
    }
    add_attributes(node, graph.nodes[i]);
  }
  Builder<proto::Versions>(out, proto::Graph::versions).add_int32(proto::Versions::producer, 22);
  return encoded;
}

}  // namespace reel::summary
