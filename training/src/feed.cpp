#include "feed.hpp"

#include <cmath>
#include <reel/ops.hpp>

#include "require.hpp"

namespace reel::detail {

namespace {

[[noreturn]] void refuse_empty(std::string_view what) {
  fail<ValueError>("the {} is empty; it must hold at least one sample", what);
}

uint64_t shared_seed(Strategy* strategy) {
  const uint64_t seed = random::default_generator().bits();
  if (strategy == nullptr) return seed;
  return strategy->broadcast({tensor({static_cast<int64_t>(seed)})})[0].item<int64_t>();
}

}  // namespace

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
  if (!steps) return batches;
  require_at_least(option, *steps, 1);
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

Feed::Feed(std::string_view name, Dataset batches, const Trainer& trainer, int64_t pass)
    : Feed(name, std::move(batches), trainer, Position{shared_seed(trainer.strategy()), pass}) {}

Feed::Feed(std::string_view name, Dataset batches, const Trainer& trainer, const Position& position)
    : name_(name), batches_(std::move(batches)), trainer_(trainer), position_(position) {}

const Batch* Feed::peek() {
  fetched_ahead_ = fetched_ahead_ || fetch();
  if (!fetched_ahead_ && position_.batches_read == 0) refuse_empty(name_);
  return fetched_ahead_ ? &*current_ : nullptr;
}

const Batch* Feed::next() {
  const Batch* batch = peek();
  fetched_ahead_ = false;
  if (batch != nullptr) {
    ++position_.batches_read;
  } else {
    reader_ = nullptr;
    position_ = {position_.seed, position_.pass + 1};
  }
  return batch;
}

void Feed::seek(const Position& position) {
  reader_ = nullptr;
  fetched_ahead_ = false;
  position_ = {position.seed, position.pass};
  while (position_.batches_read < position.batches_read) {
    if (next() == nullptr)
      fail<ValueError>("the {} has fewer than the {} batches that were read before", name_,
                       position.batches_read);
  }
}

bool Feed::fetch() {
  if (!reader_) {
    const auto pass = static_cast<uint64_t>(position_.pass);
    reader_ = batches_.read({position_.pass, random::Generator{position_.seed, pass}.bits()});
  }
  if (trainer_.strategy() != nullptr && batches_.is_sharded()) return fetch_shard();
  do {
    current_.reset();  // so that the next batch takes this one's memory, which is in the cache
    current_ = reader_();
    if (!current_) return false;
    samples_ = current_->size();
  } while (samples_ == 0);
  if (trainer_.strategy() != nullptr) current_ = trainer_.replicas().share_of(*current_);
  return true;
}

bool Feed::fetch_shard() {
  // A rank whose shard ends early keeps in step with the others on batches of no samples.
  if (std::optional<Batch> batch = reader_()) {
    current_ = std::move(batch);
  } else if (current_) {
    current_ = current_->slice(0, 0);
  }
  const std::vector<int64_t> own{current_ ? current_->size() : 0, current_ ? 0 : 1};
  const auto totals = trainer_.strategy()->sum({tensor(own)})[0].to_vector<int64_t>();
  if (totals[1] > 0)
    fail<ValueError>("{} of the shards of the {} are empty; each needs a batch", totals[1], name_);
  samples_ = totals[0];
  return samples_ > 0;
}

}  // namespace reel::detail
