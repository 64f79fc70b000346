#include <reel/core/no_recording.hpp>
#include <reel/internal/fail.hpp>
#include <reel/ops/joining.hpp>

#include "fit.hpp"

namespace reel {

Logs detail::run_evaluation(Trainer& trainer, Feed& feed, const CallbackList& callbacks,
                            ProgressBar* bar) {
  callbacks.call(&CallbackHooks::on_test_begin);
  trainer.metrics().reset();
  int64_t step = 0;
  while (const Batch* batch = feed.next()) {
    callbacks.call(&CallbackHooks::on_test_batch_begin, step);
    trainer.run(Phase::test, *batch);
    if (callbacks.follows_batches())
      callbacks.call(&CallbackHooks::on_test_batch_end, step, trainer.logs());
    ++step;
    if (bar != nullptr && bar->is_due()) bar->draw(step, trainer.metrics().logs());
  }
  Logs logs = trainer.logs();
  if (bar != nullptr) {
    bar->end_steps(step);
    bar->print_result(logs);
  }
  callbacks.call(&CallbackHooks::on_test_end, logs);
  return logs;
}

namespace {

using detail::ModelState;

Logs evaluate_batches(const Model& model, const Dataset& all, const EvaluateOptions& options) {
  detail::Trainer& trainer = ModelState::trainer_of(model, "evaluate");
  const Dataset batches = detail::limited(all, "steps", options.steps);
  detail::CallbackList callbacks(
      options.callbacks, model,
      {.steps = batches.size(), .verbose = options.verbose, .is_chief = trainer.is_chief()});
  detail::ProgressBar& bar =
      callbacks.bar.emplace(callbacks.run.verbose, "Evaluate", batches.size());
  // A fixed seed: the result is repeatable, and later draws do not depend on whether this ran.
  detail::Feed feed("evaluation data", batches, trainer, detail::Feed::Position());
  return detail::run_evaluation(trainer, feed, callbacks, &bar);
}

TensorGroup predict_batches(const Model& model, const Dataset& all, const PredictOptions& options) {
  ModelState& state = ModelState::of(model);
  const Dataset batches = detail::limited(all, "steps", options.steps);
  const NoRecording no_recording;
  detail::ProgressBar bar(state.is_chief() ? options.verbose : 0, "Predict", batches.size());

  std::unique_lock building(state.building);
  if (model.built()) building.unlock();
  std::vector<Tensors> pieces;
  int64_t step = 0;
  const Dataset::Reader next = batches.read({});
  while (const std::optional<Batch> batch = next()) {
    const CallContext inference;
    const TensorPack outputs = state.inputs.call(batch->x);
    if (building) building.unlock();
    pieces.resize(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) pieces[i].push_back(outputs[i]);
    ++step;
    if (bar.is_due()) bar.draw(step, {});
  }
  if (step == 0) fail<ValueError>("predict: the data is empty; it must hold at least one sample");
  bar.end_steps(step);
  bar.print_result({});

  Tensors joined;
  for (const Tensors& output : pieces)
    joined.push_back(step == 1 ? output[0] : concatenate(output));
  return joined;
}

Tensor only_output(const TensorGroup& outputs) {
  if (outputs.size() != 1)
    fail<ValueError>("predict: the model has {} outputs; call predict_outputs", outputs.size());
  return outputs.only();
}

TensorGroup named(const Model& model, const TensorGroup& outputs) {
  return {Tensors(outputs.all().begin(), outputs.all().end()),
          detail::names_of_outputs(model, outputs.size())};
}

TensorGroup predict_data(const Model& model, const TensorGroup& x, const PredictOptions& options) {
  return predict_batches(model, detail::batches_of("data", {x}, options.batch_size), options);
}

TensorGroup predict_data(const Model& model, const Dataset& batches,
                         const PredictOptions& options) {
  detail::refuse_with_dataset("batch_size", options.batch_size.has_value());
  return predict_batches(model, batches, options);
}

}  // namespace

Logs Model::evaluate(const TensorGroup& x, const TensorGroup& y,
                     const EvaluateOptions& options) const {
  const Batch all{x, y, options.sample_weight};
  return evaluate_batches(*this, detail::batches_of("evaluation data", all, options.batch_size),
                          options);
}

Logs Model::evaluate(const Dataset& batches, const EvaluateOptions& options) const {
  detail::refuse_with_dataset("batch_size", options.batch_size.has_value());
  detail::refuse_with_dataset("sample_weight", !options.sample_weight.empty());
  return evaluate_batches(*this, batches, options);
}

Tensor Model::predict(const TensorGroup& x, const PredictOptions& options) const {
  return only_output(predict_data(*this, x, options));
}

Tensor Model::predict(const Dataset& batches, const PredictOptions& options) const {
  return only_output(predict_data(*this, batches, options));
}

TensorGroup Model::predict_outputs(const TensorGroup& x, const PredictOptions& options) const {
  return named(*this, predict_data(*this, x, options));
}

TensorGroup Model::predict_outputs(const Dataset& batches, const PredictOptions& options) const {
  return named(*this, predict_data(*this, batches, options));
}

}  // namespace reel
