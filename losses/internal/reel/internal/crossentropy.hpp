// The cross-entropies of a whole Batch, for the losses and the metrics of those names.
#pragma once

#include <reel/losses/modules.hpp>

namespace reel::losses {

/// What a cross-entropy reads from a batch: the logits behind y_pred if they went through the
/// activation that it expects, and otherwise y_pred.
struct Scores {
  const Tensor& values;
  bool are_logits;
};
Scores sigmoid_scores(const Batch& batch, bool from_logits);
Scores softmax_scores(const Batch& batch, bool from_logits, int axis);

/// `sparse_categorical_crossentropy`, with a mask that leaves out `ignore_class`.
Unreduced sparse_crossentropy(const Tensor& y_true, const Scores& scores,
                              std::optional<int64_t> ignore_class, int axis);

/// Which kind of labels goes with these shapes, as Keras decides it for "accuracy".
enum class LabelKind : uint8_t { binary, sparse, categorical };
LabelKind label_kind(const Batch& batch);

}  // namespace reel::losses
