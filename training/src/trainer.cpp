#include "trainer.hpp"

#include <reel/core/no_recording.hpp>
#include <reel/layers/models.hpp>

#include "names.hpp"

namespace reel {

namespace detail {

namespace {

/// The value for each output, with `absent` for those that `setting` leaves out.
template <class T, class Item>
std::vector<T> spread(std::string_view what, const ByOutput<T, Item>& setting,
                      std::span<const std::string> outputs, const T& absent = {}) {
  std::vector<T> values(outputs.size(), setting.all.value_or(absent));
  if (setting.each.empty()) return values;
  check_matches(what, setting.each.size(), setting.names, outputs);
  for (size_t i = 0; i < setting.each.size(); ++i) {
    values[setting.names.empty() ? i : position_of(outputs, setting.names[i])] = setting.each[i];
  }
  return values;
}

/// Puts each tensor of `group` into the `member` of its output's batch.
void deal(std::string_view what, const TensorGroup& group, std::span<const std::string> outputs,
          std::span<losses::Batch> batches, Tensor losses::Batch::* member) {
  const std::span<const Tensor> tensors = group.all();
  const std::span<const std::string> names = group.names();
  if (tensors.empty()) return;
  if (!names.empty() || tensors.size() != outputs.size())
    check_matches(what, tensors.size(), names, outputs);
  for (size_t i = 0; i < tensors.size(); ++i) {
    batches[names.empty() ? i : position_of(outputs, names[i])].*member = tensors[i];
  }
}

void describe_outputs(const CallContext& context, const Batch& batch, const TensorPack& y_pred,
                      std::span<const std::string> names, std::span<losses::Batch> outputs) {
  deal("y", batch.y, names, outputs, &losses::Batch::y_true);
  const bool one_weight_for_all =
      batch.sample_weight.size() == 1 && batch.sample_weight.names().empty();
  if (!one_weight_for_all)
    deal("sample_weight", batch.sample_weight, names, outputs, &losses::Batch::sample_weight);
  for (size_t i = 0; i < outputs.size(); ++i) {
    losses::Batch& output = outputs[i];
    output.y_pred = y_pred[i];
    output.mask = context.mask(output.y_pred);
    if (one_weight_for_all) output.sample_weight = batch.sample_weight.only();
    Logits logits = context.logits(output.y_pred);
    output.logits.values = std::move(logits.values);
    if (logits.kind == Logits::Kind::sigmoid) output.logits.activation = "sigmoid";
  }
}

/// The weights that layers update themselves. A frozen layer changes none.
void collect_statistics(const Layer& layer, Variables& statistics) {
  for (const Variable& weight : layer.own_weights()) {
    if (layer.trainable() && !weight.trainable()) statistics.push_back(weight);
  }
  for (const Sublayer& within : layer.sublayers()) collect_statistics(within.layer, statistics);
}

}  // namespace

Trainer::Trainer(const InputOrder& inputs, CompileOptions options)
    : inputs_(inputs),
      options_(std::move(options)),
      replicas_(options_.strategy),
      tracked_(options_.step_metrics) {
  if (!options_.optimizer.defined()) fail<ValueError>("the optimizer is undefined");
  // A functional model's outputs are known already, so a wrong name need not wait for data.
  if (const size_t outputs = output_names(model()).size(); outputs > 0) make_heads(outputs);
}

Trainer::Heads Trainer::make_heads(size_t outputs) const {
  std::vector<std::string> names = names_of_outputs(model(), outputs);
  const auto losses = spread("loss", options_.loss, names);
  const auto weights = spread("loss_weights", options_.loss_weights, names, 1.0);
  const auto plain = spread("metrics", options_.metrics, names);
  const auto weighted = spread("weighted_metrics", options_.weighted_metrics, names);

  std::vector<CompiledLoss::Output> loss_outputs;
  std::vector<CompiledMetrics::Output> metric_outputs;
  bool has_loss = false;
  bool has_metrics = false;
  for (size_t i = 0; i < outputs; ++i) {
    loss_outputs.push_back({names[i], losses[i], weights[i]});
    metric_outputs.push_back({names[i], plain[i], weighted[i]});
    has_loss |= losses[i].defined();
    has_metrics |= !plain[i].empty() || !weighted[i].empty();
  }
  const CompiledLoss loss(std::move(loss_outputs));
  replicas_.distribute(loss);
  return {std::move(names), loss, CompiledMetrics(std::move(metric_outputs)), has_loss,
          has_metrics};
}

ContextOptions Trainer::context_options(Phase phase) const {
  return {.training = phase == Phase::train,
          .defer_updates = true,
          .keep_logits = true,
          .sum_across_replicas = replicas_.sum_across_replicas()};
}

void Trainer::run(Phase phase, const Batch& batch, bool alone) {
  if (options_.strategy && !synchronized_) {
    if (!has_own_step(phase)) rehearse(phase, batch);
    synchronize();
  }
  const bool was_bound = is_bound();
  tracked_.save_state(metrics_before_step_);
  try {
    if (alone) tracked_.reset();
    CallContext context(context_options(phase));
    if (const StepFunction& step = own_step(phase)) {
      step(Step(*this, context), batch);
    } else if (phase == Phase::train) {
      thread_choice_.run([&] {
        GradientTape tape;
        // Nothing but the tape holds the outputs, so the backward pass frees them as it goes.
        const Tensor loss = compute_loss(context, batch, forward(batch.x));
        apply_gradients(tape, loss);
      });
    } else {
      const NoRecording no_recording;
      compute_loss(context, batch, forward(batch.x));
    }
    context.commit();
  } catch (...) {
    if (!was_bound) unbind();
    tracked_.restore_state(metrics_before_step_);
    throw;
  }
  if (!metrics_to_resume_.empty()) tracked_.merge_state(std::exchange(metrics_to_resume_, {}));
  if (phase == Phase::train) replicas_.broadcast(statistics_);
}

void Trainer::resume_metrics(std::vector<double> state) {
  if (is_bound()) return tracked_.restore_state(state);
  tracked_.reset();
  metrics_to_resume_ = std::move(state);
}

void Trainer::unbind() {
  if (heads_) heads_->metrics.reset_state();
  heads_.reset();
  tracked_ = TrackedMetrics(options_.step_metrics);
}

void Trainer::rehearse(Phase phase, const Batch& batch) {
  const NoRecording no_recording;
  const CallContext context(context_options(phase));
  compute_loss(context, batch, forward(batch.x));
  tracked_.reset();
}

Tensor Trainer::compute_loss(const CallContext& context, const Batch& batch,
                             const TensorPack& y_pred) {
  if (heads_) return score(*heads_, context, batch, y_pred);
  Heads heads = make_heads(y_pred.size());
  Tensor loss = score(heads, context, batch, y_pred);
  Metrics all = heads.loss.metrics();
  for (const Metrics* more : {&heads.metrics.metrics(), &std::as_const(options_.step_metrics)}) {
    all.append_range(*more);
  }
  tracked_ = TrackedMetrics(std::move(all));
  heads_ = std::move(heads);
  return loss;
}

Tensor Trainer::score(const Heads& heads, const CallContext& context, const Batch& batch,
                      const TensorPack& y_pred) {
  if (y_pred.size() != heads.names.size()) {
    fail<ValueError>("the model gave {} outputs, but {} before", y_pred.size(), heads.names.size());
  }
  losses::Batch only;
  std::vector<losses::Batch> several(y_pred.size() == 1 ? 0 : y_pred.size());
  const std::span<losses::Batch> outputs = y_pred.size() == 1 ? std::span(&only, 1) : several;
  describe_outputs(context, batch, y_pred, heads.names, outputs);

  refresh_weights();
  Tensors penalties = has_penalties_ ? model().regularization_losses() : Tensors();
  penalties.append_range(context.losses());
  if (!heads.has_loss && penalties.empty()) {
    fail<ValueError>("the model has no loss: give `loss` to compile, or call add_loss in a layer");
  }
  Tensor loss = heads.loss.evaluate(outputs, penalties);
  if (heads.has_metrics) heads.metrics.update_state(outputs);
  return loss;
}

void Trainer::apply_gradients(GradientTape& tape, const Tensor& loss) {
  refresh_weights();
  if (trainable_.empty()) return;
  const Tensor scaled = options_.optimizer.scale_loss(loss);
  options_.optimizer.apply(replicas_.gradient(tape, scaled, trainable_), trainable_);
}

void Trainer::refresh_weights() {
  const uint64_t revision = Layer::revision();
  if (revision_ == revision) return;
  const NoRecording no_recording;
  trainable_ = model().trainable_weights();
  has_penalties_ = !model().regularization_losses().empty();
  statistics_.clear();
  collect_statistics(model(), statistics_);
  revision_ = revision;
}

void Trainer::synchronize() {
  if (!options_.strategy) return;
  if (!model().built())
    fail("a model with a step of your own must be built before a Strategy trains it");
  if (synchronized_) {
    replicas_.broadcast(model().weights());
  } else {
    replicas_.synchronize(model());
  }
  replicas_.broadcast(options_.optimizer);
  synchronized_ = true;
}

}  // namespace detail

const Layer& Step::model() const { return trainer_.model(); }
const Optimizer& Step::optimizer() const { return trainer_.options().optimizer; }
TensorPack Step::forward(const TensorGroup& x) const { return trainer_.forward(x); }

Tensor Step::compute_loss(const Batch& batch, const TensorPack& y_pred) const {
  return trainer_.compute_loss(context_, batch, y_pred);
}

void Step::apply_gradients(GradientTape& tape, const Tensor& loss) const {
  trainer_.apply_gradients(tape, loss);
}

}  // namespace reel
