#include "feed.hpp"

#include <reel/internal/fail.hpp>
#include <reel/ops/creation.hpp>

#include "data/arguments.hpp"

namespace reel::detail {

namespace {

uint64_t shared_seed(Strategy* strategy) {
  const uint64_t seed = random::default_generator().bits();
  if (strategy == nullptr) return seed;
  return strategy->broadcast({tensor({static_cast<int64_t>(seed)})})[0].item<int64_t>();
}

}  // namespace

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
