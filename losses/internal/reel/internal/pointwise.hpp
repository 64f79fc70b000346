// A formula of loss_functions.hpp and the sum or mean of its values, as one op with one pass.
#pragma once

#include <reel/internal/map.hpp>
#include <reel/internal/targets.hpp>
#include <reel/kernels/loss_functions.hpp>
#include <reel/ops/activations.hpp>
#include <reel/ops/arithmetic.hpp>
#include <reel/ops/logic.hpp>
#include <reel/ops/reductions.hpp>
#include <reel/ops/softmax.hpp>
#include <reel/ops/views.hpp>

namespace reel::losses {

namespace formulas = kernels::loss;

namespace detail {

/// Fills `out` with `scale` times the sums of the loop's values over the axes that `out` lacks.
void sum_rows(const Loop& loop, const Tensor& y_true, const Tensor& y_pred, double scale,
              const Tensor& out);
/// The loop's values, each row times `scale` and its element of `upstream`.
Tensor scale_rows(const Loop& loop, const Tensor& y_true, const Tensor& y_pred, double scale,
                  const Tensor& upstream);
/// Moves `axes` of both to the end, and returns how many come before them.
int move_to_end(Pair& pair, const Axes& axes);

template <class Formula>
struct RowSums {
  static constexpr std::string_view name = "pointwise_loss";
  static constexpr Parameter inputs[] = {{"y_true", dtypes::floats}, {"y_pred", dtypes::floats}};
  static constexpr Saves saves = Saves::inputs;
  Formula formula;
  int kept_rank;
  double scale;

  Spec infer(const Tensor& /*y_true*/, const Tensor& y_pred) const {
    return {y_pred.shape().slice(0, kept_rank), y_pred.dtype()};
  }
  void forward(const Tensor& y_true, const Tensor& y_pred, Tensor& out) const {
    sum_rows(loop_of(formula, out.dtype()), y_true, y_pred, scale, out);
  }
  void backward(Backward& pass) const {
    const Tensor& y_true = pass.input(0);
    const Tensor& y_pred = pass.input(1);
    const Tensor upstream = pass.take_upstream();
    if (is_recording()) {
      const Shape aligned =
          upstream.shape().followed_by(Dims::filled(y_pred.rank() - kept_rank, 1));
      return pass.give(1, reshape(upstream * scale, aligned) * formula.slope(y_true, y_pred));
    }
    const formulas::SlopeOf<Formula> slope{{}, formula};
    pass.give(1, scale_rows(loop_of(slope, y_pred.dtype()), y_true, y_pred, scale, upstream));
  }
};

}  // namespace detail

/// `scale` times the sum of the formula's values over `axes`.
template <class Formula>
Tensor sum_of(const Formula& formula, Pair pair, const Axes& axes = -1, double scale = 1) {
  // The fused op has a gradient only for y_pred.
  if (is_tracked(pair.y_true)) return sum(formula.value(pair.y_true, pair.y_pred), axes) * scale;
  const int kept_rank = detail::move_to_end(pair, axes);
  return apply_op(detail::RowSums<Formula>{formula, kept_rank, scale}, pair.y_true, pair.y_pred);
}

/// `scale` times the mean of the formula's values along `axis`. Rank 1 is a batch of scalars.
template <class Formula>
Tensor mean_of(const Formula& formula, Pair pair, int axis = -1, double scale = 1) {
  if (pair.y_pred.rank() <= 1) {
    normalize_axis(axis, 1);
    return sum_of(formula, std::move(pair), Dims(), scale);
  }
  const auto count = static_cast<double>(pair.y_pred.shape(axis));
  return sum_of(formula, std::move(pair), axis, scale / count);
}

/// The cosine of the angle between the two along `axis`, times `scale`.
Tensor cosine_of(const Pair& pair, int axis, double scale);

}  // namespace reel::losses
