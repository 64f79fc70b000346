#pragma once

#include <reel/core/tensor.hpp>
#include <reel/io/source.hpp>

namespace reel::io {

/// The array in an IDX file, as MNIST and Fashion-MNIST come, gzipped or not. Signed bytes and
/// 16-bit integers become int32.
Tensor load_idx(const Source& source);

}  // namespace reel::io
