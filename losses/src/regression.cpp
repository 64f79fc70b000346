// The losses that measure a distance or a margin.
#include <reel/internal/option_ranges.hpp>
#include <reel/internal/pointwise.hpp>
#include <reel/losses/functions.hpp>

namespace reel::losses {

namespace {

template <class Formula>
Tensor mean_loss(std::string_view name, const Formula& formula, const Tensor& y_true,
                 const Tensor& y_pred, double scale = 1) {
  return with_context(name, [&] { return mean_of(formula, paired(y_true, y_pred), -1, scale); });
}

Axes within_a_sample(const Tensor& x) {
  Dims axes;
  for (int axis = 1; axis < x.rank(); ++axis) axes.push_back(axis);
  return axes;
}

}  // namespace

Tensor mean_squared_error(const Tensor& y_true, const Tensor& y_pred) {
  return mean_loss("mean_squared_error", formulas::SquaredError(), y_true, y_pred);
}

Tensor mean_absolute_error(const Tensor& y_true, const Tensor& y_pred) {
  return mean_loss("mean_absolute_error", formulas::AbsoluteError(), y_true, y_pred);
}

Tensor mean_absolute_percentage_error(const Tensor& y_true, const Tensor& y_pred) {
  return mean_loss("mean_absolute_percentage_error", formulas::RelativeError(), y_true, y_pred,
                   100);
}

Tensor mean_squared_logarithmic_error(const Tensor& y_true, const Tensor& y_pred) {
  return mean_loss("mean_squared_logarithmic_error", formulas::SquaredLogError(), y_true, y_pred);
}

Tensor huber(const Tensor& y_true, const Tensor& y_pred, double delta) {
  with_context("huber", [&] { require_positive("delta", delta); });
  return mean_loss("huber", formulas::Huber{{}, delta}, y_true, y_pred);
}

Tensor log_cosh(const Tensor& y_true, const Tensor& y_pred) {
  return mean_loss("log_cosh", formulas::LogCosh(), y_true, y_pred);
}

Tensor hinge(const Tensor& y_true, const Tensor& y_pred) {
  return mean_loss("hinge", formulas::Hinge(), y_true, y_pred);
}

Tensor squared_hinge(const Tensor& y_true, const Tensor& y_pred) {
  return mean_loss("squared_hinge", formulas::SquaredHinge(), y_true, y_pred);
}

Tensor poisson(const Tensor& y_true, const Tensor& y_pred) {
  return mean_loss("poisson", formulas::Poisson(), y_true, y_pred);
}

Tensor log_poisson(const Tensor& y_true, const Tensor& y_pred, bool compute_full_loss) {
  return mean_loss("log_poisson", formulas::LogPoisson{{}, compute_full_loss}, y_true, y_pred);
}

Tensor cosine_similarity(const Tensor& y_true, const Tensor& y_pred, int axis) {
  return with_context("cosine_similarity",
                      [&] { return cosine_of(paired(y_true, y_pred), axis, -1); });
}

Tensor l2(const Tensor& y_true, const Tensor& y_pred) {
  return with_context("l2_loss", [&] {
    const Pair pair = paired(y_true, y_pred);
    return sum_of(formulas::SquaredError(), pair, within_a_sample(pair.y_pred), 0.5);
  });
}

Tensor mean_pairwise_squared_error(const Tensor& y_true, const Tensor& y_pred) {
  return with_context("mean_pairwise_squared_error", [&] {
    const auto [t, p] = paired(y_true, y_pred);
    const Axes axes = within_a_sample(p);
    const int64_t count = p.shape().product(1, p.rank());
    // The mean over pairs is twice the errors' unbiased variance.
    const Tensor error = p - t;
    const Tensor centred = error - mean(error, axes, true);
    return sum_of(formulas::SquaredPrediction(), {centred.detached(), centred}, axes,
                  count > 1 ? 2.0 / static_cast<double>(count - 1) : 0);
  });
}

Tensor categorical_hinge(const Tensor& y_true, const Tensor& y_pred) {
  return with_context("categorical_hinge", [&] {
    const Pair pair = paired(y_true, y_pred);
    const Tensor best_wrong = max((1 - pair.y_true) * pair.y_pred, -1);
    return maximum(best_wrong - sum_of(formulas::Product(), pair) + 1, 0);
  });
}

}  // namespace reel::losses
