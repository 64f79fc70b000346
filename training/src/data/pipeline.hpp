// What a Dataset is made of.
#pragma once

#include <reel/core/generator.hpp>
#include <reel/training/dataset.hpp>
#include <span>
#include <vector>

namespace reel::detail {

using Pass = Dataset::Pass;
using Reader = Dataset::Reader;

/// Samples that can be fetched by index. Shuffling or selecting them only rearranges the indices,
/// and a batch of them is gathered in one go.
struct Table {
  int64_t size = 0;
  /// The samples are the slices of `tensors`, or else the results of `element`.
  Batch tensors{};
  std::function<Batch(int64_t)> element{};
  /// The `size` indices that a pass visits. Null for 0, 1, 2, ….
  std::function<std::vector<int64_t>(const Pass&)> order{};

  std::vector<int64_t> indices(const Pass& pass) const;
  Reader read_samples(const Pass& pass) const;
  /// Batches of `batch_size` of the first `count` samples.
  Reader read_batches(const Pass& pass, int64_t batch_size, int64_t count) const;
};

struct Pipeline {
  std::function<Reader(const Pass&)> open;
  std::optional<int64_t> size{};
  bool sharded = false;
  bool endless = false;
  /// Set while the elements are still a table's samples.
  std::optional<Table> table{};
};

/// The random numbers of one stage in one pass. Its source is given `upstream(pass)`, so that no
/// two stages draw alike.
inline random::Generator stage_generator(const Pass& pass) { return {pass.seed, 1}; }
inline Pass upstream(const Pass& pass) {
  return {pass.index, random::Generator{pass.seed, 0}.bits()};
}

/// Returns `body()`, during which `generator` is the thread's default one.
template <class Body>
auto drawing_from(random::Generator& generator, const Body& body) {
  struct Swap {
    random::Generator& ours;
    random::Generator& threads;
    ~Swap() { std::swap(ours, threads); }
  };
  const Swap swap_back{generator, random::default_generator()};
  std::swap(swap_back.ours, swap_back.threads);
  return body();
}

/// Uniform indices at about a nanosecond each, from SplitMix64. Unlike <random>'s distributions,
/// they are the same with every standard library.
class IndexSampler {
 public:
  explicit IndexSampler(uint64_t seed) : state_(seed) {}

  /// One of 0 … bound - 1.
  size_t below(size_t bound) {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return static_cast<size_t>(static_cast<__uint128_t>(bits ^ bits >> 31) * bound >> 64);
  }

 private:
  uint64_t state_;
};

}  // namespace reel::detail
