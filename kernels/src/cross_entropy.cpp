// With m a row's largest logit and s the sum of exp(x - m), its loss is
//     Σ label · (m - x) + log(s) · Σ label,
// and its slope for a logit is exp(x - m) · Σ label / s - label.
//
// Long rows are vectorised along their length, and their statistics are m and Σ label / s. Short
// ones are vectorised across, and their statistics are their slopes.
#include <reel/kernels/softmax.hpp>

#include "map_loop.hpp"
#include "row_groups.hpp"
#include "short_rows.hpp"

namespace reel::kernels {

namespace {

/// How many elements early a stream is asked for.
template <class T>
constexpr int64_t ahead = 2048 / sizeof(T);

/// The sums of a group of rows, one row to a lane.
template <class T>
struct RowSums {
  Vec<T> largest;
  Vec<T> exponentials;
  Vec<T> shortfall;
  Vec<T> mass;

  /// A row with no label adds nothing even if all its classes are masked.
  auto is_void() const { return (mass == 0) & (largest == -infinity<T>); }
  Vec<T> loss() const { return shortfall + where(is_void(), 0, mass * log(exponentials)); }
  Vec<T> scale() const { return where(is_void(), 0, mass / exponentials); }
};

/// A label of 0 adds exactly 0, even beside a masked class.
template <class T>
Vec<T> shortfall_of(Vec<T> label, Vec<T> largest, Vec<T> logit) {
  return where(label == 0, 0, label * (largest - logit));
}

/// `count` numbers that lie `stride` apart, as the first lanes of a vector.
template <class T, class From>
Vec<T> load_as(const From* from, int64_t stride, int64_t count) {
  T values[Vec<T>::lanes];
  if (stride == 1 && count == Vec<T>::lanes) {
    // This one is vectorised. A vector load cannot take its value straight from single stores.
    for (int i = 0; i < Vec<T>::lanes; ++i) values[i] = static_cast<T>(from[i]);
    return Vec<T>::load(values);
  }
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<T>(from[i * stride]);
  return Vec<T>::load(values, count);
}

/// A group of short rows, as one vector for each class.
template <class T, int most>
struct Columns {
  using V = Vec<T>;

  Columns(const ShortRows<T, most>& rows, const LabelledLogits<T>& in, int64_t first) {
    rows.load(logits, in.logits + first * in.classes);
    if (in.label_rows != nullptr) {
      rows.load(labels, in.label_rows + first * in.classes);
      return;
    }
    const V index = load_as<T>(in.label_indices + first, 1, rows.count);
    rows.for_each_column([&](int j) { labels[j] = where(index == V(j), V(1), 0); });
  }

  V logits[most];
  V labels[most];
};

/// Where the slopes of a group of short rows lie. Blocks of rows are stored class by class, and are
/// as tall as the widest vector, so that the layout is the same for every instruction set.
struct SlopeLayout {
  SlopeLayout(int64_t first, int64_t rows, int64_t classes)
      : start((first - first % block) * classes + first % block),
        step(lesser(block, rows - (first - first % block))) {}

  int64_t of_class(int j) const { return start + j * step; }

