#include "data.hpp"

#include <strings.h>

#include <algorithm>
#include <reel/internal/reader.hpp>
#include <reel/io.hpp>

namespace reel::cli {

namespace {

using Names = std::vector<std::string>;

Names names_of(const std::vector<End>& ends) {
  Names names;
  for (const End& end : ends) names.push_back(end.name);
  return names;
}

bool has(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

void require_one_each(const Names& given, const std::vector<End>& ends, std::string_view flag) {
  if (given.size() != ends.size()) {
    fail<ValueError>("--{} has {} names, but needs one for each of {}", flag, given.size(),
                     io::excerpts(names_of(ends)));
  }
}

/// The arrays that `--flag` names; or else the one called `flag`, or those named as `ends` are.
Tensors choose_arrays(const io::TensorMap& arrays, Names names, const std::vector<End>& ends,
                      const std::string& flag) {
  if (names.empty())
    names = ends.size() == 1 && !arrays.contains(ends[0].name) ? Names{flag} : names_of(ends);
  require_one_each(names, ends, flag);
  Tensors chosen;
  with_context("--" + flag, [&] {
    for (const std::string& name : names) chosen.push_back(arrays.at(name));
  });
  return chosen;
}

Batch from_arrays(const io::TensorMap& arrays, const Signature& model, Targets targets,
                  const DataOptions& options) {
  Batch batch{choose_arrays(arrays, options.x, model.inputs, "x")};
  if (targets == Targets::unwanted) return batch;
  batch.y = choose_arrays(arrays, options.y, model.outputs, "y");
  if (!options.sample_weight.empty() || arrays.contains("sample_weight")) {
    batch.sample_weight =
        arrays.at(options.sample_weight.empty() ? "sample_weight" : options.sample_weight);
  }
  return batch;
}

/// Hands out `columns` to `ends` in turn: to a lone one all, and otherwise `width_of` each.
template <class Width>
std::vector<Names> share_out(const Names& columns, const std::vector<End>& ends,
                             std::string_view flag, const Width& width_of) {
  std::vector<Names> shares;
  int64_t needed = 0;
  for (const End& end : ends) {
    const int64_t width = width_of(end);
    const int64_t first = needed;
    needed += width == unknown ? std::max<int64_t>(std::ssize(columns) - first, 1) : width;
    if (needed <= std::ssize(columns))
      shares.emplace_back(columns.begin() + first, columns.begin() + needed);
  }
  if (needed != std::ssize(columns)) {
    fail<ValueError>(
        "the model needs {} columns for --{}, but got {}: {}; choose them with --x, --y or "
        "--ignore",
        needed, flag, columns.size(), io::excerpts(columns));
  }
  return shares;
}

Tensor read_samples(const io::Table& table, const Names& columns, const End& end, DType dtype,
                    const DataOptions& options) {
  const Tensor values = table.matrix(columns, {.dtype = dtype, .missing = options.missing});
  return reshape(values, end.spec.shape.with(0, table.rows()));
}

/// One column that says which class each row is, as numbers from 0 or as text.
Tensor read_class_ids(const io::Table& table, const std::string& column, const End& output,
                      DataOptions& options) {
  if (options.classes.empty() && table.is_numeric(column)) {
    return table.numbers(column, {.dtype = DType::int32});
  }
  io::Labels labels = table.labels(column, options.classes);
  const int64_t expected = std::max<int64_t>(output.width(), 2);
  if (std::ssize(labels.classes) != expected) {
    fail<ValueError>(
        "the model tells {} classes apart, but got {}: {}; list them all with --classes", expected,
        labels.classes.size(), io::excerpts(labels.classes));
  }
  options.classes = std::move(labels.classes);
  return labels.ids;
}

Tensors read_targets(const io::Table& table, const Names& columns, const Signature& model,
                     DataOptions& options) {
  const bool one_each = columns.size() == model.outputs.size();
  const auto shares = share_out(columns, model.outputs, "y",
                                [&](const End& end) { return one_each ? 1 : end.width(); });
  Tensors targets;
  for (size_t i = 0; i < shares.size(); ++i) {
    const End& output = model.outputs[i];
    const bool is_text = shares[i].size() == 1 && !table.is_numeric(shares[i][0]);
    const bool is_class = is_text || (shares.size() == 1 && !options.classes.empty()) ||
                          (one_each && output.width() > 1);
    if (is_class && shares[i].size() == 1) {
      DataOptions of_this_output;
      const Tensor ids = read_class_ids(table, shares[i][0], output,
                                        shares.size() == 1 ? options : of_this_output);
      targets.push_back(output.is_sparse || output.width() == 1 ? ids
                                                                : one_hot(ids, output.width()));
    } else {
      const End end = output.is_sparse ? End{output.name, {output.spec.shape.without(-1)}} : output;
      targets.push_back(read_samples(table, shares[i], end, float_dtype(output.spec.dtype), {}));
    }
  }
  return targets;
}

Batch from_table(const io::Table& table, const Signature& model, Targets targets,
                 DataOptions& options) {
  if (table.rows() == 0) fail<ValueError>("there are no rows below the header");
  const auto all_there = [&](const Names& names) {
    return std::all_of(names.begin(), names.end(), [&](const std::string& name) {
      return std::any_of(
          table.columns().begin(), table.columns().end(),
          [&](const std::string& column) { return strcasecmp(column.c_str(), name.c_str()) == 0; });
    });
  };
  Names y = options.y;
  if (y.empty() && all_there(names_of(model.outputs))) y = names_of(model.outputs);
  if (y.empty() && targets == Targets::wanted) {
    fail<ValueError>("say with --y which column to learn; there are {}",
                     io::excerpts(table.columns()));
  }
  if (options.x.empty() && all_there(names_of(model.inputs))) options.x = names_of(model.inputs);
  if (options.x.empty()) {
    Names others = options.ignore;
    if (targets == Targets::wanted || all_there(y)) others.insert(others.end(), y.begin(), y.end());
    if (!options.sample_weight.empty()) others.push_back(options.sample_weight);
    options.x = table.columns_except(others);
  }

  const auto shares =
      share_out(options.x, model.inputs, "x", [](const End& end) { return end.width(); });
  Tensors x;
  for (size_t i = 0; i < shares.size(); ++i) {
    x.push_back(
        read_samples(table, shares[i], model.inputs[i], model.inputs[i].spec.dtype, options));
  }
  if (targets == Targets::unwanted) return {x};
  return {x, read_targets(table, y, model, options),
          options.sample_weight.empty() ? Tensor() : table.numbers(options.sample_weight)};
}

bool is_sparse(const Model& model, size_t output, const std::string& name) {
  if (!model.compiled()) return false;
  const ByOutput<Loss>& losses = model.compile_options().loss;
  if (!losses.names.empty())
    output = std::find(losses.names.begin(), losses.names.end(), name) - losses.names.begin();
  const Loss loss = output < losses.each.size() ? losses.each[output] : losses.all.value_or(Loss());
  return loss.defined() && loss.config().at("class_name") == "SparseCategoricalCrossentropy";
}

std::vector<std::string> likeliest_classes(const Tensor& scores, const Names& classes) {
  const int64_t width = scores.shape(1);
  if (std::ssize(classes) != std::max<int64_t>(width, 2)) {
    fail<ValueError>("--classes has {} names, but the model has {} outputs", classes.size(), width);
  }
  if (width == 1 && any((scores < 0) | (scores > 1)).item<bool>()) {
    fail<ValueError>("--classes needs a lone output to be a probability, but it leaves [0, 1]");
  }
  Names names;
  for (const int id : (width == 1 ? scores > 0.5 : argmax(scores, 1)).to_vector<int32_t>()) {
    names.push_back(classes[id]);
  }
  return names;
}

}  // namespace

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
    if (has(names_of(outputs), name)) name += fmt::format("_{}", outputs.size());
    if (graph[port].rank() == 0) fail<ShapeError>("the output \"{}\" has no batch axis", name);
    outputs.push_back({name, graph[port].spec(), sparse});
  }
}

