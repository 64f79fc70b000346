// Softmax and the cross-entropies. All are stable for huge logits, and take -inf as a masked class.
#pragma once

#include <reel/core/tensor.hpp>

namespace reel {

/// exp(x) / sum(exp(x)) along `axis`.
Tensor softmax(const Tensor& x, int axis = -1);
/// x - log(sum(exp(x))) along `axis`.
Tensor log_softmax(const Tensor& x, int axis = -1);

/// -sum(labels · log_softmax(logits)) along `axis`, which the result drops. The labels have the
/// logits' shape, are cast to their dtype, and need not sum to 1. A label of 0 adds exactly 0.
Tensor softmax_cross_entropy_with_logits(const Tensor& labels, const Tensor& logits, int axis = -1);

/// -log_softmax(logits)[label] along `axis`. The labels have the result's shape. One that is not a
/// whole number from 0 to the number of classes less one is an error.
Tensor sparse_softmax_cross_entropy_with_logits(const Tensor& labels, const Tensor& logits,
                                                int axis = -1);

/// -labels · log(sigmoid(logits)) - (1 - labels) · log(sigmoid(-logits)), for each element. The
/// labels have the logits' shape and are cast to their dtype.
Tensor sigmoid_cross_entropy_with_logits(const Tensor& labels, const Tensor& logits);

}  // namespace reel