  static constexpr int64_t block = 16;
  int64_t start;
  int64_t step;
};

template <class T>
void losses_across(const CrossEntropy<T>& job, int64_t first, int64_t count) {
  using V = Vec<T>;
  with_short_rows<T, most_short_classes>(count, job.in.classes, [&](const auto& rows) {
    Columns columns(rows, job.in, first);
    RowSums<T> sums{-infinity<T>, 0, 0, 0};
    rows.for_each_column(
        [&](int j) { sums.largest = larger_or_second(columns.logits[j], sums.largest); });
    const V shift = where(sums.largest == -infinity<T>, 0, sums.largest);
    rows.for_each_column([&](int j) {
      V& x = columns.logits[j];
      sums.shortfall += shortfall_of(columns.labels[j], sums.largest, x);
      sums.mass += columns.labels[j];
      x = exp_of_negative(x - shift);
      sums.exponentials += x;
    });
    const V scale = sums.scale();
    const SlopeLayout slopes(first, job.in.rows, job.in.classes);
    rows.for_each_column([&](int j) {
      (columns.logits[j] * scale - columns.labels[j])
          .store(job.statistics + slopes.of_class(j), count);
    });
    sums.loss().store(job.losses + first, count);
  });
}

template <class T>
RowSums<T> sums_along(const LabelledLogits<T>& in, int64_t first, int64_t count) {
  using V = Vec<T>;
  const int64_t length = in.classes;
  T largest[V::lanes];
  T exponentials[V::lanes];
  T shortfalls[V::lanes];
  T masses[V::lanes];
  for (int64_t r = 0; r < count; ++r) {
    const T* x = in.logits + (first + r) * length;
    const V most = largest[r] = largest_of(x, length);
    const auto share_at = [&](int64_t i, int64_t n) {
      // This pass has arithmetic enough to hide the loading of the next row.
      __builtin_prefetch(x + i + length);
      return exp_of_negative(V::load(x + i, n, most) - most);
    };
    if (in.label_rows == nullptr) {
      exponentials[r] = sum_over<T>(length, share_at);
      shortfalls[r] = largest[r] - x[in.label_indices[first + r]];
      masses[r] = 1;
      continue;
    }
    const T* labels = in.label_rows + (first + r) * length;
    T totals[3];
    sums_over(totals, length, [&](int64_t i, int64_t n, V* terms) {
      __builtin_prefetch(labels + i + ahead<T>);
      terms[0] = share_at(i, n);
      terms[1] = V::load(labels + i, n);
      terms[2] = shortfall_of(terms[1], most, V::load(x + i, n));
    });
    exponentials[r] = totals[0];
    masses[r] = totals[1];
    shortfalls[r] = totals[2];
  }
  return {V::load(largest, count), V::load(exponentials, count, 1), V::load(shortfalls, count),
          V::load(masses, count)};
}

template <class T>
void gradient_across(const CrossEntropyGradient<T>& job, int64_t first, int64_t count) {
  using V = Vec<T>;
  const V g = load_as<T>(job.upstream + first * job.upstream_stride, job.upstream_stride, count);
  const SlopeLayout slopes(first, job.in.rows, job.in.classes);
  with_short_rows<T, most_short_classes>(count, job.in.classes, [&]<class Rows>(const Rows& rows) {
    V columns[Rows::most];
    REEL_UNROLL
    for (int j = 0; j < Rows::most; ++j)
      columns[j] = j < rows.length
                       ? where(g == 0, 0, g * V::load(job.statistics + slopes.of_class(j), count))
                       : V(0);
    rows.store(columns, job.out + first * job.in.classes);
  });
}

template <class T>
void gradient_along(const CrossEntropyGradient<T> job, int64_t row) {
  using V = Vec<T>;
  const int64_t length = job.in.classes;
  const T* x = job.in.logits + row * length;
  T* to = job.out + row * length;
  const T g = job.upstream[row * job.upstream_stride];
  const V largest = job.statistics[row];
  const V scale = job.statistics[job.in.rows + row];
  const auto write = [&](const auto& labels_at) {
    for_each_vector<T>(length, [&](int64_t i, int64_t n) {
      __builtin_prefetch(x + i + ahead<T>);
      __builtin_prefetch(to + i + ahead<T>);
      const V share = exp_of_negative(V::load(x + i, n, largest) - largest);
      (g * (share * scale - labels_at(i, n))).store(to + i, n);
    });
  };
  if (g == 0) {
    for_each_vector<T>(length, [&](int64_t i, int64_t n) { V(0).store(to + i, n); });
  } else if (job.in.label_rows != nullptr) {
    write([&](int64_t i, int64_t n) { return V::load(job.in.label_rows + row * length + i, n); });
  } else {
    const int64_t label = job.in.label_indices[row];
    const V one_hot = where(V::lane_indices() == V(label % V::lanes), V(1), 0);
    write([&](int64_t i, int64_t) { return i == label - label % V::lanes ? one_hot : V(0); });
  }
}

}  // namespace

template <class T>
template <Isa>
void CrossEntropy<T>::run() const {
  for_each_group<T>(in.rows, in.classes, [job = *this](int64_t first, int64_t count) {
    if (job.in.classes <= most_short_classes) return losses_across(job, first, count);
    const RowSums<T> sums = sums_along(job.in, first, count);
    sums.loss().store(job.losses + first, count);
    where(sums.is_void(), 0, sums.largest).store(job.statistics + first, count);
    sums.scale().store(job.statistics + job.in.rows + first, count);
  });
}

template <class T>
template <Isa>
void CrossEntropyGradient<T>::run() const {
  for_each_group<T>(in.rows, in.classes, [job = *this](int64_t first, int64_t count) {
    if (job.in.classes <= most_short_classes) return gradient_across(job, first, count);
    for (int64_t row = first; row < first + count; ++row) gradient_along(job, row);
  });
}

REEL_INSTANTIATE_FLOATS(CrossEntropy)
REEL_INSTANTIATE_FLOATS(CrossEntropyGradient)
REEL_INSTANTIATE(Map<SigmoidCrossEntropy, float>)
REEL_INSTANTIATE(Map<SigmoidCrossEntropy, double>)
REEL_INSTANTIATE(Map<SigmoidCrossEntropySlope, float>)
REEL_INSTANTIATE(Map<SigmoidCrossEntropySlope, double>)

}  // namespace reel::kernels