Batch read_data(const std::string& path, const Signature& model, Targets targets,
                DataOptions& options) {
  return with_context(path, [&] {
    if (path.ends_with(".npz")) return from_arrays(io::load_npz(path), model, targets, options);
    if (path.ends_with(".npy"))
      return from_arrays({{"x", io::load_npy(path)}}, model, targets, options);
    if (path.ends_with(".safetensors")) {
      return from_arrays(io::load_safetensors(path), model, targets, options);
    }
    return from_table(io::load_csv(path, options.csv), model, targets, options);
  });
}

void write_predictions(const std::string& path, const Signature& model, const TensorGroup& outputs,
                       const Names& classes) {
  io::TensorMap arrays;
  for (size_t i = 0; i < outputs.size(); ++i) arrays[model.outputs[i].name] = outputs.all()[i];
  if (path.ends_with(".npz")) return io::save_npz(path, arrays);
  if (path.ends_with(".npy")) return io::save_npy(path, outputs.only());
  if (path.ends_with(".safetensors")) return io::save_safetensors(path, arrays);

  std::vector<io::CsvColumn> columns;
  for (const End& output : model.outputs) {
    const Tensor& values = arrays.at(output.name);
    columns.emplace_back(output.name, reshape(values, {values.shape(0), -1}));
  }
  if (!classes.empty())
    columns.emplace_back("class", likeliest_classes(columns[0].numbers, classes));
  io::save_csv(path, columns);
}

}  // namespace reel::cli
