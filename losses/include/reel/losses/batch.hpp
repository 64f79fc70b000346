#pragma once

#include <reel/core/choice.hpp>
#include <reel/core/tensor.hpp>

namespace reel::losses {

/// What went into the softmax or sigmoid that gave a prediction. A cross-entropy that expects that
/// activation works from these, so a confidently wrong sample keeps its gradient.
struct Logits {
  Tensor values{};
  Choice<"activation", "softmax", "sigmoid"> activation{};
  /// The softmax's axis.
  int axis = -1;
};

/// All that a loss or a metric is told about one output. Only the first two are required.
struct Batch {
  Tensor y_true{};
  Tensor y_pred{};
  /// One weight, or one for each sample or time step: it lines up from the batch axis.
  Tensor sample_weight{};
  /// False where a sample or time step does not count at all. It lines up from the batch axis.
  Tensor mask{};
  Logits logits{};
};

}  // namespace reel::losses
