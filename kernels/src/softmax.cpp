#include <reel/kernels/softmax.hpp>

#include "row_groups.hpp"

namespace reel::kernels {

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

REEL_INSTANTIATE_FLOATS(Softmax)
REEL_INSTANTIATE_FLOATS(SoftmaxGradient)

}  // namespace reel::kernels
