#include <reel/core/generator.hpp>
#include <reel/internal/generator_state.hpp>
#include <reel/internal/option_ranges.hpp>
#include <reel/internal/reader.hpp>
#include <reel/ops/creation.hpp>
#include <reel/ops/views.hpp>
#include <reel/training/callbacks.hpp>

#include "checkpoint/checkpoint.hpp"
#include "fit.hpp"
#include "folders.hpp"

namespace reel::callbacks {

namespace {

using detail::Checkpoint;
using detail::Fit;

/// What must not change between a run and its resumption.
Config setup_of(Fit& fit) {
  const Replicas& replicas = fit.trainer().replicas();
  // Shards may differ in length, so rank 0's stands for them all. -1 carries an unknown length.
  const double length = replicas.sum(replicas.is_chief() ? fit.feed().size().value_or(-1) : 0);
  const auto batches = length >= 0 ? std::optional<int64_t>(length) : std::nullopt;
  return Config::object({{"batches in a pass", Codec<std::optional<int64_t>>::encode(batches)},
                         {"callbacks", fit.callbacks().hooks().size()},
                         {"ranks", replicas.size()}});
}

std::string rank_section(int rank) { return fmt::format("rank/{}/", rank); }
std::string callback_tensor(size_t callback, size_t index) {
  return fmt::format("callback/{}/{}", callback, index);
}

/// Adds what each rank has for itself: its layers' state, its generator and its running metrics.
void add_ranks(Checkpoint& backup, const detail::Trainer& trainer) {
  const auto add = [&](const std::string& name, const Tensor& own, bool same_shape) {
    const Tensors all = trainer.strategy() != nullptr
                            ? trainer.strategy()->all_gather(reshape(own, -1))
                            : Tensors{own};
    for (int rank = 0; rank < std::ssize(all); ++rank) {
      backup.add(rank_section(rank) + name,
                 same_shape ? reshape(all[rank], own.shape()) : all[rank]);
    }
  };
  for (const auto& [path, variable] : trainer.model().named_state()) {
    add(std::string(Checkpoint::layer_state) + path, variable.constant(), true);
  }
  add("generator", detail::to_tensor(random::default_generator()), true);
  std::vector<double> metrics;
  trainer.metrics().save_state(metrics);
  add("metrics", tensor(metrics), false);
}

Checkpoint backup_of(Fit& fit) {
  const Model& model = fit.callbacks().model;
  Checkpoint backup = detail::weights_checkpoint(model);
  backup.add_optimizer(model);
  add_ranks(backup, fit.trainer());

  Config callbacks = Config::list();
  for (const auto& hooks : fit.callbacks().hooks()) {
    const CallbackState state = hooks->state();
    for (size_t i = 0; i < state.tensors.size(); ++i)
      backup.add(callback_tensor(callbacks.as_list().size(), i), state.tensors[i]);
    callbacks.push_back(
        Config::object({{"values", state.values}, {"tensors", state.tensors.size()}}));
  }
  backup.add_note("fit", Config::object({{"setup", setup_of(fit)},
                                         {"progress", to_config(fit.progress())},
                                         {"position", to_config(fit.feed().position())},
                                         {"callbacks", callbacks}}));
  return backup;
}

void check_setup(const Config& saved, const Config& current) {
  for (const std::string& key : current.keys()) {
    if (saved.at(key) == current.at(key)) continue;
    fail("it is from a fit with {} {}, but this one has {}; remove it to start afresh",
         saved.at(key).dump(), key, current.at(key).dump());
  }
}

void restore_callbacks(const Checkpoint& backup, const Config& saved,
                       const detail::CallbackList& callbacks) {
  for (size_t i = 0; i < callbacks.hooks().size() && i < saved.as_list().size(); ++i) {
    const Config& entry = saved.as_list()[i];
    CallbackState state{entry.at("values")};
    for (int64_t j = 0; j < entry.at("tensors").as_int(); ++j)
      state.tensors.push_back(backup.tensors().at(callback_tensor(i, j)));
    callbacks.hooks()[i]->set_state(state);
  }
}

void resume(Fit& fit, const std::string& path) {
  const Checkpoint backup(path);
  const Model& model = fit.callbacks().model;
  detail::Trainer& trainer = fit.trainer();
  const std::string own = rank_section(trainer.replicas().rank());
  Checkpoint::Changes changes;
  detail::Feed::Position position;
  random::Generator generator;
  io::reading(path, [&] {
    const Config saved = backup.note("fit");
    check_setup(saved.at("setup"), setup_of(fit));
    backup.stage(Checkpoint::weights, model.named_weights(), changes);
    backup.stage(own + std::string(Checkpoint::layer_state), model.named_state(), changes);
    backup.stage_optimizer(model, changes);
    generator = detail::to_generator(backup.tensors().at(own + "generator"));
    position = from_config<detail::Feed::Position>(saved.at("position"));

    // What follows belongs to this run alone, which an error ends.
    fit.progress() = from_config<Fit::Progress>(saved.at("progress"));
    if (fit.progress().steps > 0)
      trainer.resume_metrics(backup.tensors().at(own + "metrics").to_vector<double>());
    restore_callbacks(backup, saved.at("callbacks"), fit.callbacks());
  });
  fit.feed().seek(position);
  io::reading(path, [&] { changes.apply(); });
  random::default_generator() = generator;
}

class BackupHooks final : public CallbackHooks, detail::Resumer {
 public:
  BackupHooks(const std::string& folder, const BackupAndRestoreOptions& options)
      : path_(std::filesystem::path(folder) / "backup.safetensors"), options_(options) {
    require_at_least({"BackupAndRestore", "save_freq"}, options.save_freq, 1);
  }

