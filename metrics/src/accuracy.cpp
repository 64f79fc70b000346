#include <reel/core/threads.hpp>
#include <reel/internal/crossentropy.hpp>
#include <reel/internal/layout.hpp>
#include <reel/kernels/metrics.hpp>
#include <reel/metrics/means.hpp>
#include <reel/ops/slicing.hpp>

#include "elementwise.hpp"

namespace reel::metrics {

namespace {

/// The kernels count classes in the scores' own type.
DType ranking_dtype(const Tensor& scores) {
  const int64_t classes = scores.shape(-1);
  if (classes == 0) fail<ShapeError>("scores of {} have no classes", scores.shape());
  return classes > 1 << 24 ? DType::float64 : exact_dtype(scores);
}

/// How high the label must score: among the best `k`, or first in the way that argmax decides it.
struct Standing {
  int64_t k = 1;
  bool first_wins_ties = true;
};

void measure_standing(const Tensor& labels, const Batch& batch, Standing standing, Totals totals) {
  const Tensor scores = packed(batch.y_pred, ranking_dtype(batch.y_pred));
  const int64_t classes = scores.shape()[-1];
  const Tensor hits = Tensor::uninitialized(labels.shape(), scores.dtype());
  with_float_type(scores.dtype(), [&]<class T>() {
    parallel_for(labels.size(), kernels::grain_for(classes), [&](int64_t begin, int64_t end) {
      launch(kernels::LabelInTop<T>{output_data<T>(hits) + begin,
                                    scores.data<T>() + begin * classes,
                                    labels.data<int32_t>() + begin, end - begin, classes,
                                    standing.k, standing.first_wins_ties});
    });
  });
  measure_mean(hits, batch.sample_weight, batch.mask, totals);
}

void measure_sparse(const Batch& batch, Standing standing, Totals totals) {
  const Tensor labels = losses::sparse_labels(batch.y_true, batch.y_pred.shape(), -1);
  measure_standing(losses::class_ids(labels, batch.y_pred.shape()[-1]), batch, standing, totals);
}

void measure_one_hot(const Batch& batch, Standing standing, Totals totals) {
  const auto [y_true, y_pred] = losses::same_shape(batch.y_true, batch.y_pred);
  measure_standing(best_classes(y_true), {y_true, y_pred, batch.sample_weight, batch.mask},
                   standing, totals);
}

void measure_binary(const Batch& batch, double threshold, Totals totals) {
  const losses::Pair pair = losses::paired(batch.y_true, batch.y_pred);
  losses::require_binary_labels(pair.y_true);
  measure_elements(kernels::BinaryAgreement{{}, threshold}, pair, batch, totals);
}

void measure_equal(const Batch& batch, Totals totals) {
  const auto [y_true, y_pred] = losses::same_shape(batch.y_true, batch.y_pred);
  if (!is_float(y_true.dtype()) && !is_float(y_pred.dtype())) {
    return measure_mean(y_true == y_pred, batch.sample_weight, batch.mask, totals);
  }
  const DType dtype = is_float(y_true.dtype()) ? exact_dtype(y_pred) : DType::float64;
  measure_elements(kernels::Agreement(), losses::paired(y_true, cast(y_pred, dtype)), batch,
                   totals);
}

void measure_sorted_ids(const Batch& batch, int64_t k, Totals totals) {
  const Tensor labels = losses::sparse_labels(batch.y_true, batch.y_pred.shape(), -1);
  const Tensor hits = any(expand_dims(labels, -1) == batch.y_pred(ellipsis, Slice{0, k}), -1);
  measure_mean(hits, batch.sample_weight, batch.mask, totals);
}

using MeasureStanding = void (*)(const Batch&, Standing, Totals);

Metric::Definition standing_mean(MeasureStanding measure, Standing standing = {}) {
  require_at_least("k", standing.k, 1);
  return running_mean(Direction::up,
                      [=](const Batch& batch, Totals totals) { measure(batch, standing, totals); });
}

}  // namespace

Tensor best_classes(const Tensor& scores) {
  const Tensor rows = packed(scores, ranking_dtype(scores));
  const int64_t classes = rows.shape()[-1];
  Tensor best = Tensor::uninitialized(rows.shape().without(-1), DType::int32);
  with_float_type(rows.dtype(), [&]<class T>() {
    parallel_for(best.size(), kernels::grain_for(classes), [&](int64_t begin, int64_t end) {
      launch(kernels::BestClass<T>{output_data<int32_t>(best) + begin,
                                   rows.data<T>() + begin * classes, end - begin, classes});
    });
  });
  return best;
}

Metric any_accuracy(std::string_view word) {
  Metric::Definition definition =
      running_mean(Direction::up, [](const Batch& batch, Totals totals) {
        const losses::LabelKind kind = losses::label_kind(batch);
        if (kind == losses::LabelKind::sparse) return measure_sparse(batch, {}, totals);
        if (kind == losses::LabelKind::categorical) return measure_one_hot(batch, {}, totals);
        measure_binary(batch, 0.5, totals);
      });
  definition.class_name = word;
  return Metric(std::move(definition));
}

Accuracy::Accuracy(const Options& options)
    : Metric(define("Accuracy", "accuracy", options,
                    [] { return running_mean(Direction::up, measure_equal); })) {}

BinaryAccuracy::BinaryAccuracy(const BinaryAccuracyOptions& options)
    : Metric(define("BinaryAccuracy", "binary_accuracy", options, [&] {
        require_finite("threshold", options.threshold);
        return running_mean(Direction::up,
                            [threshold = options.threshold](const Batch& batch, Totals totals) {
                              measure_binary(batch, threshold, totals);
                            });
      })) {}

CategoricalAccuracy::CategoricalAccuracy(const Options& options)
    : Metric(define("CategoricalAccuracy", "categorical_accuracy", options,
                    [] { return standing_mean(measure_one_hot); })) {}

SparseCategoricalAccuracy::SparseCategoricalAccuracy(const Options& options)
    : Metric(define("SparseCategoricalAccuracy", "sparse_categorical_accuracy", options,
                    [] { return standing_mean(measure_sparse); })) {}

TopKCategoricalAccuracy::TopKCategoricalAccuracy(const TopKCategoricalAccuracyOptions& options)
    : Metric(define("TopKCategoricalAccuracy", "top_k_categorical_accuracy", options,
                    [&] { return standing_mean(measure_one_hot, {options.k, false}); })) {}

SparseTopKCategoricalAccuracy::SparseTopKCategoricalAccuracy(
    const SparseTopKCategoricalAccuracyOptions& options)
    : Metric(define("SparseTopKCategoricalAccuracy", "sparse_top_k_categorical_accuracy", options,
                    [&] {
                      Definition definition = standing_mean(measure_sparse, {options.k, false});
                      if (options.from_sorted_ids) {
                        definition.measure = [k = options.k](const Batch& batch, Totals totals) {
                          measure_sorted_ids(batch, k, totals);
                        };
                      }
                      return definition;
                    })) {}

}  // namespace reel::metrics
