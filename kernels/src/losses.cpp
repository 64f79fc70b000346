#include <reel/kernels/loss_functions.hpp>
#include <reel/kernels/losses.hpp>

#include "map_loop.hpp"

namespace reel::kernels {

template <class T>
template <Isa>
void SumRows<T>::run() const {
  using V = Vec<T>;
  const SumRows job = *this;
  if (columns == 1) {
    return for_each_vector<T>(rows, [&](int64_t i, int64_t n) {
      (V::load(job.in + i, n) * job.scale).store(job.out + i, n);
    });
  }
  for (int64_t row = 0; row < job.rows; ++row) {
    const T* from = job.in + row * job.columns;
    V total = 0;
    // Blocks of eight vectors keep the chain of roundings, and of waits, short.
    constexpr int block = 8 * V::lanes;
    int64_t done = 0;
    for (; done + block <= job.columns; done += block) {
      V part = 0;
      REEL_UNROLL
      for (int i = 0; i < block; i += V::lanes) part += V::load(from + done + i);
      total += part;
    }
    for_each_vector<T>(job.columns - done,
                       [&](int64_t i, int64_t n) { total += V::load(from + done + i, n); });
    job.out[row] = sum_of_lanes(total) * job.scale;
  }
}

template <class T>
template <Isa>
void ScaleRows<T>::run() const {
  using V = Vec<T>;
  const ScaleRows job = *this;
  if (columns == 1) {
    return for_each_vector<T>(rows, [&](int64_t i, int64_t n) {
      (V::load(job.in + i, n) * (V::load(job.factors + i, n) * job.scale)).store(job.out + i, n);
    });
  }
  for (int64_t row = 0; row < job.rows; ++row) {
    const V factor = job.factors[row] * job.scale;
    const int64_t start = row * job.columns;
    for_each_vector<T>(job.columns, [&](int64_t i, int64_t n) {
      (V::load(job.in + start + i, n) * factor).store(job.out + start + i, n);
    });
  }
}

namespace {

/// Σ term(i), in a fixed number of strands, which the compiler turns into vectors.
template <class Term>
[[gnu::always_inline]] inline double sum_in_strands(int64_t count, const Term& term) {
  constexpr int width = 32;
  double strands[width] = {};
  int64_t done = 0;
  for (; done + width <= count; done += width) {
    _Pragma("GCC unroll 1") for (int i = 0; i < width; ++i) strands[i] += term(done + i);
  }
  Vec<double> whole = 0;
  for (int i = 0; i < width; i += Vec<double>::lanes) whole += Vec<double>::load(strands + i);
  double total = sum_of_lanes(whole);
  for (; done < count; ++done) total += term(done);
  return total;
}

}  // namespace

template <class T>
template <Isa>
void WeightedTotal<T>::run() const {
  const T* const v = values;
  const T* const w = weights;
  if (w == nullptr) {
    *out = sum_in_strands(count, [&](int64_t i) { return double{v[i]}; });
  } else {
    *out = sum_in_strands(count, [&](int64_t i) {
      const T value = v[i];
      return double{w[i] == 0 ? T{0} : value} * double{w[i]};
    });
  }
}

template <class T>
template <Isa>
void RangeBeyondUnit<T>::run() const {
  using V = Vec<T>;
  V low = 0;
  V high = 1;
  for_each_vector<T>(count, [&](int64_t i, int64_t n) {
    const V x = V::load(values + i, n);
    low = smaller_or_second(x, low);
    high = larger_or_second(x, high);
  });
  *least = -largest_lane(-low);
  *greatest = largest_lane(high);
}

REEL_INSTANTIATE_FLOATS(SumRows)
REEL_INSTANTIATE_FLOATS(ScaleRows)
REEL_INSTANTIATE_FLOATS(WeightedTotal)
REEL_INSTANTIATE_FLOATS(RangeBeyondUnit)

#define REEL_LOSS(Function) REEL_MAP_FLOATS(Function, ) REEL_MAP_FLOATS(loss::SlopeOf<Function>, )
REEL_LOSS(loss::Product)
REEL_LOSS(loss::SquaredPrediction)
REEL_LOSS(loss::SquaredError)
REEL_LOSS(loss::AbsoluteError)
REEL_LOSS(loss::RelativeError)
REEL_LOSS(loss::SquaredLogError)
REEL_LOSS(loss::Huber)
REEL_LOSS(loss::LogCosh)
REEL_LOSS(loss::Hinge)
REEL_LOSS(loss::SquaredHinge)
REEL_LOSS(loss::KLDivergence)
REEL_LOSS(loss::Poisson)
REEL_LOSS(loss::LogPoisson)
REEL_LOSS(loss::Surprise)
REEL_LOSS(loss::FocalSurprise)
REEL_LOSS(loss::Smoothed<loss::OnProbability>)
REEL_LOSS(loss::Smoothed<loss::OnLogit>)
REEL_LOSS(loss::Smoothed<loss::Focal<loss::OnProbability>>)
REEL_LOSS(loss::Smoothed<loss::Focal<loss::OnLogit>>)

}  // namespace reel::kernels