  void on_train_begin() override {
    if (owner().resumer != nullptr) fail<ValueError>("BackupAndRestore: a fit takes only one");
    owner().resumer = this;
  }

 private:
  void after_begin(Fit& fit) override {
    if (run().is_chief) detail::make_folders_for(path_);
    // A backup of the very start keeps the first weights and seeds, and proves the folder writable.
    if (!has_backup(fit.trainer().replicas())) return save(fit);
    resume(fit, path_);
    if (run().verbose > 0) {
      print(fmt::format("Resuming from {}, after {} epochs and {} batches", path_,
                        fit.progress().epoch, fit.progress().steps));
    }
  }

  void after_step(Fit& fit) override {
    if (options_.save_freq && ++batches_since_save_ >= *options_.save_freq && fit.epoch_goes_on())
      save(fit);
  }

  void after_epoch(Fit& fit) override { save(fit); }

  void after_end() override {
    if (!options_.delete_checkpoint || !run().is_chief) return;
    std::error_code error;
    std::filesystem::remove(path_, error);
    if (error) fail<FileError>("{}: cannot remove it: {}", path_, error.message());
  }

  bool has_backup(const Replicas& replicas) const {
    std::error_code error;
    const double found = replicas.sum(std::filesystem::exists(path_, error) ? 1 : 0);
    if (found > 0 && found < replicas.size()) {
      fail<FileError>(
          "{}: only {} of the {} ranks see it; put the folder where they all can read it", path_,
          found, replicas.size());
    }
    return found > 0;
  }

  void save(Fit& fit) {
    Checkpoint backup = with_context("BackupAndRestore", [&] { return backup_of(fit); });
    if (run().is_chief) backup.write(path_);
    batches_since_save_ = 0;
  }

  std::string path_;
  BackupAndRestoreOptions options_;
  int64_t batches_since_save_ = 0;
};

}  // namespace

BackupAndRestore::BackupAndRestore(const std::string& backup_dir,
                                   const BackupAndRestoreOptions& options)
    : Callback(BackupHooks(backup_dir, options)) {}

}  // namespace reel::callbacks
