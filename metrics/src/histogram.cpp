#include "histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <reel/internal/element.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/targets.hpp>
#include <reel/internal/weighting.hpp>
#include <reel/metrics/confusion.hpp>
#include <reel/ops/logic.hpp>

namespace reel::metrics {

namespace {

template <class T>
std::vector<double> rounded(const std::vector<double>& thresholds, bool inclusive) {
  std::vector<double> marks;
  marks.reserve(thresholds.size() + 1);
  for (const double threshold : thresholds) {
    const auto mark = static_cast<T>(threshold);
    marks.push_back(inclusive ? std::nextafter(mark, -std::numeric_limits<T>::infinity()) : mark);
  }
  std::ranges::sort(marks);
  return marks;
}

/// Whether they are `evenly_spaced`, apart perhaps from ends that lie beyond 0 and 1.
bool are_even(std::vector<double> thresholds) {
  if (thresholds.size() < 2) return false;
  thresholds.front() = std::max(thresholds.front(), 0.0);
  thresholds.back() = std::min(thresholds.back(), 1.0);
  return thresholds == evenly_spaced(std::ssize(thresholds));
}

}  // namespace

Elements::Elements(const Batch& batch) {
  const losses::Pair pair = losses::paired(batch.y_true, batch.y_pred);
  y_true = packed(pair.y_true);
  y_pred = packed(pair.y_pred);
  losses::Weights spread = losses::weights_for(y_pred.spec(), batch.sample_weight, batch.mask);
  weights = std::move(spread.values);
  counted = spread.counted;
}

void Elements::require_probabilities(std::string_view remedy) const {
  std::optional<double> score = losses::outside_unit(y_pred);
  if (score && weights.defined()) score = losses::outside_unit(where(weights != 0, y_pred, 0));
  if (score)
    fail<ValueError>("y_pred holds {:g}, but scores must lie in [0, 1]; {}", *score, remedy);
}

void require_thresholds(const std::vector<double>& thresholds) {
  require_between("the number of thresholds", std::ssize(thresholds), 0, max_thresholds);
  for (const double threshold : thresholds) require_fraction("one of thresholds", threshold);
}

std::vector<double> evenly_spaced(int64_t count) {
  if (count == 1) return {0.5};
  std::vector<double> thresholds(count);
  for (int64_t i = 0; i < count; ++i)
    thresholds[i] = static_cast<double>(i) / static_cast<double>(count - 1);
  return thresholds;
}

Histogram::Ruler::Ruler(std::vector<double> rising) : marks_(std::move(rising)) {
  const auto count = static_cast<uint32_t>(marks_.size());
  // A power of two, so that a score's cell is found without rounding.
  const uint32_t cells = std::bit_ceil(2 * count);
  cells_ = cells;
  marks_.push_back(std::numeric_limits<double>::infinity());
  // The first and the last cell also take all that lies beyond them.
  before_.push_back(0);
  uint32_t passed = 0;
  for (uint32_t cell = 1; cell <= cells; ++cell) {
    while (marks_[passed] < cell / cells_) ++passed;
    before_.push_back(passed);
  }
  before_.push_back(count);
}

inline size_t Histogram::Ruler::below(double score) const {
  const auto cell = static_cast<uint32_t>(std::min(std::max(score, 0.0), 1.0) * cells_);
  const uint32_t first = before_[cell];
  const uint32_t last = before_[cell + 1];
  if (last - first <= 1) return first + static_cast<size_t>(marks_[first] < score);
  return std::lower_bound(&marks_[first], &marks_[last], score) - marks_.data();
}

Histogram::Histogram(const std::vector<double>& thresholds, bool inclusive)
    : for_float_(std::make_shared<Ruler>(rounded<float>(thresholds, inclusive))),
      for_double_(std::make_shared<Ruler>(rounded<double>(thresholds, inclusive))),
      places_(thresholds.size()),
      is_even_(!inclusive && are_even(thresholds)) {
  std::ranges::iota(places_, 0);
  std::ranges::sort(places_, [&](size_t a, size_t b) { return thresholds[a] < thresholds[b]; });
}

template <class T>
void Histogram::find_bins(int32_t* bins, const T* labels, const T* scores, int64_t count) const {
  const Ruler& marks = ruler<T>();
  if (is_even_) {
    return launch(kernels::BinEvenly<T>{bins, labels, scores, count, std::ssize(places_) - 1,
                                        marks.lowest() < 0});
  }
  for (int64_t i = 0; i < count; ++i) {
    bins[i] = std::isnan(labels[i] + scores[i]) ? kernels::no_class
                                                : static_cast<int32_t>(2 * marks.below(scores[i])) +
                                                      static_cast<int32_t>(labels[i] != 0);
  }
}

template <class T>
void Histogram::count_rows(const kernels::Columns<T>& in, Totals totals) const {
  const int64_t count = in.rows * in.columns;
  if (totals.size() == 4 && in.weights == nullptr) {
    return launch(kernels::CountOutcomes<T>{totals.data(), in.y_true, in.y_pred, count,
                                            static_cast<T>(ruler<T>().lowest())});
  }
  constexpr int64_t tile = 1024;
  int32_t bins[tile];
  const auto stride = static_cast<int32_t>(size());
  for (int64_t start = 0; start < count; start += tile) {
    const int64_t length = std::min(tile, count - start);
    find_bins(bins, in.y_true + start, in.y_pred + start, length);
    const auto add = [&](int64_t i, double* column, double weight) {
      if (bins[i] != kernels::no_class) [[likely]] {
        column[bins[i]] += weight;
      } else if (weight != 0) {
        column[0] = std::numeric_limits<double>::quiet_NaN();
      }
    };
    if (in.weights == nullptr && in.columns == 1) {
      for (int64_t i = 0; i < length; ++i) add(i, totals.data(), 1);
      continue;
    }
    for (int64_t i = 0, column = start % in.columns; i < length; ++i) {
      add(i, &totals[column * stride], in.weights != nullptr ? in.weights[start + i] : 1);
      if (++column == in.columns) column = 0;
    }
  }
}

void Histogram::count(const Elements& elements, Totals totals) const {
  losses::require_binary_labels(elements.y_true);
  with_float_type(elements.y_pred.dtype(), [&]<class T>() {
    const kernels::Columns<T> in =
        elements.as_columns<T>(static_cast<int64_t>(totals.size() / size()));
    add_in_parallel(in.rows, in.columns, totals, [&](int64_t begin, int64_t end, Totals part) {
      count_rows(in.between(begin, end), part);
    });
  });
}

std::vector<Confusion> Histogram::outcomes(State state) const {
  const size_t count = places_.size();
  const double seen = std::accumulate(state.begin(), state.end(), 0.0);
  const double start = std::isnan(seen) ? seen : 0;
  std::vector<Confusion> all(count);
  Confusion running{start, start, start, start};
  for (size_t low = 0, high = count; low < count; ++low, --high) {
    all[places_[low]].true_negatives = running.true_negatives += state[2 * low];
    all[places_[low]].false_negatives = running.false_negatives += state[2 * low + 1];
    all[places_[high - 1]].false_positives = running.false_positives += state[2 * high];
    all[places_[high - 1]].true_positives = running.true_positives += state[2 * high + 1];
  }
  return all;
}

}  // namespace reel::metrics
