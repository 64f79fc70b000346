#pragma once

#include <algorithm>
#include <reel/internal/pointwise.hpp>

#include "define.hpp"

namespace reel::metrics {

/// `measure_mean` of a formula's value at each element, summed in the same pass over the axes that
/// neither the weights nor the mask tell apart.
template <class Formula>
void measure_elements(const Formula& formula, const losses::Pair& pair, const Batch& batch,
                      Totals totals) {
  const Shape& shape = pair.y_pred.shape();
  const auto rank_of = [](const Tensor& x) { return x.defined() ? x.rank() : 0; };
  const int kept =
      std::min(shape.rank(), std::max({1, rank_of(batch.sample_weight), rank_of(batch.mask)}));
  const Tensor sums = Tensor::uninitialized(shape.slice(0, kept), pair.y_pred.dtype());
  losses::detail::sum_rows(loop_of(formula, sums.dtype()), pair.y_true, pair.y_pred, 1, sums);
  measure_mean(sums, batch.sample_weight, batch.mask, totals, shape.product(kept, shape.rank()));
}

}  // namespace reel::metrics
