#include <reel/kernels/map.hpp>

#include "products/ways.hpp"

namespace reel::kernels::inline REEL_TARGET {

namespace {

/// c = sums + bias, for contiguous rows so short that several share a vector.
template <class T>
void add_bias_to_short_rows(const Gemm<T> job, const T* sums) {
  using V = Vec<T>;
  T repeated[2 * V::lanes] = {};
  int64_t step = 0;
  for (; step + job.columns <= V::lanes; step += job.columns)
    V::load(job.bias, job.columns).store(repeated + step);
  const V bias = V::load(repeated);
  const int64_t size = job.rows * job.columns;

  for (int64_t i = 0; i < size; i += step) {
    const int64_t n = lesser(step, size - i);
    (V::load(sums + i, n) + bias).store(job.c + i, n);
  }
}

}  // namespace

template <class T>
void finish_from(const Gemm<T>& job, const T* sums, bool transposed) {
  transposed = transposed && job.rows > 1 && job.columns > 1;
  const auto copy_to = [&](T* to, int64_t stride) {
    CopyMatrix{to, stride, 1, sums, 1, job.rows, job.rows, job.columns, dtype_of<T>}.run<target>();
  };
  const bool is_plain = !job.accumulate && job.bias == nullptr;
  if (is_plain && (transposed || job.c_stride == job.columns)) {
    if (transposed) copy_to(job.c, job.c_stride);
    if (!transposed) __builtin_memcpy(job.c, sums, job.rows * job.columns * sizeof(T));
    return activate(job.activation, job.c, job.c_stride, job.rows, job.columns);
  }
  if (transposed) {
    const Scratch<T> upright(job.rows * job.columns);
    copy_to(upright.data(), job.columns);
    return finish_from(job, upright.data(), false);
  }
  if (!job.accumulate && job.c_stride == job.columns && 2 * job.columns <= Vec<T>::lanes) {
    add_bias_to_short_rows(job, sums);
    return activate(job.activation, job.c, job.c_stride, job.rows, job.columns);
  }
  finish_rows(job, 0, job.rows, [&](int64_t row, int64_t column, int64_t n) {
    return Vec<T>::load(sums + row * job.columns + column, n);
  });
}

template void finish_from(const Gemm<float>&, const float*, bool);
template void finish_from(const Gemm<double>&, const double*, bool);

}  // namespace reel::kernels::inline REEL_TARGET
