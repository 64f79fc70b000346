#include <cstdio>
#include <reel/internal/option_ranges.hpp>
#include <reel/internal/weighting.hpp>
#include <reel/metrics/compiled_loss.hpp>
#include <reel/metrics/means.hpp>
#include <reel/ops/arithmetic.hpp>
#include <reel/ops/creation.hpp>

#include "compiled.hpp"
#include "mismatch.hpp"

namespace reel {

namespace {

/// Adds `weight` times the sum of `term` to `total`, with no op that is not needed.
void accumulate(Tensor& total, Tensor term, double weight) {
  if (weight != 1 || term.rank() != 0 || !is_float(term.dtype()))
    term = losses::scaled_sum(term, weight);
  total = total.defined() ? std::move(total) + std::move(term) : std::move(term);
}

Tensor loss_of(const CompiledLoss::Output& output, const losses::Batch& batch,
               const losses::ReplicaSum& replica_sum) {
  if (output.weight != 0) return output.loss(batch, replica_sum);
  losses::Batch weightless = batch;
  losses::guard(weightless, tensor(0));
  return output.loss(weightless, replica_sum);
}

}  // namespace

struct CompiledLoss::Body final : detail::Compiled {
  explicit Body(std::vector<Output> listed) : Compiled(listed), outputs(std::move(listed)) {}

  Metrics build() override {
    means = {metrics::Mean({.name = "loss"})};
    for (size_t i = 0; i < names().size() && names().size() > 1; ++i) {
      if (outputs[entry_for(i)].loss.defined())
        means.emplace_back(metrics::Options{.name = names()[i] + "_loss"});
    }
    values.resize(means.size());
    return {means.begin(), means.end()};
  }

  Tensor evaluate(detail::Batches batches, std::span<const Tensor> regularization) {
    Tensor total;
    size_t reported = 1;
    for (size_t i = 0; i < batches.size(); ++i) {
      const Output& output = outputs[entry_for(i)];
      if (!output.loss.defined()) continue;
      Tensor loss =
          with_context(names()[i], [&] { return loss_of(output, batches[i], replica_sum); });
      if (batches.size() > 1) values[reported++] = losses::total_of(loss);
      accumulate(total, std::move(loss), output.weight);
    }

    const bool has_batch = !batches.empty() && batches[0].y_pred.defined();
    const double own_size =
        has_batch ? static_cast<double>(losses::batch_size(batches[0].y_pred)) : 1;
    const double whole_size = replica_sum ? replica_sum(own_size) : own_size;
    // Shares by batch size count a penalty on the weights once, and average one on the activations.
    const double share = !replica_sum     ? 1
                         : whole_size > 0 ? own_size / whole_size
                                          : 1 / replica_sum(1);
    for (const Tensor& term : regularization) {
      if (!term.defined()) fail<ValueError>("a regularization term is an undefined tensor");
      accumulate(total, term, share);
    }
    if (!total.defined()) total = zeros({});
    values[0] = total.item<double>();
    if (std::exchange(is_first_call, false)) warn_of_mismatches(batches);

    // Nothing below can fail. Summed over the replicas, these are the whole batch's loss and size.
    for (size_t i = 0; i < means.size() && whole_size > 0; ++i) {
      means[i].merge_state(std::array{values[i] * whole_size, own_size});
    }
    return total;
  }

  void warn_of_mismatches(detail::Batches batches) const {
    for (size_t i = 0; i < batches.size(); ++i) {
      const Loss& loss = outputs[entry_for(i)].loss;
      const std::string_view why = loss.defined() ? detail::mismatch_between(loss, batches[i]) : "";
      if (!why.empty())
        std::fputs(fmt::format("reel: warning: {}: {}: {}\n", names()[i], loss.name(), why).c_str(),
                   stderr);
    }
  }

  std::vector<Output> outputs;
  std::vector<metrics::Mean> means;
  /// What one call found for each of the means.
  std::vector<double> values;
  losses::ReplicaSum replica_sum;
  bool is_first_call = true;
};

CompiledLoss::CompiledLoss(std::vector<Output> outputs) {
  with_context("CompiledLoss", [&] {
    for (const Output& output : outputs) require_finite("weight", output.weight);
    body_ = std::make_shared<Body>(std::move(outputs));
  });
}

Tensor CompiledLoss::operator()(const PerOutput& y_true, const PerOutput& y_pred,
                                const OutputExtras& extras) const {
  return with_context("CompiledLoss", [&] {
    return body_->with_batches(y_true, y_pred, extras, [&](detail::Batches batches) {
      return body_->evaluate(batches, extras.regularization);
    });
  });
}

Tensor CompiledLoss::evaluate(std::span<const losses::Batch> batches,
                              std::span<const Tensor> regularization) const {
  return with_context("CompiledLoss", [&] {
    return body_->once_built(batches.size(), {},
                             [&] { return body_->evaluate(batches, regularization); });
  });
}

const Metrics& CompiledLoss::metrics() const { return body_->metrics(); }
void CompiledLoss::reset_state() const { body_->reset_state(); }
void CompiledLoss::mark() const { body_->mark(); }
void CompiledLoss::roll_back() const { body_->roll_back(); }

void CompiledLoss::distribute(losses::ReplicaSum replica_sum) const {
  body_->replica_sum = std::move(replica_sum);
}

}  // namespace reel
