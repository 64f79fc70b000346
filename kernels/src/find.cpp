#include "strips.hpp"
#include "vec.hpp"

namespace reel::kernels {

namespace {

template <class T>
[[gnu::always_inline]] inline bool matches(T value, T wanted) {
  if constexpr (std::is_integral_v<T>) return value == wanted;
  return (value == wanted) | __builtin_isnan(static_cast<double>(value));
}

/// A run this short is searched without a branch, which would be mispredicted for most rows.
template <class T>
constexpr int64_t short_run = 4 * Vec<T>::lanes;

/// In each lane of a short run, minus the first position that matches.
template <class T>
[[gnu::always_inline]] inline Vec<T> negated_matches(const T* in, int64_t length, Vec<T> wanted) {
  using V = Vec<T>;
  V latest = -short_run<T>;
  for_each_vector<T>(length, [&](int64_t i, int64_t n) {
    const V values = V::load(in + i, n);
    const V negated = V(-i) - V::lane_indices();
    latest = larger_or_second(latest, where((values == wanted) | isnan(values), negated, latest));
  });
  return latest;
}

template <class T>
[[gnu::always_inline]] inline int64_t find_among(const T* in, int64_t stride, T wanted) {
  int64_t at = 0;
  while (!matches(in[at * stride], wanted)) ++at;
  return at;
}

template <class T>
[[gnu::always_inline]] inline int64_t find_in_run(const T* in, int64_t length, T wanted) {
  if constexpr (std::is_integral_v<T>) {
    return find_among(in, 1, wanted);
  } else {
    using V = Vec<T>;
    int64_t at = 0;
    for (; at + short_run<T> < length; at += V::lanes) {
      const V values = V::load(in + at);
      if (xsimd::any((values == V(wanted)) | isnan(values))) break;
    }
    const V negated = negated_matches<T>(in + at, lesser(length - at, short_run<T>), wanted);
    return at - static_cast<int64_t>(largest_lane(negated));
  }
}

/// Searches the rows in [begin, end): short ones a vector's worth at a time.
template <class T>
[[gnu::flatten]] void find_in_rows(const FindFirst<T> job, int64_t begin, int64_t end) {
  const int64_t length = job.extents.length;
  if constexpr (std::is_floating_point_v<T>) {
    using V = Vec<T>;
    for (; length <= short_run<T> && begin + V::lanes <= end; begin += V::lanes) {
      V rows[V::lanes];
      for (int r = 0; r < V::lanes; ++r)
        rows[r] = negated_matches<T>(job.in + (begin + r) * length, length, job.wanted[begin + r]);
      T negated[V::lanes];
      fold_each(rows, [](V a, V b) { return larger_or_second(a, b); }).store(negated);
      for (int r = 0; r < V::lanes; ++r) job.out[begin + r] = -static_cast<int32_t>(negated[r]);
    }
  }
  for (; begin < end; ++begin)
    job.out[begin] = find_in_run(job.in + begin * length, length, job.wanted[begin]);
}

}  // namespace

template <class T>
template <Isa>
void FindFirst<T>::run() const {
  const int64_t length = extents.length;
  const int64_t inner = extents.inner;
  if (inner == 1) {
    return parallel_for(extents.outer, grain_for(length / 2 + 8),
                        [&](int64_t begin, int64_t end) { find_in_rows(*this, begin, end); });
  }
  if (inner < 8 && length > 64) {
    // Too narrow for vectors, so each lane is searched alone, and only as far as need be.
    return parallel_for(extents.outer * inner, grain_for(length), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        out[i] = find_among(in + i / inner * length * inner + i % inner, inner, wanted[i]);
    });
  }
  for_each_strip(extents, [&](int64_t outer, int64_t column, int64_t width) {
    int64_t* __restrict found = out + outer * inner + column;
    const T* targets = wanted + outer * inner + column;
    for (int64_t i = 0; i < width; ++i) found[i] = 0;
    for (int64_t row = length - 1; row >= 0; --row) {
      const T* values = in + (outer * length + row) * inner + column;
      for (int64_t i = 0; i < width; ++i)
        found[i] = matches(values[i], targets[i]) ? row : found[i];
    }
  });
}

// clang-format off
REEL_INSTANTIATE_FLOATS(FindFirst)
REEL_INSTANTIATE(FindFirst<int64_t>)
// clang-format on

}  // namespace reel::kernels
