#pragma once

#include <reel/training/dataset.hpp>

namespace reel::detail {

/// A reader of what `source` gives, which a thread keeps up to `capacity` elements ahead. The
/// thread ends with the reader, once the call of `source` in progress has returned.
Dataset::Reader prefetched(Dataset::Reader source, size_t capacity);

}  // namespace reel::detail
