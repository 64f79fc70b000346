#include "fit.hpp"

#include <cmath>
#include <reel/internal/option_ranges.hpp>

#include "data/arguments.hpp"
#include "names.hpp"

namespace reel {

namespace detail {

namespace {

constexpr std::string_view training_data = "training data";
constexpr std::string_view validation_data = "validation data";

std::string validation_name(std::string_view name) {
  return fmt::format("{}{}", validation_prefix, name);
}

std::optional<Dataset> validation_batches(const ValidationData& data, const FitOptions& options) {
  require_at_least("validation_batch_size", options.validation_batch_size, 1);
  std::optional<Dataset> batches = data.dataset;
  if (batches)
    refuse_with_dataset("validation_batch_size", options.validation_batch_size.has_value());
  if (data.tensors) {
    batches = batches_of(
        validation_data, *data.tensors,
        options.validation_batch_size ? options.validation_batch_size : options.batch_size);
  }
  if (!batches) return std::nullopt;
  return limited(*batches, "validation_steps", options.validation_steps);
}

/// Moves the last `fraction` of `all` into the result.
ValidationData split_off(Batch& all, double fraction) {
  require_below_one("validation_split", fraction);
  const int64_t count = all.size();
  const auto kept = static_cast<int64_t>(std::floor(static_cast<double>(count) * (1 - fraction)));
  if (kept == 0 || kept == count) {
    fail<ValueError>(
        "validation_split {} of {} samples leaves the training or the validation data empty",
        fraction, count);
  }
  const Batch rest = all.slice(kept, count);
  all = all.slice(0, kept);
  return {rest.x, rest.y, rest.sample_weight};
}

}  // namespace

Fit::Fit(const Model& model, const Dataset& batches, std::optional<Dataset> validation,
         const FitOptions& options)
    : options_(options),
      state_(ModelState::of(model)),
      trainer_(ModelState::trainer_of(model, "fit")),
      callbacks_(options.callbacks, model,
                 {.epochs = options.epochs,
                  .steps = options.steps_per_epoch ? options.steps_per_epoch : batches.size(),
                  .verbose = options.verbose,
                  .validates = validation.has_value(),
                  .is_chief = trainer_.is_chief()}),
      feed_(training_data, batches, trainer_, options.initial_epoch),
      validation_(std::move(validation)),
      progress_{.epoch = options.initial_epoch} {
  require_at_least("epochs", options.epochs, 0);
  require_at_least("initial_epoch", options.initial_epoch, 0);
  require_at_least("steps_per_epoch", options.steps_per_epoch, 1);
  require_at_least("validation_freq", options.validation_freq, 1);
  if (batches.is_endless() && !options.steps_per_epoch &&
      options.epochs - options.initial_epoch > 1) {
    fail<ValueError>("the Dataset repeats without end, so steps_per_epoch is needed");
  }
  if (state_.fitting) fail("fit: this model is being fitted already");
  state_.fitting = true;
  state_.stop_training = false;
}

History Fit::run() {
  prepare();
  callbacks_.begin_training();
  Resumer* const resumer = callbacks_.resumer;
  if (resumer != nullptr) resumer->after_begin(*this);
  while (progress_.epoch < options_.epochs && !progress_.stopping) {
    run_epoch();
    if (resumer != nullptr) resumer->after_epoch(*this);
  }
  if (trainer_.options().optimizer.built()) trainer_.options().optimizer.finalize_variable_values();

  Logs last;
  for (size_t i = 0; i < progress_.last_names.size(); ++i)
    last.set(progress_.last_names[i], progress_.last_values.at(i));
  callbacks_.call(&CallbackHooks::on_train_end, last);
  if (resumer != nullptr) resumer->after_end();
  return std::move(progress_.history);
}

/// Finds, before any weight changes, whatever the first batches can show to be wrong.
void Fit::prepare() {
  const Batch& first = *feed_.peek();
  if (!trainer_.has_own_step(Phase::train)) {
    if (!trainer_.is_bound()) trainer_.rehearse(Phase::train, first);
    const Optimizer& optimizer = trainer_.options().optimizer;
    const Variables weights = trainer_.model().trainable_weights();
    if (!optimizer.built() && !weights.empty()) optimizer.build(weights);
  }
  // A stream is left unopened, in case it can be read only once.
  if (validation_ && !options_.validation_data.dataset && !trainer_.has_own_step(Phase::test)) {
    Feed feed(validation_data, *validation_, trainer_, Feed::Position());
    with_context(validation_data, [&] { trainer_.rehearse(Phase::test, *feed.peek()); });
  } else if (validation_ && trainer_.replicas().any(validation_->size() == 0)) {
    Feed(validation_data, *validation_, trainer_, Feed::Position()).peek();
  }
  trainer_.synchronize();

  if (!trainer_.is_bound()) return;
  std::vector<std::string>& names = callbacks_.run.log_names.emplace(trainer_.metrics().names());
  if (!validation_) return;
  for (const std::string& name : trainer_.metrics().names()) names.push_back(validation_name(name));
}

void Fit::run_epoch() {
  RunInfo& run = callbacks_.run;
  const int64_t epoch = run.epoch = progress_.epoch;
  run.samples = progress_.samples;
  if (progress_.steps == 0) {  // otherwise this resumes an epoch that had begun
    callbacks_.call(&CallbackHooks::on_epoch_begin, epoch);
    trainer_.metrics().reset();
  }
  ProgressBar& bar =
      callbacks_.bar.emplace(run.verbose, fmt::format("Epoch {}/{}", epoch + 1, options_.epochs),
                             run.steps, progress_.steps);
  run_steps();
  bar.end_steps(progress_.steps);

  Logs logs = trainer_.logs();
  if (validation_ && (epoch + 1) % options_.validation_freq == 0) validate(logs);
  bar.erase();
  callbacks_.call(&CallbackHooks::on_epoch_end, epoch, logs);
  bar.print_result(logs);

  progress_.history.append(epoch, logs);
  progress_ = {.epoch = epoch + 1,
               .stopping = should_stop(),
               .history = std::move(progress_.history),
               .last_names = {logs.names().begin(), logs.names().end()},
               .last_values = {logs.values().begin(), logs.values().end()}};
}

void Fit::run_steps() {
  ProgressBar& bar = *callbacks_.bar;
  while (const Batch* batch = next_batch()) {
    const int64_t step = progress_.steps;
    callbacks_.call(&CallbackHooks::on_train_batch_begin, step);
    trainer_.run(Phase::train, *batch);
    ++progress_.steps;
    callbacks_.run.samples = progress_.samples += feed_.samples();
    if (callbacks_.follows_batches())
      callbacks_.call(&CallbackHooks::on_train_batch_end, step, trainer_.logs());
    if (bar.is_due()) bar.draw(progress_.steps, trainer_.metrics().logs());
    if (should_stop()) return;
    if (callbacks_.resumer != nullptr) callbacks_.resumer->after_step(*this);
  }
  // A stream has now shown its length, so later epochs can tell the time left.
  if (!callbacks_.run.steps) callbacks_.run.steps = progress_.steps;
}

/// A request on any rank stops them all.
bool Fit::should_stop() const {
  return trainer_.replicas().any(state_.stop_training.load(std::memory_order_relaxed));
}

bool Fit::epoch_goes_on() {
  return options_.steps_per_epoch ? progress_.steps < *options_.steps_per_epoch
                                  : feed_.peek() != nullptr;
}

const Batch* Fit::next_batch() {
  if (!options_.steps_per_epoch) return feed_.next();
  if (!epoch_goes_on()) return nullptr;
  const Batch* batch = feed_.next();
  return batch != nullptr ? batch : feed_.next();
}

void Fit::validate(Logs& logs) {
  Feed feed(validation_data, *validation_, trainer_,
            Feed::Position{~feed_.position().seed, progress_.epoch});
  const Logs results = run_evaluation(trainer_, feed, callbacks_, nullptr);
  for (size_t i = 0; i < results.size(); ++i)
    logs.set(validation_name(results.names()[i]), results.values()[i]);
}

}  // namespace detail

History Model::fit(const TensorGroup& x, const TensorGroup& y, const FitOptions& options) const {
  Batch all{x, y, options.sample_weight};
  ValidationData validation = options.validation_data;
  if (options.validation_split != 0) {
    if (validation.tensors || validation.dataset)
      fail<ValueError>("give validation_split or validation_data, not both");
    validation = detail::split_off(all, options.validation_split);
  }
  if (!options.class_weight.empty()) all = detail::weighted_by_class(all, options.class_weight);
  const Dataset batches =
      detail::batches_of(detail::training_data, all, options.batch_size, options.shuffle);
  return detail::Fit(*this, batches, detail::validation_batches(validation, options), options)
      .run();
}

History Model::fit(const Dataset& batches, const FitOptions& options) const {
  detail::refuse_with_dataset("batch_size", options.batch_size.has_value());
  detail::refuse_with_dataset("validation_split", options.validation_split != 0);
  detail::refuse_with_dataset("sample_weight", !options.sample_weight.empty());
  const auto weigh = [&](const Batch& batch) {
    return detail::weighted_by_class(batch, options.class_weight);
  };
  return detail::Fit(*this, options.class_weight.empty() ? batches : batches.map(weigh),
                     detail::validation_batches(options.validation_data, options), options)
      .run();
}

}  // namespace reel
