
#include "data/arguments.hpp"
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
  const detail::BesideFit beside_fit(ModelState::of(model));
  // A fixed seed: the result is repeatable, and later draws do not depend on whether this ran.
  detail::Feed feed("evaluation data", batches, trainer, detail::Feed::Position());
  return detail::run_evaluation(trainer, feed, callbacks, &bar);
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

}  // namespace reel
