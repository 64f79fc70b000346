#include "data/arguments.hpp"

#include <cmath>
#include <reel/internal/option_ranges.hpp>
#include <reel/ops.hpp>

namespace reel::detail {

namespace {

constexpr int64_t default_batch_size = 32;

}  // namespace

void refuse_empty(std::string_view what) {
  fail<ValueError>("the {} is empty; it must hold at least one sample", what);
}

Dataset batches_of(std::string_view what, const Batch& all, std::optional<int64_t> batch_size,
                   bool shuffle) {
  const int64_t count = with_context(what, [&] { return all.size(); });
  if (count == 0) refuse_empty(what);
  const Dataset samples = Dataset::from_tensor_slices(all.x, all.y, all.sample_weight);
  return (shuffle ? samples.shuffle(count) : samples)
      .batch(batch_size.value_or(default_batch_size));
}

void refuse_with_dataset(std::string_view option, bool given) {
  if (given) fail<ValueError>("{} is for tensors; a Dataset decides that itself", option);
}

Dataset limited(const Dataset& batches, std::string_view option, std::optional<int64_t> steps) {
  if (!steps && batches.is_endless())
    fail<ValueError>("the Dataset repeats without end, so {} is needed", option);
  if (!steps) return batches;
  require_at_least(option, steps, 1);
  return batches.take(*steps);
}

Batch weighted_by_class(const Batch& batch, const ClassWeights& weights) {
  if (!batch.sample_weight.empty())
    fail<ValueError>("give class_weight or sample_weight, not both");
  if (batch.y.size() != 1) fail<ValueError>("class_weight needs one y, but got {}", batch.y.size());
  for (const auto& [label, weight] : weights) {
    if (!std::isfinite(weight) || weight < 0) {
      fail<ValueError>("class_weight of class {} is {}, but must be finite and not negative", label,
                       weight);
    }
  }
  Tensor labels = batch.y.only();
  if (labels.rank() > 1 && labels.shape(-1) == 1) {
    labels = squeeze(labels, -1);
  } else if (labels.rank() > 1) {
    if (!is_float(labels.dtype()) && labels.size() > 0 && max(labels).item<double>() > 1) {
      fail<ValueError>(
          "class_weight takes y of shape {} to be one-hot, but it holds larger integers; give a "
          "label for each time step as [batch, steps, 1]",
          labels.shape());
    }
    labels = argmax(labels, -1);
  }
  std::vector<double> values = labels.to_vector<double>();
  for (double& value : values) {
    const auto found = weights.find(std::llround(value));
    value = found != weights.end() ? found->second : 1;
  }
  return {batch.x, batch.y, tensor(values, labels.shape())};
}

}  // namespace reel::detail
