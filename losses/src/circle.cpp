#include <reel/internal/option_ranges.hpp>
#include <reel/internal/targets.hpp>
#include <reel/kernels/loss_functions.hpp>
#include <reel/losses/functions.hpp>
#include <reel/ops.hpp>

namespace reel::losses {

namespace {

Tensor labels_of(const Tensor& labels, const Tensor& embeddings) {
  if (embeddings.rank() != 2) {
    fail<ShapeError>("the embeddings are {}, but must be [batch, size]", embeddings.shape());
  }
  return sparse_labels(labels, embeddings.shape(), -1);
}

}  // namespace

Tensor circle(const Tensor& y_true, const Tensor& y_pred, const Tensor& ref_labels,
              const Tensor& ref_embeddings, bool remove_diagonal, double gamma, double margin) {
  return with_context("circle", [&] {
    require_positive("gamma", gamma);
    require_finite("margin", margin);
    require_defined(y_true, y_pred);
    if (ref_labels.defined() != ref_embeddings.defined()) {
      fail<ValueError>("ref_labels and ref_embeddings must be given together");
    }
    const Tensor anchors = computable(y_pred);
    const Tensor labels = labels_of(y_true, anchors);
    const Tensor others = ref_labels.defined() ? cast(ref_embeddings, anchors.dtype()) : anchors;
    const Tensor other_labels = ref_labels.defined() ? labels_of(ref_labels, others) : labels;

    const Tensor alike = expand_dims(labels, 1) == other_labels;
    const Tensor positive =
        remove_diagonal ? alike & !eye(alike.shape(0), alike.shape(1), 0, DType::bool_) : alike;
    const Tensor distance = maximum(1 - matmul(anchors, transpose(others)), 0);
    // With no partner this is hugely negative rather than -∞, which keeps the gradient 0.
    const auto soft_maximum = [&](const Tensor& partners, const Tensor& weight,
                                  const Tensor& excess) {
      return logsumexp(where(partners, gamma * relu(weight) * excess, -kernels::loss::huge), 1);
    };
    return softplus(soft_maximum(positive, margin + distance, distance - margin) +
                    soft_maximum(!alike, (1 + margin) - distance, (1 - margin) - distance));
  });
}

}  // namespace reel::losses
