// Winograd's algorithm on six points. A 6 × 6 patch of image and a kernel are each taken to 36
// points, multiplied there one by one, and gathered into a tile of results: 4 × 4 for a 3 × 3
// kernel, and 2 × 2 for a 5 × 5 one. Along one axis,
//
//     results = gather(spread(image) * normalize(evaluate(kernel)))
//
// and since `gather` is the transpose of `evaluate`, the kernel's gradient is
//
//     gather(normalize(spread(image) * evaluate(upstream))).
//
// The image's gradient is a convolution too, or else, with `unspread` the transpose of `spread`,
// the sum over overlapping patches of
//
//     unspread(evaluate(upstream) * normalize(evaluate(kernel))).
#pragma once

#include "vec.hpp"

namespace reel::kernels::inline REEL_TARGET::winograd {

using V = Vec<float>;

inline constexpr int patch_side = 6;
inline constexpr int points = patch_side * patch_side;

constexpr int64_t tile_side_for(int64_t kernel_side) { return patch_side + 1 - kernel_side; }

/// The points are 0, ±near, ±far and infinity. These round less than the usual ±1 and ±2.
inline constexpr double near = 0.625;
inline constexpr double far = 1.5;
inline constexpr double near2 = near * near;
inline constexpr double far2 = far * far;

template <int count>
struct Line {
  V at[count];

  /// Calls `body(index, value)` for each.
  template <class Body>
  [[gnu::always_inline]] void for_each(const Body& body) const {
    REEL_UNROLL
    for (int i = 0; i < count; ++i) body(i, at[i]);
  }
};
using Points = Line<patch_side>;

template <int count, class ValueAt>
[[gnu::always_inline]] inline Line<count> line_of(const ValueAt& value_at) {
  Line<count> line;
  REEL_UNROLL
  for (int i = 0; i < count; ++i) line.at[i] = value_at(i);
  return line;
}

/// For each point, the image weighted by the polynomial whose roots are all the other points.
[[gnu::always_inline]] inline Points spread(const Points& image) {
  const V* x = image.at;
  const V near_even = fma(x[2], V(-far2), x[4]);
  const V near_odd = fma(x[1], V(-far2), x[3]);
  const V far_even = fma(x[2], V(-near2), x[4]);
  const V far_odd = fma(x[1], V(-near2), x[3]);
  return {fma(fma(x[0], V(-far2), x[2]), V(-near2), near_even),
          fma(near_odd, V(near), near_even),
          fma(near_odd, V(-near), near_even),
          fma(far_odd, V(far), far_even),
          fma(far_odd, V(-far), far_even),
          fma(near_odd, V(-near2), fma(x[3], V(-far2), x[5]))};
}

/// The sum of those polynomials, weighted by `values`.
[[gnu::always_inline]] inline Points unspread(const Points& values) {
  const V* x = values.at;
  const V near_halves[] = {x[1] + x[2], (x[1] - x[2]) * near};
  const V far_halves[] = {x[3] + x[4], (x[3] - x[4]) * far};
  const auto blend = [&](int half, V end, double weight) __attribute__((always_inline)) {
    return fma(near_halves[half], V(-far2), fma(far_halves[half], V(-near2), end * weight));
  };
  return {x[0] * (near2 * far2),
          blend(1, x[5], near2 * far2),
          blend(0, x[0], -near2 - far2),
          fma(x[5], V(-near2 - far2), near_halves[1] + far_halves[1]),
          x[0] + near_halves[0] + far_halves[0],
          x[5]};
}

/// Divides by the value of each such polynomial at its own point.
[[gnu::always_inline]] inline Points normalize(const Points& values) {
  constexpr double gap = far * far - near * near;
  constexpr double at_near = -1 / (2 * near * near * gap);
  constexpr double at_far = 1 / (2 * far * far * gap);
  const V* x = values.at;
  return {x[0] * (1 / (near * near * far * far)),
          x[1] * at_near,
          x[2] * at_near,
          x[3] * at_far,
          x[4] * at_far,
          x[5]};
}

/// The values at the points of the polynomial with these coefficients.
template <int count>
[[gnu::always_inline]] inline Points evaluate(const Line<count>& coefficients) {
  const V* c = coefficients.at;
  Points values;
  values.at[0] = c[0];
  REEL_UNROLL
  for (int i = 1; i < 5; i += 2) {
    const double point = i == 1 ? near : far;
    V halves[2];  // of the even powers and of the odd, by Horner's rule
    REEL_UNROLL
    for (int k = count - 1; k >= 0; --k) {
      halves[k % 2] = k + 2 < count ? fma(halves[k % 2], V(point * point), c[k]) : c[k];
    }
    values.at[i] = fma(halves[1], V(point), halves[0]);
    values.at[i + 1] = fma(halves[1], V(-point), halves[0]);
  }
  values.at[5] = c[count - 1];
  return values;
}

template <int count>
[[gnu::always_inline]] inline Line<count> gather(const Points& values) {
  const V* x = values.at;
  const V near_halves[] = {x[1] + x[2], x[1] - x[2]};
  const V far_halves[] = {x[3] + x[4], x[3] - x[4]};
  Line<count> line;
  line.at[0] = x[0] + near_halves[0] + far_halves[0];
  double near_power = near;
  double far_power = far;
  REEL_UNROLL
  for (int k = 1; k < count; ++k, near_power *= near, far_power *= far) {
    const V far_part =
        k + 1 < count ? far_halves[k % 2] * far_power : fma(far_halves[k % 2], V(far_power), x[5]);
    line.at[k] = fma(near_halves[k % 2], V(near_power), far_part);
  }
  return line;
}

/// Takes a square of `load(y, x)` through `transform` along both axes, to `store(x, column)`.
template <int from, int to, class Transform, class Load, class Store>
[[gnu::always_inline]] inline void transform_square(const Transform& transform, const Load& load,
                                                    const Store& store) {
  Line<to> rows[from];
  REEL_UNROLL
  for (int y = 0; y < from; ++y)
    rows[y] = transform(line_of<from>([&](int x) { return load(y, x); }));
  REEL_UNROLL
  for (int x = 0; x < to; ++x)
    store(x, transform(line_of<from>([&](int y) { return rows[y].at[x]; })));
}

}  // namespace reel::kernels::inline REEL_TARGET::winograd
