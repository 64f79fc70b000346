#include <reel/kernels/metrics.hpp>

#include "map_loop.hpp"

/// Tells the compiler that the turns of the next loop touch different memory.
#if defined(__clang__)
#define REEL_INDEPENDENT
#else
#define REEL_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace reel::kernels {

namespace {

/// The highest of some scores, passing over NaN.
template <class T>
[[gnu::always_inline]] inline T highest(const T* scores, int64_t count) {
  using V = Vec<T>;
  V top = -infinity<T>;
  for_each_vector<T>(count, [&](int64_t i, int64_t n) {
    top = larger_or_second(V::load(scores + i, n, -infinity<T>), top);
  });
  return largest_lane(top);
}

/// Calls `add(column, y_true, y_pred, weight)` for one row, with zeros where the weight is 0.
template <class T, class Add>
[[gnu::always_inline]] inline void for_each_column(const Columns<T>& in, int64_t row,
                                                   const Add& add) {
  const int64_t columns = in.columns;
  const T* y_true = in.y_true + row * columns;
  const T* y_pred = in.y_pred + row * columns;
  if (in.weights == nullptr) {
    REEL_INDEPENDENT for (int64_t i = 0; i < columns; ++i) add(i, y_true[i], y_pred[i], 1.0);
    return;
  }
  const T* weights = in.weights + row * columns;
  REEL_INDEPENDENT for (int64_t i = 0; i < columns; ++i) {
    const T t = y_true[i];
    const T p = y_pred[i];
    add(i, weights[i] == 0 ? 0 : t, weights[i] == 0 ? 0 : p, weights[i]);
  }
}

}  // namespace

template <class T>
template <Isa>
void BestClass<T>::run() const {
  using V = Vec<T>;
  const BestClass job = *this;
  for (int64_t row = 0; row < job.rows; ++row) {
    const T* from = job.scores + row * job.columns;
    const V top = highest(from, job.columns);
    // Places count down from 0, so that the first is the largest; NaN gets one that beats them all.
    V first = -infinity<T>;
    for_each_vector<T>(job.columns, [&](int64_t i, int64_t n) {
      const V x = V::load(from + i, n);
      const V place = where(x == top, V(-i) - V::lane_indices(), -infinity<T>);
      first = larger_or_second(first, where(isnan(x), -no_class, place));
    });
    job.out[row] = -static_cast<int32_t>(largest_lane(first));
  }
}

template <class T>
template <Isa>
void LabelInTop<T>::run() const {
  using V = Vec<T>;
  const LabelInTop job = *this;
  for (int64_t row = 0; row < job.rows; ++row) {
    const int32_t label = job.labels[row];
    if (label == no_class) {
      job.out[row] = quiet_nan<T>;
      continue;
    }
    const T* from = job.scores + row * job.columns;
    const V own = from[label];
    const int64_t earlier = job.first_wins_ties ? label : 0;
    V ahead = 0;
    for_each_vector<T>(job.columns, [&](int64_t i, int64_t n) {
      const V x = V::load(from + i, n, -infinity<T>);
      const V tie = where(V::first(earlier - i), V(1), V(0));
      ahead += where(x > own, 1, where(x == own, tie, where(isnan(x), x, 0)));
    });
    const T count = sum_of_lanes(ahead);
    job.out[row] = __builtin_isnan(count) ? count : static_cast<T>(count < static_cast<T>(job.k));
  }
}

template <class T>
template <Isa>
void CountOutcomes<T>::run() const {
  using V = Vec<T>;
  // Short enough for a float to count exactly.
  constexpr int64_t stretch = 1 << 20;
  for (int64_t start = 0; start < count; start += stretch) {
    const int64_t length = lesser(stretch, count - start);
    V both = 0;
    V positive_scores = 0;
    V positive_labels = 0;
    for_each_vector<T>(length, [&](int64_t i, int64_t n) {
      const V label = V::load(labels + start + i, n);
      const V score = V::load(scores + start + i, n, -infinity<T>);
      const V is_positive = where(label > 0, 1, label);
      const V is_above = where(score > threshold, 1, where(isnan(score), score, 0));
      both = fma(is_positive, is_above, both);
      positive_scores += is_above;
      positive_labels += is_positive;
    });
    const double hits = sum_of_lanes(both);
    const double false_alarms = sum_of_lanes(positive_scores) - hits;
    const double misses = sum_of_lanes(positive_labels) - hits;
    out[0] += static_cast<double>(length) - hits - false_alarms - misses;
    out[1] += misses;
    out[2] += false_alarms;
    out[3] += hits;
  }
}

template <class T>
template <Isa>
void BinEvenly<T>::run() const {
  using V = Vec<T>;
  const BinEvenly job = *this;
  const V lowest_bin = starts_below_zero ? 1 : 0;
  for_each_vector<T>(count, [&](int64_t i, int64_t n) {
    const V label = V::load(job.labels + i, n);
    const V score = V::load(job.scores + i, n);
    // Only the nearest threshold is in doubt, and this division gives it exactly as it is rounded.
    const V nearest = fma(clamp(score, 0, 1), job.steps, rounder<T>) - rounder<T>;
    const V below =
        larger_or_second(where(score > nearest / job.steps, nearest + 1, nearest), lowest_bin);
    const V bin =
        where(isnan(label + score), no_class, below + below + where(label > 0, V(1), V(0)));
    using Indices [[gnu::vector_size(V::lanes * sizeof(int32_t))]] = int32_t;
    const Indices indices = __builtin_convertvector(bin.native(), Indices);
    __builtin_memcpy(job.out + i, &indices, n * sizeof(int32_t));
  });
}

template <class T>
template <Isa>
void CountByClass<T>::run() const {
  double* const hits = out;
  double* const predictions = out + in.columns;
  double* const labels = out + 2 * in.columns;
  const auto count_row = [&](int64_t row, const auto& is_predicted) {
    for_each_column(in, row, [&](int64_t i, T t, T p, double weight) {
      const double predicted = weight * (is_predicted(p) ? T{1} : __builtin_isnan(p) ? p : T{0});
      hits[i] += predicted * t;
      predictions[i] += predicted;
      labels[i] += weight * t;
    });
  };
  for (int64_t row = 0; row < in.rows; ++row) {
    if (by_highest) {
      const T top = highest(in.y_pred + row * in.columns, in.columns);
      count_row(row, [wanted = top == 0 ? quiet_nan<T> : top](T p) { return p == wanted; });
    } else {
      count_row(row, [least = threshold](T p) { return p > least; });
    }
  }
}

template <class T>
template <Isa>
void SumSquaresByColumn<T>::run() const {
  double* const sums = out;
  const double* const centres = pivots;
  const int64_t columns = in.columns;
  for (int64_t row = 0; row < in.rows; ++row) {
    for_each_column(in, row, [&](int64_t i, double t, double p, double weight) {
      const double offset = t - centres[i];
      sums[i] += weight;
      sums[columns + i] += weight * offset;
      sums[2 * columns + i] += weight * offset * offset;
      sums[3 * columns + i] += weight * (p - t) * (p - t);
    });
  }
}

REEL_MAP_FLOATS(Agreement, )
REEL_MAP_FLOATS(BinaryAgreement, )
REEL_INSTANTIATE_FLOATS(BestClass)
REEL_INSTANTIATE_FLOATS(LabelInTop)
REEL_INSTANTIATE_FLOATS(CountOutcomes)
REEL_INSTANTIATE_FLOATS(BinEvenly)
REEL_INSTANTIATE_FLOATS(CountByClass)
REEL_INSTANTIATE_FLOATS(SumSquaresByColumn)

}  // namespace reel::kernels
