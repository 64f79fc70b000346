#include "compile.hpp"

#include <algorithm>
#include <reel/internal/fail.hpp>

#include "json.hpp"
#include "objects.hpp"

namespace reel::keras {

namespace {

bool is_dict(const Config& value) { return value.is_object() && class_of(value).empty(); }

/// What Keras knows each of a model's outputs by: the key of a dict, or else its layer's name.
std::vector<std::string> output_keys(const Config& model, const Layer& built) {
  std::vector<std::string> keys = output_names(built);
  const Config& outputs = member(model.at("config"), "output_layers");
  if (outputs.is_object() && outputs.keys().size() == keys.size()) {
    keys = outputs.keys();
    std::ranges::sort(keys);
  }
  return keys;
}

/// A setting that is one value for all outputs, a list, or a dict. `absent` is for null.
template <class Setting, class T, class Read>
void read_by_output(Setting& setting, const Config& value, const std::vector<std::string>& outputs,
                    const T& absent, const Read& read) {
  if (value.is_null()) return;
  const auto read_or_absent = [&](const Config& item) {
    return item.is_null() ? absent : read(item);
  };
  if (value.is_list()) {
    for (const Config& item : value.as_list()) setting.each.push_back(read_or_absent(item));
  } else if (!is_dict(value)) {
    setting.all = read(value);
  } else if (outputs.empty() && value.keys().size() == 1) {
    setting.all = read_or_absent(value.values()[0]);
  } else {
    for (const std::string& key : value.keys()) {
      if (!std::ranges::contains(outputs, key)) {
        fail<ValueError>("the model has no output \"{}\"", key);
      }
    }
    for (const std::string& key : outputs)
      setting.each.push_back(read_or_absent(member(value, key)));
  }
}

Metrics read_metrics(const Config& nest) {
  if (nest.is_null()) return {};
  if (!nest.is_list()) return {Metric::from_config(nest)};
  Metrics all;
  for (const Config& item : nest.as_list()) {
    for (const Metric& metric : read_metrics(item)) all.push_back(metric);
  }
  return all;
}

/// With one value for each of `outputs`, or the only value if there is one output.
template <class T, class Item, class Write>
Config write_by_output(const ByOutput<T, Item>& setting, const std::vector<std::string>& outputs,
                       const T& absent, const Write& write) {
  if (!setting.all && setting.each.empty()) return {};
  std::vector<T> values(std::max<size_t>({outputs.size(), setting.each.size(), 1}),
                        setting.all.value_or(absent));
  for (size_t i = 0; i < setting.each.size(); ++i) {
    size_t place = i;
    if (!setting.names.empty()) {
      const auto named = std::ranges::find(outputs, setting.names[i]);
      if (named != outputs.end()) place = named - outputs.begin();
    }
    values[place] = setting.each[i];
  }
  Config list = Config::list();
  for (const T& value : values) list.push_back(write(value));
  return values.size() == 1 ? list.as_list()[0] : list;
}

Config write_loss(const Loss& loss) {
  return loss.defined() ? export_object(loss.config(), "keras.losses") : Config();
}

Config write_metrics(const Metrics& metrics) {
  Config list = Config::list();
  for (const Metric& metric : metrics)
    list.push_back(export_object(metric.config(), "keras.metrics"));
  return list;
}

}  // namespace

CompileOptions read_compile_options(const Config& model, const Layer& built) {
  Config settings = import_value(model.at("compile_config"));
  const std::vector<std::string> outputs = output_keys(model, built);
  CompileOptions options;
  if (const Config optimizer = settings.take("optimizer"); !optimizer.is_null()) {
    options.optimizer = Optimizer::from_config(optimizer);
  }
  read_by_output(options.loss, settings.take("loss"), outputs, Loss(), Loss::from_config);
  read_by_output(options.loss_weights, settings.take("loss_weights"), outputs, 1.0,
                 Codec<double>::decode);
  for (const auto& [key, setting] : {std::pair("metrics", &options.metrics),
                                     std::pair("weighted_metrics", &options.weighted_metrics)}) {
    const Config value = settings.take(key);
    // With one output a list is its metrics, and with several it has an item for each.
    if (value.is_list() && outputs.size() <= 1) {
      setting->all = read_metrics(value);
    } else {
      read_by_output(*setting, value, outputs, Metrics(), read_metrics);
    }
  }
  for (const std::string& key : settings.keys()) {
    // These choose only how Keras runs the steps.
    if (!is_among(key, "run_eagerly steps_per_execution jit_compile")) {
      fail<ValueError>("the option \"{}\" is not supported", key);
    }
  }
  return options;
}

Config write_compile_options(const Model& model) {
  const CompileOptions& options = model.compile_options();
  if (options.train_step || options.test_step) {
    fail<ValueError>("a step of your own cannot be saved; save with `.compile = false`");
  }
  std::vector<std::string> outputs = output_names(model);
  if (outputs.empty()) outputs.resize(graph_of(model).outputs.size());
  return Config::object(
      {{"optimizer", export_object(options.optimizer.config(), "keras.optimizers")},
       {"loss", write_by_output(options.loss, outputs, Loss(), write_loss)},
       {"loss_weights", write_by_output(options.loss_weights, outputs, 1.0, Codec<double>::encode)},
       {"metrics", write_by_output(options.metrics, outputs, Metrics(), write_metrics)},
       {"weighted_metrics",
        write_by_output(options.weighted_metrics, outputs, Metrics(), write_metrics)}});
}

}  // namespace reel::keras
