// R² keeps each column's mean and squared deviation, never a raw sum of squares, which would lose a
// small spread beside a large mean.
#include <reel/internal/element.hpp>
#include <reel/metrics/per_class.hpp>

#include "histogram.hpp"

namespace reel::metrics {

namespace {

/// The state has a row for each of these. kernels::SumSquaresByColumn writes the first four.
enum Row : uint8_t { weight, centre, deviation, residual, samples, row_count };

template <class Span>
auto& cell(Span state, Row row, size_t column) {
  return state[row * (state.size() / row_count) + column];
}

/// The first target that has any weight.
template <class T>
double pivot_of(const kernels::Columns<T>& in, int64_t column) {
  for (int64_t i = column; i < in.rows * in.columns; i += in.columns) {
    if (in.weights == nullptr || in.weights[i] != 0) return in.y_true[i];
  }
  return 0;
}

void measure(const Batch& batch, Totals totals) {
  const Elements elements(batch);
  const int64_t columns = std::ssize(totals) / row_count;
  // The last row holds the pivots until it is needed.
  const Totals pivots = totals.last(columns);
  with_float_type(elements.y_pred.dtype(), [&]<class T>() {
    const kernels::Columns<T> in = elements.as_columns<T>(columns);
    for (int64_t i = 0; i < columns; ++i) pivots[i] = pivot_of(in, i);
    add_in_parallel(in.rows, columns, totals.first(samples * columns),
                    [&](int64_t begin, int64_t end, Totals part) {
                      launch(kernels::SumSquaresByColumn<T>{part.data(), in.between(begin, end),
                                                            pivots.data()});
                    });
  });
  for (int64_t i = 0; i < columns; ++i) {
    const double offset = ratio(cell(totals, centre, i), cell(totals, weight, i));
    cell(totals, deviation, i) -= offset * cell(totals, centre, i);
    cell(totals, centre, i) = pivots[i] + offset;
    cell(totals, samples, i) = elements.counted / static_cast<double>(columns);
  }
}

/// Chan's formula for the variance of two samples together.
void merge(Totals state, State other) {
  for (size_t i = 0; i < state.size() / row_count; ++i) {
    const double own = cell(state, weight, i);
    const double share = ratio(cell(other, weight, i), own + cell(other, weight, i));
    const double gap = cell(other, centre, i) - cell(state, centre, i);
    cell(state, centre, i) += gap * share;
    cell(state, deviation, i) += gap * own * share * gap;
    for (const Row row : {weight, deviation, residual, samples})
      cell(state, row, i) += cell(other, row, i);
  }
}

double score_of(State state, size_t column) {
  const double spread = cell(state, deviation, column);
  const double missed = cell(state, residual, column);
  if (spread != 0) return 1 - missed / spread;
  // A constant target is either predicted exactly or not at all.
  return missed == 0 && cell(state, weight, column) != 0 ? 1 : missed * 0;
}

Tensor result(State state, const R2ScoreOptions& options) {
  const auto& aggregation = options.class_aggregation;
  const auto regressors = static_cast<double>(options.num_regressors);
  std::vector<double> scores(state.size() / row_count);
  double total = 0;
  double weighted_total = 0;
  double variance = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    scores[i] = score_of(state, i);
    const double freedom = cell(state, samples, i) - 1;
    if (regressors > 0 && regressors < freedom)
      scores[i] = 1 - (1 - scores[i]) * freedom / (freedom - regressors);
    total += scores[i];
    weighted_total += scores[i] * cell(state, deviation, i);
    variance += cell(state, deviation, i);
  }
  if (!aggregation) return tensor(scores);
  if (aggregation->is<"variance_weighted_average">() && variance != 0)
    return scalar(weighted_total / variance);
  return scalar(ratio(total, static_cast<double>(scores.size())));
}

}  // namespace

R2Score::R2Score(const R2ScoreOptions& options)
    : Metric(define("R2Score", "r2_score", options, [&] {
        require_at_least("num_regressors", options.num_regressors, 0);
        return Definition{
            .direction = Direction::up,
            .state_size = row_count,
            .per_column = true,
            .measure = measure,
            .result = [options](State state) { return metrics::result(state, options); },
            .merge = merge};
      })) {}

}  // namespace reel::metrics
