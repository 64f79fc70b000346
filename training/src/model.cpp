#include <reel/internal/fail.hpp>

#include "data/arguments.hpp"
#include "model_state.hpp"
#include "progress_bar.hpp"

namespace reel {

using detail::ModelState;
using detail::Phase;

ModelState& ModelState::of(const Model& model) {
  if (!model.state_) fail("the model is undefined: it was never given any layers");
  return *model.state_;
}

detail::Trainer& ModelState::trainer_of(const Model& model, std::string_view caller) {
  const ModelState& state = of(model);
  if (!state.trainer) fail("{}: the model is not compiled; call compile first", caller);
  return *state.trainer;
}

namespace {

Logs run_alone(detail::Trainer& trainer, Phase phase, Batch batch,
               const ClassWeights& class_weight) {
  if (batch.size() == 0) detail::refuse_empty("batch");
  if (!class_weight.empty()) batch = detail::weighted_by_class(batch, class_weight);
  if (trainer.strategy() != nullptr) batch = trainer.replicas().share_of(batch);
  trainer.run(phase, batch, /*alone=*/true);
  return trainer.logs();
}

}  // namespace

Model::Model(Layer layer) : Layer(std::move(layer)) {
  if (defined()) state_ = std::make_shared<ModelState>(*this);
}

void Model::summary() const {
  if (!ModelState::of(*this).is_chief()) return;
  std::string table = Layer::summary();
  if (table.ends_with('\n')) table.pop_back();
  detail::print_line(table);
}

void Model::compile(const CompileOptions& options) const {
  ModelState& state = ModelState::of(*this);
  with_context("compile", [&] {
    if (state.fitting) fail("the model is being fitted; stop that first");
    state.trainer = std::make_unique<detail::Trainer>(state.inputs, options);
  });
}

bool Model::compiled() const { return ModelState::of(*this).trainer != nullptr; }

const CompileOptions& Model::compile_options() const {
  return ModelState::trainer_of(*this, "compile_options").options();
}

const Optimizer& Model::optimizer() const {
  return ModelState::trainer_of(*this, "optimizer").options().optimizer;
}

Metrics Model::metrics() const { return compiled() ? state_->trainer->metrics().all() : Metrics(); }

void Model::stop_training() const { ModelState::of(*this).stop_training = true; }

Logs Model::train_on_batch(TensorGroup x, TensorGroup y, const OnBatchOptions& options) const {
  return run_alone(ModelState::trainer_of(*this, "train_on_batch"), Phase::train,
                   {std::move(x), std::move(y), options.sample_weight}, options.class_weight);
}

Logs Model::test_on_batch(TensorGroup x, TensorGroup y, const OnBatchOptions& options) const {
  const detail::BesideFit beside_fit(ModelState::of(*this));
  return run_alone(ModelState::trainer_of(*this, "test_on_batch"), Phase::test,
                   {std::move(x), std::move(y), options.sample_weight}, options.class_weight);
}

}  // namespace reel
