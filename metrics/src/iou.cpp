// Intersection over union needs only the diagonal and the margins of a confusion matrix, so that
// is all that is kept.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <reel/internal/layout.hpp>
#include <reel/internal/targets.hpp>
#include <reel/internal/weighting.hpp>
#include <reel/kernels/class_pairs.hpp>
#include <reel/metrics/per_class.hpp>
#include <reel/ops/logic.hpp>
#include <reel/ops/views.hpp>

#include "histogram.hpp"

namespace reel::metrics {

namespace {

/// A class's part of the state: the weight of its hits, which count both as labels and as guesses,
/// and that of its misses and false alarms.
enum Outcome : uint8_t { hit, error, outcome_count };

Tensor best_along(const Tensor& scores, int axis) {
  const bool is_last = normalize_axis(axis, scores.rank()) == scores.rank() - 1;
  return best_classes(is_last ? scores : moveaxis(scores, axis, -1));
}

void credit(size_t label, size_t guess, double weight, Totals totals) {
  const auto outcome = static_cast<size_t>(label != guess);
  totals[outcome_count * label + outcome] += weight;
  totals[outcome_count * guess + outcome] += weight;
}

void add_at(double* sums, const int32_t* places, const double* weights, int32_t count) {
  if (weights == nullptr) {
    for (int32_t i = 0; i < count; ++i) sums[places[i]] += 1;
  } else {
    for (int32_t i = 0; i < count; ++i) sums[places[i]] += weights[i];
  }
}

/// The quick way, which gives up and returns false at a class that is not known. Places are found
/// first, on vectors. With few classes a pair takes one addition, into a matrix.
bool count_known(const int32_t* labels, const int32_t* guesses, const double* weights,
                 int64_t count, Totals totals) {
  constexpr int32_t counters = kernels::PlacePairs::counters;
  constexpr int32_t few_classes = 32;
  const auto classes = static_cast<int32_t>(totals.size() / outcome_count);
  const bool in_matrix = classes <= few_classes && counters * classes * classes <= count;
  const int32_t size = in_matrix ? counters * classes * classes : 0;
  double matrix[counters * few_classes * few_classes];
  std::fill_n(matrix, size, 0);
  constexpr int64_t tile = 512;
  int32_t places[2 * tile];
  for (int64_t start = 0; start < count; start += tile) {
    const auto length = static_cast<int32_t>(std::min(tile, count - start));
    bool are_known = false;
    launch(kernels::PlacePairs{places, &are_known, labels + start, guesses + start, length, classes,
                               in_matrix});
    if (!are_known) return false;
    const double* own = weights != nullptr ? weights + start : nullptr;
    add_at(in_matrix ? matrix : totals.data(), places, own, length);
    if (!in_matrix) add_at(totals.data(), places + length, own, length);
  }
  for (int32_t i = 0; i < size; ++i)
    credit(i / counters / classes, i / counters % classes, matrix[i], totals);
  return true;
}

/// The careful way, for classes chosen from scores that hold NaN or are too many.
void count_any(const int32_t* labels, const int32_t* guesses, const double* weights, int64_t count,
               Totals totals) {
  const auto classes = static_cast<int32_t>(totals.size() / outcome_count);
  for (int64_t i = 0; i < count; ++i) {
    const double weight = weights != nullptr ? weights[i] : 1;
    if (std::max(labels[i], guesses[i]) >= classes) {
      fail<ValueError>("class {} scores highest, but num_classes is {}",
                       std::max(labels[i], guesses[i]), classes);
    }
    if (std::min(labels[i], guesses[i]) != kernels::no_class) {
      credit(labels[i], guesses[i], weight, totals);
    } else if (weight != 0) {
      totals[0] = std::numeric_limits<double>::quiet_NaN();
    }
  }
}

void measure(const Batch& batch, const IoUOptions& options, Totals totals) {
  const int64_t classes = options.num_classes;
  const bool both_score = !options.sparse_y_true && !options.sparse_y_pred;
  const losses::Pair given = both_score ? losses::same_shape(batch.y_true, batch.y_pred)
                                        : losses::Pair{batch.y_true, batch.y_pred};
  auto [labels, guesses] = losses::same_shape(
      options.sparse_y_true ? given.y_true : best_along(given.y_true, options.axis),
      options.sparse_y_pred ? given.y_pred : best_along(given.y_pred, options.axis));
  Tensor mask = batch.mask;
  if (options.ignore_class && (options.sparse_y_true || *options.ignore_class >= 0)) {
    const losses::CountedLabels counted = losses::without_ignored(labels, options.ignore_class);
    labels = counted.labels;
    guesses = where(counted.mask, guesses, 0);
    mask = losses::both_masks(mask, counted.mask, labels.shape());
  }
  // Counting finds out whether int32 ids are in range, so they need no pass of their own.
  const auto as_ids = [&](const Tensor& x, std::string_view what) {
    return x.dtype() == DType::int32 ? packed(x) : losses::class_ids(x, classes, what);
  };
  labels = as_ids(labels, "y_true");
  guesses = as_ids(guesses, "y_pred");
  const Tensor weighted =
      losses::weights_for({labels.shape(), DType::float64}, batch.sample_weight, mask).values;
  const auto* label = labels.data<int32_t>();
  const auto* guess = guesses.data<int32_t>();
  const auto* weights = data_or_null<double>(weighted);

  std::atomic<bool> are_known = true;
  add_in_parallel(labels.size(), 1, totals, [&](int64_t begin, int64_t end, Totals part) {
    const double* own = weights != nullptr ? weights + begin : nullptr;
    if (!count_known(label + begin, guess + begin, own, end - begin, part)) are_known = false;
  });
  if (are_known) return;
  if (options.sparse_y_true) losses::class_ids(labels, classes);
  if (options.sparse_y_pred) losses::class_ids(guesses, classes, "y_pred");
  std::ranges::fill(totals, 0);
  count_any(label, guess, weights, labels.size(), totals);
}

Tensor mean_iou(State state, const std::vector<int64_t>& targets) {
  if (const double seen = std::accumulate(state.begin(), state.end(), 0.0); std::isnan(seen))
    return scalar(seen);
  double total = 0;
  double occurred = 0;
  for (const int64_t id : targets) {
    const State own = state.subspan(outcome_count * id, outcome_count);
    if (own[hit] + own[error] == 0) continue;
    total += own[hit] / (own[hit] + 2 * own[error]);
    occurred += 1;
  }
  return scalar(ratio(total, occurred));
}

void require_targets(const std::vector<int64_t>& targets, int64_t classes) {
  if (targets.empty()) fail<ValueError>("target_class_ids needs at least one class");
  for (const int64_t id : targets) require_between("one of target_class_ids", id, 0, classes - 1);
}

Metric::Definition iou(const IoUOptions& options) {
  require_between("num_classes", options.num_classes, 1, max_classes);
  require_targets(options.target_class_ids, options.num_classes);
  return {
      .direction = Direction::up,
      .state_size = static_cast<size_t>(outcome_count * options.num_classes),
      .measure = [options](const Batch& batch, Totals totals) { measure(batch, options, totals); },
      .result = [targets =
                     options.target_class_ids](State state) { return mean_iou(state, targets); }};
}

/// The definition of a variant whose options are some of IoU's.
template <class AnyOptions>
Metric::Definition variant(const char* class_name, const char* default_name,
                           const AnyOptions& options) {
  return define(class_name, default_name, options, [&] {
    IoUOptions full{.num_classes = options.num_classes,
                    .ignore_class = options.ignore_class,
                    .sparse_y_true = false,
                    .sparse_y_pred = options.sparse_y_pred,
                    .axis = options.axis};
    if constexpr (requires { options.sparse_y_true; }) full.sparse_y_true = options.sparse_y_true;
    if constexpr (requires { options.target_class_ids; }) {
      full.target_class_ids = options.target_class_ids;
    } else {
      full.target_class_ids.resize(std::clamp<int64_t>(options.num_classes, 0, max_classes));
      std::ranges::iota(full.target_class_ids, 0);
    }
    return iou(full);
  });
}

Metric::Definition binary_iou(const BinaryIoUOptions& options) {
  require_finite("threshold", options.threshold);
  require_targets(options.target_class_ids, 2);
  const Histogram histogram({options.threshold}, true);
  const bool takes_logits = options.threshold <= 0 || options.threshold > 1;
  return {.direction = Direction::up,
          .state_size = histogram.size(),
          .measure =
              [=](const Batch& batch, Totals totals) {
                const Elements elements(batch);
                if (!takes_logits) elements.require_probabilities("for logits, set threshold to 0");
                histogram.count(elements, totals);
              },
          .result =
              [histogram, targets = options.target_class_ids](State state) {
                const Confusion c = histogram.outcomes(state)[0];
                const double errors = c.false_positives + c.false_negatives;
                return mean_iou(
                    std::array{2 * c.true_negatives, errors, 2 * c.true_positives, errors},
                    targets);
              }};
}

}  // namespace

IoU::IoU(const IoUOptions& options) : Metric(variant("IoU", "io_u", options)) {}

MeanIoU::MeanIoU(const MeanIoUOptions& options)
    : Metric(variant("MeanIoU", "mean_io_u", options)) {}

OneHotIoU::OneHotIoU(const OneHotIoUOptions& options)
    : Metric(variant("OneHotIoU", "one_hot_io_u", options)) {}

OneHotMeanIoU::OneHotMeanIoU(const OneHotMeanIoUOptions& options)
    : Metric(variant("OneHotMeanIoU", "one_hot_mean_io_u", options)) {}

BinaryIoU::BinaryIoU(const BinaryIoUOptions& options)
    : Metric(define("BinaryIoU", "binary_io_u", options, [&] { return binary_iou(options); })) {}

}  // namespace reel::metrics
