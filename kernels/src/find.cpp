#include "short_rows.hpp"
#include "strips.hpp"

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

/// Raises `latest` to `negated` in the lanes where `values` match.
template <class T>
[[gnu::always_inline]] inline Vec<T> with_matches(Vec<T> latest, Vec<T> values, Vec<T> wanted,
                                                  Vec<T> negated) {
  return larger_or_second(latest, where((values == wanted) | isnan(values), negated, latest));
}

/// In each lane of a short run, minus the first position that matches.
template <class T>
[[gnu::always_inline]] inline Vec<T> negated_matches(const T* in, int64_t length, Vec<T> wanted) {
  using V = Vec<T>;
  V latest = -short_run<T>;
  for_each_vector<T>(length, [&](int64_t i, int64_t n) {
    latest = with_matches(latest, V::load(in + i, n), wanted, V(-i) - V::lane_indices());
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

/// The negated positions in a vector's worth of short rows.
template <class T>
Vec<T> negated_in_rows(const T* in, int64_t length, const T* wanted) {
  using V = Vec<T>;
  if (length > few_lanes<T>) {
    V rows[V::lanes];
    for (int r = 0; r < V::lanes; ++r)
      rows[r] = negated_matches<T>(in + r * length, length, wanted[r]);
    return fold_each(rows, [](V a, V b) { return larger_or_second(a, b); });
  }
  const ShortRows<T, few_lanes<T>> rows{V::lanes, length};
  V columns[few_lanes<T>];
  rows.load(columns, in);
  const V targets = V::load(wanted);
  V latest = -short_run<T>;
  rows.for_each_column([&](int j) { latest = with_matches<T>(latest, columns[j], targets, -j); });
  return latest;
}

template <class T>
[[gnu::flatten]] void find_in_rows(const FindFirst<T> job, int64_t begin, int64_t end) {
  const int64_t length = job.extents.length;
  if constexpr (std::is_floating_point_v<T>) {
    constexpr int lanes = Vec<T>::lanes;
    for (; length <= short_run<T> && begin + lanes <= end; begin += lanes) {
      T negated[lanes];
      negated_in_rows(job.in + begin * length, length, job.wanted + begin).store(negated);
      for (int r = 0; r < lanes; ++r) job.out[begin + r] = -static_cast<int32_t>(negated[r]);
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
