#include <numeric>
#include <reel/internal/element.hpp>
#include <reel/internal/targets.hpp>
#include <reel/metrics/per_class.hpp>

#include "histogram.hpp"

namespace reel::metrics {

namespace {

/// The state has a row for each of these, as kernels::CountByClass writes them.
enum Row : uint8_t { hits, predictions, labels, row_count };

void measure(const Batch& batch, std::optional<double> threshold, Totals totals) {
  const Elements elements(batch);
  const int64_t classes = std::ssize(totals) / row_count;
  if (!threshold && classes == 1) {
    fail<ShapeError>(
        "y_pred of {} has one class, whose score is always the highest; set a threshold",
        batch.y_pred.shape());
  }
  losses::require_binary_labels(elements.y_true);
  if (threshold.value_or(0) > 0) elements.require_probabilities("for logits, set threshold to 0");
  with_float_type(elements.y_pred.dtype(), [&]<class T>() {
    const kernels::Columns<T> in = elements.as_columns<T>(classes);
    add_in_parallel(in.rows, classes, totals, [&](int64_t begin, int64_t end, Totals part) {
      launch(kernels::CountByClass<T>{part.data(), in.between(begin, end), !threshold,
                                      static_cast<T>(threshold.value_or(0))});
    });
  });
}

Tensor result(State state, const std::optional<Average>& average, double beta) {
  const size_t classes = state.size() / row_count;
  const auto row = [&](Row which) { return state.subspan(which * classes, classes); };
  const auto total = [](State values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  const auto score = [&](double hit, double predicted, double labelled) {
    return ratio((1 + beta * beta) * hit, beta * beta * labelled + predicted);
  };
  std::vector<double> scores(classes);
  for (size_t i = 0; i < classes; ++i)
    scores[i] = score(row(hits)[i], row(predictions)[i], row(labels)[i]);
  if (!average) return tensor(scores);
  if (average->is<"macro">()) return scalar(ratio(total(scores), static_cast<double>(classes)));
  if (average->is<"micro">())
    return scalar(score(total(row(hits)), total(row(predictions)), total(row(labels))));
  return scalar(ratio(std::inner_product(scores.begin(), scores.end(), row(labels).begin(), 0.0),
                      total(row(labels))));
}

Metric::Definition f_score(const std::optional<Average>& average, double beta,
                           std::optional<double> threshold) {
  require_positive("beta", beta);
  require_fraction("threshold", threshold);
  return {.direction = Direction::up,
          .state_size = row_count,
          .per_column = true,
          .measure = [=](const Batch& batch, Totals totals) { measure(batch, threshold, totals); },
          .result = [=](State state) { return result(state, average, beta); }};
}

}  // namespace

FBetaScore::FBetaScore(const FBetaScoreOptions& options)
    : Metric(define("FBetaScore", "fbeta_score", options,
                    [&] { return f_score(options.average, options.beta, options.threshold); })) {}

F1Score::F1Score(const F1ScoreOptions& options)
    : Metric(define("F1Score", "f1_score", options,
                    [&] { return f_score(options.average, 1, options.threshold); })) {}

}  // namespace reel::metrics
