#pragma once

#include <reel/training/dataset.hpp>

#include "trainer.hpp"

namespace reel::detail {

/// Reads this rank's part of each batch, pass after pass.
class Feed {
 public:
  /// All that decides which batch comes next.
  struct Position {
    uint64_t seed = 0;
    int64_t pass = 0;
    int64_t batches_read = 0;
    REEL_OPTIONS(seed, pass, batches_read)
  };

  /// Starts at the beginning of pass `pass`, with a seed from rank 0's generator.
  Feed(std::string_view name, Dataset batches, const Trainer& trainer, int64_t pass = 0);
  Feed(std::string_view name, Dataset batches, const Trainer& trainer, const Position& position);

  std::optional<int64_t> size() const { return batches_.size(); }
  const Position& position() const { return position_; }
  /// What `next` will give.
  const Batch* peek();
  /// The next batch, valid until the next call. Null at the end of a pass, after which the next
  /// pass begins. Throws ValueError if a pass is empty.
  const Batch* next();
  /// The number of samples in that batch, over all ranks.
  int64_t samples() const { return samples_; }
  /// Goes back or on to `position`, by reading the batches before it again.
  void seek(const Position& position);

 private:
  bool fetch();
  bool fetch_shard();

  std::string_view name_;
  Dataset batches_;
  const Trainer& trainer_;
  Position position_;
  Dataset::Reader reader_;
  std::optional<Batch> current_;
  int64_t samples_ = 0;
  bool fetched_ahead_ = false;
};

}  // namespace reel::detail
