#pragma once

#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <reel/training/batch.hpp>

namespace reel {

namespace detail {
struct Pipeline;
}

struct ShuffleOptions {
  /// Fixes the orders whatever `random::seed` was given.
  std::optional<uint64_t> seed{};
  bool reshuffle_each_iteration = true;
};

struct BatchOptions {
  /// Whether a last batch that is not full is left out.
  bool drop_remainder = false;
};

/// A sequence of samples or batches that can be read many times, and is computed as it is read.
///
/// A dataset never changes: each method gives a new one. Random draws made by a generator or a
/// mapped function follow from `random::seed` on the reading thread, with or without `prefetch`.
/// What such a function throws reaches the reader, after the elements that came before it.
class Dataset {
 public:
  /// Gives the next element, or nothing at the end.
  using Reader = std::function<std::optional<Batch>()>;
  /// One reading from start to end. All its randomness follows from these two numbers.
  struct Pass {
    /// How many passes came before.
    int64_t index = 0;
    uint64_t seed = 0;
  };

  /// The slices of these tensors along their first axis. The tensors are not copied.
  static Dataset from_tensor_slices(TensorGroup x, TensorGroup y = {},
                                    TensorGroup sample_weight = {});
  /// `element(0)` to `element(size - 1)`. Only those that are wanted are computed.
  static Dataset from_function(int64_t size, std::function<Batch(int64_t)> element);
  /// What `next` gives until it gives nothing. Each pass runs a fresh copy of `next`, so state that
  /// it captured by value starts again.
  static Dataset from_generator(Reader next);
  /// The same, from the reader that `open` returns for each pass: the place to open a file.
  static Dataset from_reader(std::function<Reader()> open);

  Dataset map(std::function<Batch(const Batch&)> function) const;
  Dataset filter(std::function<bool(const Batch&)> keep) const;
  /// Draws each element at random from the next `buffer_size`, which is all that it holds. Before
  /// any map, filter or batch, slices and functions are shuffled in full, by their indices alone.
  Dataset shuffle(int64_t buffer_size, const ShuffleOptions& options = {}) const;
  /// Stacks consecutive elements, which must have equal shapes and dtypes.
  Dataset batch(int64_t batch_size, const BatchOptions& options = {}) const;
  /// Computes up to `buffer_size` elements ahead, on a thread of its own.
  Dataset prefetch(int64_t buffer_size = 2) const;
  /// Every `num_shards`-th element from `index` on. Under a Strategy, `fit` takes a sharded dataset
  /// to be this rank's own part, and does not split its batches.
  Dataset shard(int64_t num_shards, int64_t index) const;
  /// The first `count` elements, or all the others.
  Dataset take(int64_t count) const;
  Dataset skip(int64_t count) const;
  /// `count` passes, one after another; by default without end.
  Dataset repeat(std::optional<int64_t> count = {}) const;

  /// The number of elements, if it is finite and known without reading them.
  std::optional<int64_t> size() const;
  /// Whether it is known to have no end, as after `repeat()`.
  bool is_endless() const;
  bool is_sharded() const;
  /// Starts a pass. The same `pass` gives the same elements.
  Reader read(const Pass& pass) const;

  /// Starts a new pass: `for (const Batch& batch : dataset)`.
  class Iterator {
   public:
    explicit Iterator(Reader next) : next_(std::move(next)), current_(next_()) {}
    const Batch& operator*() const { return *current_; }
    Iterator& operator++() {
      current_ = next_();
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return !current_; }

   private:
    Reader next_;
    std::optional<Batch> current_;
  };
  Iterator begin() const;
  std::default_sentinel_t end() const { return {}; }

 private:
  explicit Dataset(detail::Pipeline pipeline);
  /// The elements at `first`, `first + stride`, …, and at most `limit` of them.
  detail::Pipeline select(int64_t first, int64_t stride, int64_t limit) const;

  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace reel
