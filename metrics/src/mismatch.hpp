#pragma once

#include <reel/losses/loss.hpp>

namespace reel::detail {

/// Why a cross-entropy does not suit the output in `batch`, if that is plain; and otherwise "".
/// Keras trains such a model, badly, so it is no error.
std::string_view mismatch_between(const Loss& loss, const losses::Batch& batch);

}  // namespace reel::detail
