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

using Wide = Vec<double>;

/// Loads `count` numbers as doubles; the other lanes are 0.
template <class T>
[[gnu::always_inline]] inline Wide load_wide(const T* from, int64_t count) {
  using Narrow [[gnu::vector_size(Wide::lanes * sizeof(T))]] = T;
  Narrow narrow{};
  __builtin_memcpy(&narrow, from, count * sizeof(T));
  return Wide::from(__builtin_convertvector(narrow, Wide::Native));
}

/// Σ term(offset, count) over the vectors of [0, length), in four chains.
template <class Term>
[[gnu::flatten]] double sum_in_strands(int64_t length, const Term& term) {
  Wide strands[4] = {0, 0, 0, 0};
  int64_t done = 0;
  for (; done + 4 * Wide::lanes <= length; done += 4 * Wide::lanes) {
    REEL_UNROLL
    for (int i = 0; i < 4; ++i) strands[i] += term(done + i * Wide::lanes, Wide::lanes);
  }
  for_each_vector<double>(length - done,
                          [&](int64_t i, int64_t n) { strands[0] += term(done + i, n); });
  return sum_of_lanes((strands[0] + strands[1]) + (strands[2] + strands[3]));
}

}  // namespace

template <class T>
template <Isa>
void WeightedTotal<T>::run() const {
  const T* const v = values;
  const T* const w = weights;
  if (w == nullptr) {
    *out = sum_in_strands(count, [&](int64_t i, int64_t n) {
      __builtin_prefetch(v + i + 256);
      return load_wide(v + i, n);
    });
  } else {
    *out = sum_in_strands(count, [&](int64_t i, int64_t n) {
      const Wide weight = load_wide(w + i, n);
      return where(weight == 0, 0, load_wide(v + i, n)) * weight;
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
