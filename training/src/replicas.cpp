#include <reel/autograd/custom.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/recording.hpp>
#include <reel/ops.hpp>
#include <reel/training/replicas.hpp>

namespace reel {

namespace {

/// Each replica's result feeds every replica's loss, so the gradient is a sum over them too.
SumAcrossReplicas differentiable_sum(const std::shared_ptr<Strategy>& strategy) {
  return [strategy](const Tensor& part) {
    const auto sum = [strategy](const Tensor& x) { return strategy->sum({stop_gradient(x)})[0]; };
    return custom_gradient(sum(part), part, sum);
  };
}

}  // namespace

Replicas::Replicas(std::shared_ptr<Strategy> strategy) : strategy_(std::move(strategy)) {
  if (strategy_)
    differentiable_sum_ = std::make_shared<SumAcrossReplicas>(differentiable_sum(strategy_));
}

void Replicas::synchronize(const Layer& model) const {
  if (!model.built())
    fail("synchronize: the model has no weights yet; give it an Input, build it or call it first");
  broadcast(model.weights());
  if (!is_chief()) model.reseed(rank());
}

void Replicas::broadcast(const Variables& variables) const {
  if (!strategy_ || variables.empty()) return;
  Tensors values;
  for (const Variable& variable : variables) values.push_back(variable.constant());
  values = strategy_->broadcast(values);
  for (size_t i = 0; i < variables.size(); ++i) variables[i].assign(values[i]);
}

void Replicas::broadcast(const Optimizer& optimizer) const {
  if (strategy_) optimizer.set_state(strategy_->broadcast(optimizer.state()));
}

Batch Replicas::share_of(const Batch& batch) const {
  // Rounding up gives rank 0, whose moving statistics the others take, a sample of every batch.
  const auto start = [count = batch.size(), ranks = size()](int rank) {
    return (count * rank + ranks - 1) / ranks;
  };
  return batch.slice(start(rank()), start(rank() + 1));
}

void Replicas::distribute(const CompiledLoss& loss) const {
  if (strategy_) loss.distribute([replicas = *this](double part) { return replicas.sum(part); });
}

Tensors Replicas::gradient(GradientTape& tape, const Tensor& loss, const Variables& weights) const {
  if (is_recording() && !is_tracked(loss)) {
    fail<ValueError>(
        "the loss has no gradient for any weight: either it was computed before the tape began, or "
        "an op such as argmax lies in between");
  }
  if (strategy_) return strategy_->gradient(tape, loss, weights);
  return tape.gradient(loss, weights, {.unconnected_gradients = Unconnected::zero});
}

Metric Replicas::merged(const Metric& metric) const {
  Metric all = metric.clone();
  if (!strategy_) {
    all.merge_state(metric.state());
    return all;
  }
  const Tensor own = tensor(std::vector(std::from_range, metric.state()));
  for (const Tensor& state : strategy_->all_gather(own)) all.merge_state(state.to_vector<double>());
  return all;
}

double Replicas::sum(double part) const {
  return strategy_ ? strategy_->sum({tensor(part, DType::float64)})[0].item<double>() : part;
}

}  // namespace reel
