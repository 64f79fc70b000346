// Putting samples together into batches, and batches into one.
#pragma once

#include <reel/training/batch.hpp>
#include <span>

namespace reel::detail {

/// The slices of `all` at `rows`, which are in range.
Tensor gather_rows(const Tensor& all, std::span<const int64_t> rows);

/// Starts those slices on their way into the cache, if they are small, so that a later
/// `gather_rows` need not wait for each in turn.
void prefetch_rows(const Tensor& all, std::span<const int64_t> rows);

/// The one sample of a batch of one, without its first axis.
Batch only_sample(const Batch& batch);

/// The samples along a new first axis. Throws unless they agree in all but their values.
Batch stack_samples(std::span<const Batch> samples);

}  // namespace reel::detail
