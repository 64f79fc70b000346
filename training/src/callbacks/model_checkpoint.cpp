#include <fmt/args.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <reel/internal/option_ranges.hpp>

#include "callbacks/monitor.hpp"
#include "checkpoint/checkpoint.hpp"
#include "folders.hpp"

namespace reel::callbacks {

namespace {

class CheckpointHooks : public CallbackHooks {
 public:
  CheckpointHooks(std::string pattern, const ModelCheckpointOptions& options)
      : pattern_(std::move(pattern)),
        options_(options),
        monitor_("ModelCheckpoint", options.monitor, options.mode),
        memory_{.best = options.initial_value_threshold} {
    require_at_least({"ModelCheckpoint", "save_freq"}, options.save_freq, 1);
  }

  // Finds now whatever would make the first save fail.
  void on_train_begin() override {
    RunInfo known = run();
    if (options_.save_freq &&
        known.log_names) {  // between batches there are only the running metrics
      known.validates = false;
      known.log_names->resize(model().metrics().size());
      if (options_.save_best_only && std::ranges::count(*known.log_names, options_.monitor) == 0) {
        fail<ValueError>(
            "ModelCheckpoint: \"{}\" is not logged between batches, so it cannot be monitored with "
            "save_freq",
            options_.monitor);
      }
    }
    if (options_.save_best_only) monitor_.begin(model(), known);
    if (model().built()) with_context("ModelCheckpoint", [&] { return contents(); });
    if (known.log_names)
      path_for(0, Logs(std::make_shared<std::vector<std::string>>(*known.log_names)));
    if (run().is_chief) detail::make_folders_for(pattern_.substr(0, pattern_.find('{')));
    std::error_code unknown_kind;
    if (pattern_.empty() || pattern_.ends_with('/') ||
        std::filesystem::is_directory(pattern_, unknown_kind)) {
      fail<ValueError>("ModelCheckpoint: filepath is \"{}\", but must name a file", pattern_);
    }
  }

  void on_train_batch_end(int64_t batch, const Logs& logs) override {
    if (!options_.save_freq || ++memory_.batches < *options_.save_freq) return;
    memory_.batches = 0;
    save(batch, logs);
  }

  void on_epoch_end(int64_t /*epoch*/, Logs& logs) override {
    if (!options_.save_freq) save(0, logs);
  }

  CallbackState state() const override { return {to_config(memory_)}; }
  void set_state(const CallbackState& state) override {
    memory_ = from_config<Memory>(state.values);
  }

 private:
  struct Memory {
    std::optional<double> best{};
    int64_t batches = 0;
    REEL_OPTIONS(best, batches)
  };

  detail::Checkpoint contents() const {
    return options_.save_weights_only ? detail::weights_checkpoint(model())
                                      : detail::whole_checkpoint(model());
  }

  std::string path_for(int64_t batch, const Logs& logs) const {
    fmt::dynamic_format_arg_store<fmt::format_context> fields;
    fields.push_back(fmt::arg("epoch", run().epoch + 1));
    if (options_.save_freq) fields.push_back(fmt::arg("batch", batch + 1));
    for (size_t i = 0; i < logs.size(); ++i)
      fields.push_back(fmt::arg(logs.names()[i].c_str(), logs.values()[i]));
    // A value that this epoch did not log, as between validations, is written as nan.
    if (!options_.save_freq && run().log_names) {
      for (const std::string& name : *run().log_names) {
        if (!logs.contains(name))
          fields.push_back(fmt::arg(name.c_str(), std::numeric_limits<double>::quiet_NaN()));
      }
    }
    try {
      return fmt::vformat(pattern_, fields);
    } catch (const fmt::format_error& error) {
      fail<ValueError>("ModelCheckpoint: cannot fill in \"{}\" from the epoch and [{}]: {}",
                       pattern_, fmt::join(logs.names(), ", "), error.what());
    }
  }

  void save(int64_t batch, const Logs& logs) {
    std::optional<double> value;
    if (options_.save_best_only) {
      value = monitor_.read(model(), logs);
      if (!value || !monitor_.beats(*value, memory_.best)) return;
    }
    if (run().is_chief) {
      const std::string path = path_for(batch, logs);
      detail::make_folders_for(path);
      contents().write(path);
      if (options_.verbose > 0) print(fmt::format("Epoch {}: saved {}", run().epoch + 1, path));
    }
    memory_.best = value;
  }

  std::string pattern_;
  ModelCheckpointOptions options_;
  detail::Monitor monitor_;
  Memory memory_;
};

}  // namespace

ModelCheckpoint::ModelCheckpoint(std::string filepath, const ModelCheckpointOptions& options)
    : Callback(std::make_shared<CheckpointHooks>(std::move(filepath), options),
               options.save_freq.has_value()) {}

}  // namespace reel::callbacks
