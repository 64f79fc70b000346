// What `Model::compile` takes.
#pragma once

#include <reel/layers/layer.hpp>
#include <reel/metrics/metric.hpp>
#include <reel/optimizers/builtin.hpp>
#include <reel/training/batch.hpp>
#include <reel/training/strategy.hpp>

namespace reel {

namespace detail {
class Trainer;
}

/// A setting for each output of a model: one for them all, `{a, b}` by position, or
/// `{{"label", a}, {"box", b}}` by name. A braced list of metrics is one setting, for all outputs.
template <class T, class Item = T>
struct ByOutput {
  ByOutput() = default;
  template <class U>
    requires std::is_convertible_v<U, T>
  ByOutput(U for_all) : all(std::move(for_all)) {}
  ByOutput(std::vector<T> by_position) : each(std::move(by_position)) {}
  // A template, so that {"label", {"mae"}} is read as a name and a list, and not as one Metric.
  template <class = void>
  ByOutput(std::initializer_list<Item> items) {
    if constexpr (std::is_same_v<T, Item>) {
      each = items;
    } else {
      all = T(items);
    }
  }
  ByOutput(std::initializer_list<std::pair<std::string, T>> by_name) {
    for (const auto& [name, value] : by_name) {
      names.push_back(name);
      each.push_back(value);
    }
  }

  std::optional<T> all{};
  std::vector<T> each{};
  /// Empty if `each` goes by position.
  std::vector<std::string> names{};
  REEL_OPTIONS(all, each, names)
};

template <class T, class Item>
struct Codec<ByOutput<T, Item>> {
  static Config encode(const ByOutput<T, Item>& setting) { return to_config(setting); }
  static ByOutput<T, Item> decode(const Config& config) {
    return from_config<ByOutput<T, Item>>(config);
  }
};

/// The parts of a training step, for writing your own. The default one is:
///
///     GradientTape tape;
///     step.apply_gradients(tape, step.compute_loss(batch, step.forward(batch.x)));
///
/// Every layer called during a step runs in the step's mode. If the step throws, the moving
/// statistics and the metrics are as they were before it, so apply gradients last.
class Step {
 public:
  const Layer& model() const;
  const Optimizer& optimizer() const;

  /// The model's outputs.
  TensorPack forward(const TensorGroup& x) const;
  /// The compiled loss of `y_pred` for the batch's targets and weights, plus all regularization.
  /// It also updates the compiled metrics.
  Tensor compute_loss(const Batch& batch, const TensorPack& y_pred) const;
  /// Updates the trainable weights by the gradient of `loss`. Those that it does not depend on get
  /// zeros.
  void apply_gradients(GradientTape& tape, const Tensor& loss) const;

 private:
  friend detail::Trainer;
  Step(detail::Trainer& trainer, const CallContext& context)
      : trainer_(trainer), context_(context) {}

  detail::Trainer& trainer_;
  const CallContext& context_;
};

using StepFunction = std::function<void(const Step& step, const Batch& batch)>;

struct CompileOptions {
  Optimizer optimizer = optimizers::RMSprop();
  /// An output that is left out has no loss.
  ByOutput<Loss> loss{};
  ByOutput<double> loss_weights{};
  ByOutput<Metrics, Metric> metrics{};
  /// Metrics that also see the sample weights and class weights.
  ByOutput<Metrics, Metric> weighted_metrics{};
  /// These replace what is done with each batch in training, and in evaluation.
  StepFunction train_step{};
  StepFunction test_step{};
  /// Metrics that those steps update themselves. They are reset and logged with the others.
  Metrics step_metrics{};
  /// For training on several processes at once.
  std::shared_ptr<Strategy> strategy{};
  REEL_OPTIONS(optimizer, loss, loss_weights, metrics, weighted_metrics)
};

}  // namespace reel
