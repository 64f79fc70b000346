// From the data and options that a user gives to a Dataset of batches.
#pragma once

#include <reel/training/run_options.hpp>

namespace reel::detail {

/// Throws ValueError, naming `what`, for data with no samples.
[[noreturn]] void refuse_empty(std::string_view what);

/// The batches of `all`. Throws ValueError, naming `what`, if there are no samples.
Dataset batches_of(std::string_view what, const Batch& all, std::optional<int64_t> batch_size,
                   bool shuffle = false);
/// Throws ValueError if `option`, which only tensors can take, is `given`.
void refuse_with_dataset(std::string_view option, bool given);
/// At most `steps` of the batches. Throws ValueError if that is not given and they have no end.
Dataset limited(const Dataset& batches, std::string_view option, std::optional<int64_t> steps);
/// `batch` with the weight of each sample's class as its sample weight.
Batch weighted_by_class(const Batch& batch, const ClassWeights& weights);

}  // namespace reel::detail
