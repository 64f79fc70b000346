// Saving a model, and loading into one that exists.
#include <reel/internal/reader.hpp>

#include "checkpoint/checkpoint.hpp"
#include "model_state.hpp"

namespace reel {

using detail::Checkpoint;
using detail::ModelState;

namespace {

void require_built(const Model& model) {
  if (!model.built())
    fail("the model has no weights yet; give it an Input, build it or call it first");
}

/// Reads `path` once rank 0 has finished any save that it was making.
Checkpoint read_on_all_ranks(const Model& model, const std::string& path) {
  ModelState::of(model).replicas().barrier();
  return Checkpoint(path);
}

}  // namespace

Checkpoint detail::weights_checkpoint(const Model& model) {
  require_built(model);
  Checkpoint checkpoint;
  checkpoint.add(Checkpoint::weights, model.named_weights());
  return checkpoint;
}

Checkpoint detail::whole_checkpoint(const Model& model) {
  Checkpoint checkpoint = weights_checkpoint(model);
  checkpoint.add(Checkpoint::layer_state, model.named_state());
  checkpoint.add_note("architecture", model.config());
  if (!model.compiled()) return checkpoint;
  checkpoint.add_optimizer(model);
  // A file holds no code, and without it the other settings would train the model in another way.
  const CompileOptions& options = model.compile_options();
  if (!options.train_step && !options.test_step && options.optimizer.has_config())
    checkpoint.add_note("compile", to_config(options));
  return checkpoint;
}

void detail::restore_model(const Model& model, const Checkpoint& checkpoint) {
  if (!checkpoint.has_note("architecture"))
    fail<FileError>("it holds only weights; call load_weights");
  Checkpoint::Changes changes;
  checkpoint.stage(Checkpoint::weights, model.named_weights(), changes);
  checkpoint.stage(Checkpoint::layer_state, model.named_state(), changes);
  if (model.compiled() && checkpoint.has_note("optimizer"))
    checkpoint.stage_optimizer(model, changes);
  changes.apply();
}

void Model::save_weights(const std::string& path) const {
  Checkpoint checkpoint =
      with_context("save_weights", [&] { return detail::weights_checkpoint(*this); });
  if (ModelState::of(*this).is_chief()) checkpoint.write(path);
}

void Model::save(const std::string& path) const {
  Checkpoint checkpoint = with_context("save", [&] { return detail::whole_checkpoint(*this); });
  if (ModelState::of(*this).is_chief()) checkpoint.write(path);
}

void Model::load_weights(const std::string& path) const {
  with_context("load_weights", [&] { require_built(*this); });
  const Checkpoint checkpoint = read_on_all_ranks(*this, path);
  Checkpoint::Changes changes;
  io::reading(path, [&] { checkpoint.stage(Checkpoint::weights, named_weights(), changes); });
  changes.apply();
}

void Model::load_checkpoint(const std::string& path) const {
  with_context("load_checkpoint", [&] { require_built(*this); });
  const Checkpoint checkpoint = read_on_all_ranks(*this, path);
  io::reading(path, [&] { detail::restore_model(*this, checkpoint); });
  // All ranks now hold the generators of rank 0, and must part ways again.
  if (compiled()) state_->trainer->mark_unsynchronized();
}

}  // namespace reel
