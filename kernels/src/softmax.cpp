#include <reel/kernels/softmax.hpp>

#include "map_loop.hpp"
#include "rows.hpp"

namespace reel::kernels {

namespace {

template <class T>
int64_t rows_per_task(int64_t classes) {
  return round_up(grain_for(3 * round_up(classes, Vec<T>::lanes)), Vec<T>::lanes);
}

/// Calls `body(first_row, count)` on groups of up to one vector's worth of rows, on all threads.
/// What each row has only one of, such as its logarithm, is then computed for a group at once.
template <class T, class Body>
void for_each_group(int64_t rows, int64_t classes, const Body& body) {
  const int64_t grain = classes >= task_elements ? 1 : rows_per_task<T>(classes);
  parallel_for(
      rows, grain, [&](int64_t begin, int64_t end) __attribute__((flatten)) {
        for (int64_t row = begin; row < end; row += Vec<T>::lanes)
          body(row, lesser(Vec<T>::lanes, end - row));
      });
}

template <class T>
T sum_of_exponentials(const T* row, int64_t classes, Vec<T> shift) {
  return sum_over<T>(
      classes, [&](int64_t i, int64_t n) { return exp(Vec<T>::load(row + i, n, shift) - shift); });
}

}  // namespace

template <class T>
template <Isa>
void Softmax<T>::run() const {
  using V = Vec<T>;
  for_each_group<T>(rows, classes, [job = *this](int64_t first, int64_t count) {
    const int64_t length = job.classes;
    T largest[V::lanes];
    T sums[V::lanes];
    for (int64_t r = 0; r < count; ++r)
      largest[r] = largest_of(job.logits + (first + r) * length, length);
    for (int64_t r = 0; r < count; ++r) {
      const T* x = job.logits + (first + r) * length;
      T* y = job.out + (first + r) * length;
      const V shift = largest[r];
      sums[r] = sum_over<T>(length, [&](int64_t i, int64_t n) {
        const V shifted = V::load(x + i, n, shift) - shift;
        const V exponential = exp(shifted);
        (job.takes_log ? shifted : exponential).store(y + i, n);
        return exponential;
      });
    }
    const V total = V::load(sums, count, 1);
    (job.takes_log ? log(total) : 1 / total).store(sums);
    for (int64_t r = 0; r < count; ++r) {
      T* y = job.out + (first + r) * length;
      const V correction = sums[r];
      for_each_vector<T>(length, [&](int64_t i, int64_t n) {
        const V partial = V::load(y + i, n);
        (job.takes_log ? partial - correction : partial * correction).store(y + i, n);
      });
    }
  });
}

template <class T>
template <Isa>
void SoftmaxGradient<T>::run() const {
  using V = Vec<T>;
  for_each_group<T>(rows, classes, [job = *this](int64_t first, int64_t count) {
    const int64_t length = job.classes;
    for (int64_t start = first * length; start < (first + count) * length; start += length) {
      const T* g = job.upstream + start;
      const T* y = job.output + start;
      const V total = sum_over<T>(length, [&](int64_t i, int64_t n) {
        return job.takes_log ? V::load(g + i, n) : V::load(g + i, n) * V::load(y + i, n);
      });
      for_each_vector<T>(length, [&](int64_t i, int64_t n) {
        const V gs = V::load(g + i, n);
        const V ys = V::load(y + i, n);
        (job.takes_log ? gs - exp(ys) * total : ys * (gs - total)).store(job.out + start + i, n);
      });
    }
  });
}

// With m a row's largest logit and s the sum of exp(x - m), its loss is
//     Σ label · (m - x) + log(s) · Σ label,
// and its statistics are m and Σ label / s.
template <class T>
template <Isa>
void CrossEntropy<T>::run() const {
  using V = Vec<T>;
  for_each_group<T>(in.rows, in.classes, [job = *this](int64_t first, int64_t count) {
    const int64_t length = job.in.classes;
    T* const largest = job.statistics + first;
    T sums[V::lanes];
    T shortfalls[V::lanes];
    T masses[V::lanes];
    for (int64_t r = 0; r < count; ++r) {
      const T* x = job.in.logits + (first + r) * length;
      const T most = largest_of(x, length);
      largest[r] = most;
      sums[r] = sum_of_exponentials<T>(x, length, most);
      if (job.in.label_indices != nullptr) {
        shortfalls[r] = most - x[job.in.label_indices[first + r]];
        masses[r] = 1;
        continue;
      }
      const T* labels = job.in.label_rows + (first + r) * length;
      masses[r] = sum_over<T>(length, [&](int64_t i, int64_t n) { return V::load(labels + i, n); });
      shortfalls[r] = sum_over<T>(length, [&](int64_t i, int64_t n) {
        const V label = V::load(labels + i, n);
        return where(label == 0, 0, label * (most - V::load(x + i, n)));
      });
    }
    const V total = V::load(sums, count, 1);
    const V mass = V::load(masses, count);
    // A row with no label adds nothing even if all its classes are masked; NaN still shows.
    const auto is_void = (mass == 0) & (V::load(largest, count) == -infinity<T>);
    (V::load(shortfalls, count) + where(is_void, 0, mass * log(total)))
        .store(job.losses + first, count);
    where(is_void, 0, mass / total).store(largest + job.in.rows, count);
    where(is_void, 0, V::load(largest, count)).store(largest, count);
  });
}

template <class T>
template <Isa>
void CrossEntropyGradient<T>::run() const {
  using V = Vec<T>;
  for_each_group<T>(in.rows, in.classes, [job = *this](int64_t first, int64_t count) {
    const int64_t length = job.in.classes;
    for (int64_t row = first; row < first + count; ++row) {
      const T* x = job.in.logits + row * length;
      T* to = job.out + row * length;
      const T g = job.upstream[row * job.upstream_stride];
      const V shift = job.statistics[row];
      const V scale = job.statistics[job.in.rows + row];
      const auto write = [&](const auto& labels_at) {
        for_each_vector<T>(length, [&](int64_t i, int64_t n) {
          (g * (exp(V::load(x + i, n, shift) - shift) * scale - labels_at(i, n))).store(to + i, n);
        });
      };
      if (g == 0) {
        for_each_vector<T>(length, [&](int64_t i, int64_t n) { V(0).store(to + i, n); });
      } else if (job.in.label_indices != nullptr) {
        const int64_t label = job.in.label_indices[row];
        const V one_hot = where(V::lane_indices() == V(label % V::lanes), V(1), 0);
        write([&](int64_t i, int64_t) { return i == label - label % V::lanes ? one_hot : V(0); });
      } else {
        write(
            [&](int64_t i, int64_t n) { return V::load(job.in.label_rows + row * length + i, n); });
      }
    }
  });
}

REEL_INSTANTIATE(Map<SigmoidCrossEntropy, float>)
REEL_INSTANTIATE(Map<SigmoidCrossEntropy, double>)
REEL_INSTANTIATE(Map<SigmoidCrossEntropySlope, float>)
REEL_INSTANTIATE(Map<SigmoidCrossEntropySlope, double>)
REEL_INSTANTIATE_FLOATS(Softmax)
REEL_INSTANTIATE_FLOATS(SoftmaxGradient)
REEL_INSTANTIATE_FLOATS(CrossEntropy)
REEL_INSTANTIATE_FLOATS(CrossEntropyGradient)

}  // namespace reel::kernels
