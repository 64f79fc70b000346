#include "checkpoint/checkpoint.hpp"

#include <algorithm>
#include <reel/internal/keras_file.hpp>
#include <reel/internal/reader.hpp>
#include <set>
#include <unordered_map>

namespace reel::detail {

namespace {

constexpr std::string_view optimizer_section = "optimizer/";

/// What an optimizer's state belongs to, as the paths of weights.
struct OptimizerLayout {
  std::vector<std::string> variables{};
  std::vector<std::string> excluded_from_weight_decay{};
  REEL_OPTIONS(variables, excluded_from_weight_decay)
};

std::string joined(std::string_view section, std::string_view name) {
  return fmt::format("{}{}", section, name);
}

}  // namespace

Checkpoint::Checkpoint(const std::string& path) {
  io::reading(path, [&] {
    if (is_keras_file(path))
      fail("it is no checkpoint of reel's; keras::load and keras::load_weights open Keras's files");
  });
  tensors_ = io::load_safetensors(path, &notes_);
  io::reading(path, [&] {
    if (notes_["format"] != "reel")
      fail("not a checkpoint of reel's; io::load_safetensors reads any safetensors file");
    const int64_t version = note("format_version").as_int();
    if (version < 1 || version > format_version) {
      fail("its format version is {}, but this release reads only up to {}", version,
           format_version);
    }
  });
}

void Checkpoint::write(const std::string& path) {
  notes_["format"] = "reel";
  add_note("format_version", format_version);
  io::save_safetensors(path, tensors_, notes_);
}

void Checkpoint::add(std::string_view section, const std::vector<NamedVariable>& variables) {
  for (const auto& [path, variable] : variables) add(joined(section, path), variable.constant());
}

void Checkpoint::add_optimizer(const Model& model) {
  const Optimizer& optimizer = model.optimizer();
  OptimizerLayout layout;
  if (optimizer.built()) {
    std::unordered_map<uint64_t, std::string> paths;
    for (const auto& [path, variable] : model.named_weights()) paths[variable.id()] = path;
    for (const Variable& variable : optimizer.trainable_variables()) {
      const auto path = paths.find(variable.id());
      if (path == paths.end())
        fail<ValueError>("the optimizer also trains \"{}\", which is no weight of this model",
                         variable.name());
      layout.variables.push_back(path->second);
      if (optimizer.is_excluded_from_weight_decay(variable))
        layout.excluded_from_weight_decay.push_back(path->second);
    }
  }
  add_note("optimizer", to_config(layout));
  const Tensors state = optimizer.state();
  const std::vector<std::string> names = optimizer.state_names();
  for (size_t i = 0; i < state.size(); ++i) add(joined(optimizer_section, names[i]), state[i]);
}

Config Checkpoint::note(const std::string& key) const {
  if (!has_note(key)) fail<FileError>("it holds no \"{}\"", key);
  return with_context(key, [&] { return Config::parse(notes_.at(key)); });
}

Tensors Checkpoint::matching(std::string_view section, std::span<const std::string> names,
                             std::span<const Spec> specs) const {
  Tensors values;
  std::set<std::string> wanted;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string& name = *wanted.insert(joined(section, names[i])).first;
    const auto found = tensors_.find(name);
    if (found == tensors_.end()) fail<FileError>("it has no \"{}\", which the model needs", name);
    const Tensor& value = values.emplace_back(found->second);
    if (value.spec() != specs[i]) {
      fail<FileError>("its \"{}\" is {} {}, but the model's is {} {}", name, value.dtype(),
                      value.shape(), specs[i].dtype, specs[i].shape);
    }
  }
  for (auto at = tensors_.lower_bound(std::string(section));
       at != tensors_.end() && at->first.starts_with(section); ++at) {
    if (!wanted.contains(at->first))
      fail<FileError>("the model has no place for its {}", io::excerpt(at->first));
  }
  return values;
}

void Checkpoint::stage(std::string_view section, const std::vector<NamedVariable>& variables,
                       Changes& changes) const {
  std::vector<std::string> names;
  std::vector<Spec> specs;
  for (const auto& [path, variable] : variables) {
    names.push_back(path);
    specs.push_back(variable.constant().spec());
  }
  changes.emplace_back([variables, values = matching(section, names, specs)] {
    for (size_t i = 0; i < values.size(); ++i) variables[i].variable.assign(values[i]);
  });
}

void Checkpoint::stage_optimizer(const Model& model, Changes& changes) const {
  const Optimizer& optimizer = model.optimizer();
  const auto layout = from_config<OptimizerLayout>(note("optimizer"));
  std::map<std::string, Variable> by_path;
  for (const auto& [path, variable] : model.named_weights()) by_path[path] = variable;
  const auto variables_at = [&](const std::vector<std::string>& paths) {
    Variables variables;
    for (const std::string& path : paths) {
      if (!by_path.contains(path))
        fail<FileError>("its optimizer trains {}, which the model lacks", io::excerpt(path));
      variables.push_back(by_path[path]);
    }
    return variables;
  };
  const Variables trained = variables_at(layout.variables);
  const Variables excluded = variables_at(layout.excluded_from_weight_decay);

  // Building only makes the slots that the first step would.
  if (!optimizer.built() && !trained.empty()) optimizer.build(trained);
  if (optimizer.built() && !std::ranges::equal(trained, optimizer.trainable_variables(), {},
                                               &Variable::id, &Variable::id)) {
    fail<FileError>("its optimizer trains other weights than this model's does");
  }
  std::vector<Spec> specs;
  for (const Tensor& value : optimizer.state()) specs.push_back(value.spec());
  // First, since only the optimizer can tell whether the values are in range.
  changes.insert(
      changes.begin(),
      [optimizer, excluded, state = matching(optimizer_section, optimizer.state_names(), specs)] {
        optimizer.set_state(state);
        if (!excluded.empty()) optimizer.exclude_from_weight_decay(excluded);
      });
}

}  // namespace reel::detail
