#include <reel/kernels/map.hpp>
#include <reel/kernels/ramp.hpp>

#include "vec.hpp"

namespace reel::kernels {

namespace {

void fill_doubles(const Ramp job, double* out, int64_t begin, int64_t count) {
  using V = Vec<double>;
  V multiples = V::lane_indices() * job.stride + (job.first + begin * job.stride);
  for_each_vector<double>(count, [&](int64_t i, int64_t n) {
    // Fusing the sum too would make -1 + 10 · 0.1 miss 0.
    (fma(multiples, job.step, 0) + job.origin).store(out + i, n);
    multiples += V::lanes * job.stride;
  });
}

}  // namespace

template <Isa isa>
void Ramp::run() const {
  parallel_for(count, 2 * task_elements, [&](int64_t begin, int64_t end) {
    if (dtype == DType::float64)
      return fill_doubles(*this, static_cast<double*>(out) + begin, begin, end - begin);
    constexpr int64_t most = 1024;
    alignas(pool::alignment) double wide[most];
    for (; begin < end; begin += most) {
      const int64_t length = lesser(most, end - begin);
      fill_doubles(*this, wide, begin, length);
      Convert{static_cast<char*>(out) + begin * size_of(dtype), dtype, wide, DType::float64, length}
          .run<isa>();
    }
  });
}

REEL_INSTANTIATE(Ramp)

}  // namespace reel::kernels
