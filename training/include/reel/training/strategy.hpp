#pragma once

#include <reel/autograd/tape.hpp>

namespace reel {

/// How the replicas of a model, one for each rank, talk to one another. Given one in `compile`,
/// they take together the steps that one process would take alone.
///
/// Every rank runs the same program on the same batches and works on its own share of each, unless
/// the Dataset is sharded. All start from rank 0's weights and see the same logs, and only rank 0
/// prints and writes. All ranks make the calls below in the same order.
class Strategy {
 public:
  virtual ~Strategy() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Rank 0's tensors. Shapes and dtypes are the same on all ranks.
  virtual Tensors broadcast(const Tensors& tensors) = 0;
  /// Each tensor summed over the ranks, with the same bits on all of them.
  virtual Tensors sum(const Tensors& tensors) = 0;
  /// Every rank's `vector`, in order. The dtypes are the same, but the lengths may differ.
  virtual Tensors all_gather(const Tensor& vector) = 0;

  /// The gradients of `loss`, summed over the ranks. Override it to overlap the two.
  virtual Tensors gradient(GradientTape& tape, const Tensor& loss, const Variables& weights) {
    return sum(tape.gradient(loss, weights, {.unconnected_gradients = Unconnected::zero}));
  }
};

}  // namespace reel
