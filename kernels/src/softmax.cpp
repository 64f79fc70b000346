#include <reel/kernels/softmax.hpp>

#include "row_groups.hpp"
#include "short_rows.hpp"
#include "strips.hpp"

namespace reel::kernels {

namespace {

/// As ShortRows, for `count` neighbours whose classes lie `stride` apart and need no transpose.
template <class T>
struct Neighbours {
  using V = Vec<T>;
  static constexpr int most = most_strided_classes;
  int64_t count;
  int64_t length;
  int64_t stride;

  template <class Body>
  void for_each_column(const Body& body) const {
    for (int j = 0; j < length; ++j) body(j);
  }
  void load(V* columns, const T* first) const {
    for_each_column([&](int j) { columns[j] = V::load(first + j * stride, count); });
  }
  void store(const V* columns, T* first) const {
    for_each_column([&](int j) { columns[j].store(first + j * stride, count); });
  }
};

/// Covers the array, on all threads, with calls of `across(rows, offset)` for groups that have a
/// softmax in each lane, or else of `along(first_row, count)` for groups of long rows.
template <class T, class Across, class Along>
void for_each_part(const Extents extents, const Across& across, const Along& along) {
  constexpr int64_t lanes = Vec<T>::lanes;
  const int64_t length = extents.length;
  const int64_t inner = extents.inner;
  if (inner > 1) {
    return for_each_rows(extents.outer, divide_up(inner, lanes), 3 * length * lanes,
                         [&](int64_t outer, int64_t first, int64_t last) __attribute__((flatten)) {
                           for (int64_t i = first * lanes; i < last * lanes; i += lanes)
                             across(Neighbours<T>{lesser(lanes, inner - i), length, inner},
                                    outer * length * inner + i);
                         });
  }
  for_each_group<T>(extents.outer, length, [&](int64_t first, int64_t count) {
    if (length > most_short_classes) return along(first, count);
    with_short_rows<T, most_short_classes>(count, length,
                                           [&](const auto& rows) { across(rows, first * length); });
  });
}

/// What a softmax keeps of `shifted`, the logit less the largest, until it has the `total`.
template <class T>
Vec<T> partial_of(bool takes_log, Vec<T> shifted, Vec<T>& exponential) {
  exponential = exp_of_negative(shifted);
  return takes_log ? shifted : exponential;
}
template <class T>
Vec<T> correction_for(bool takes_log, Vec<T> total) {
  return takes_log ? log(total) : 1 / total;
}
template <class T>
Vec<T> corrected(bool takes_log, Vec<T> partial, Vec<T> correction) {
  return takes_log ? partial - correction : partial * correction;
}

template <class T, class Rows>
void softmax_across(const Softmax<T> job, const Rows& rows, int64_t offset) {
  using V = Vec<T>;
  V x[Rows::most];
  rows.load(x, job.logits + offset);
  V largest = -infinity<T>;
  rows.for_each_column([&](int j) { largest = larger_or_second(x[j], largest); });
  V total = 0;
  rows.for_each_column([&](int j) {
    V exponential;
    x[j] = partial_of(job.takes_log, x[j] - largest, exponential);
    total += exponential;
  });
  const V correction = correction_for(job.takes_log, total);
  rows.for_each_column([&](int j) { x[j] = corrected(job.takes_log, x[j], correction); });
  rows.store(x, job.out + offset);
}

template <class T>
void softmax_along(const Softmax<T> job, int64_t first, int64_t count) {
  using V = Vec<T>;
  const int64_t length = job.extents.length;
  T largest[V::lanes];
  T sums[V::lanes];
  for (int64_t r = 0; r < count; ++r)
    largest[r] = largest_of(job.logits + (first + r) * length, length);
  for (int64_t r = 0; r < count; ++r) {
    const T* x = job.logits + (first + r) * length;
    T* y = job.out + (first + r) * length;
    const V shift = largest[r];
    sums[r] = sum_over<T>(length, [&](int64_t i, int64_t n) {
      V exponential;
      partial_of(job.takes_log, V::load(x + i, n, shift) - shift, exponential).store(y + i, n);
      return exponential;
    });
  }
  correction_for(job.takes_log, V::load(sums, count, 1)).store(sums);
  for (int64_t r = 0; r < count; ++r) {
    T* y = job.out + (first + r) * length;
    const V correction = sums[r];
    for_each_vector<T>(length, [&](int64_t i, int64_t n) {
      corrected(job.takes_log, V::load(y + i, n), correction).store(y + i, n);
    });
  }
}

/// The gradient at output y, for upstream g, needs the `total` of these over the classes.
template <class T>
Vec<T> term_of(bool takes_log, Vec<T> g, Vec<T> y) {
  return takes_log ? g : g * y;
}
template <class T>
Vec<T> gradient_of(bool takes_log, Vec<T> g, Vec<T> y, Vec<T> total) {
  return takes_log ? g - exp(y) * total : y * (g - total);
}

template <class T, class Rows>
void gradient_across(const SoftmaxGradient<T> job, const Rows& rows, int64_t offset) {
  using V = Vec<T>;
  V g[Rows::most];
  V y[Rows::most];
  rows.load(g, job.upstream + offset);
  rows.load(y, job.output + offset);
  V total = 0;
  rows.for_each_column([&](int j) { total += term_of(job.takes_log, g[j], y[j]); });
  rows.for_each_column([&](int j) { g[j] = gradient_of(job.takes_log, g[j], y[j], total); });
  rows.store(g, job.out + offset);
}

template <class T>
void gradient_along(const SoftmaxGradient<T> job, int64_t first, int64_t count) {
  using V = Vec<T>;
  const int64_t length = job.extents.length;
  for (int64_t start = first * length; start < (first + count) * length; start += length) {
    const T* g = job.upstream + start;
    const T* y = job.output + start;
    const V total = sum_over<T>(length, [&](int64_t i, int64_t n) {
      return term_of(job.takes_log, V::load(g + i, n), V::load(y + i, n));
    });
    for_each_vector<T>(length, [&](int64_t i, int64_t n) {
      gradient_of(job.takes_log, V::load(g + i, n), V::load(y + i, n), total)
          .store(job.out + start + i, n);
    });
  }
}

}  // namespace

template <class T>
template <Isa>
void Softmax<T>::run() const {
  for_each_part<T>(
      extents, [this](const auto& rows, int64_t offset) { softmax_across(*this, rows, offset); },
      [this](int64_t first, int64_t count) { softmax_along(*this, first, count); });
}

template <class T>
template <Isa>
void SoftmaxGradient<T>::run() const {
  for_each_part<T>(
      extents, [this](const auto& rows, int64_t offset) { gradient_across(*this, rows, offset); },
      [this](int64_t first, int64_t count) { gradient_along(*this, first, count); });
}

REEL_INSTANTIATE_FLOATS(Softmax)
REEL_INSTANTIATE_FLOATS(SoftmaxGradient)

}  // namespace reel::kernels
