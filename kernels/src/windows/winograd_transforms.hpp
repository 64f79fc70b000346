// Winograd's F(4 × 4, 3 × 3): a 6 × 6 patch of image and a 3 × 3 kernel are each taken to 36
// points, multiplied there one by one, and gathered into a 4 × 4 tile of results. Along one axis,
//
//     results = gather<4>(spread(image) * normalize(evaluate<3>(kernel)))
//
// and since `gather` is the transpose of `evaluate`, the kernel's gradient is
//
//     gather<3>(normalize(spread(image) * evaluate<4>(upstream))).
#pragma once

#include "vec.hpp"

namespace reel::kernels::inline REEL_TARGET::winograd {

using V = Vec<float>;

inline constexpr int kernel_side = 3;
inline constexpr int tile_side = 4;
inline constexpr int patch_side = kernel_side + tile_side - 1;
inline constexpr int points = patch_side * patch_side;

/// The points are 0, ±near, ±far and infinity. These round less than the usual ±1 and ±2.
inline constexpr double near = 0.625;
inline constexpr double far = 1.5;

template <int count>
struct Line {
  V at[count];
};
using Points = Line<patch_side>;

/// For each point, the image weighted by the polynomial whose roots are all the other points.
[[gnu::always_inline]] inline Points spread(const Points& image) {
  constexpr double near2 = near * near;
  constexpr double far2 = far * far;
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

/// The values at the points of the polynomial with these 3 or 4 coefficients.
template <int count>
[[gnu::always_inline]] inline Points evaluate(const Line<count>& coefficients) {
  const V* c = coefficients.at;
  Points values;
  values.at[0] = c[0];
  REEL_UNROLL
  for (int i = 1; i < 5; i += 2) {
    const double point = i == 1 ? near : far;
    const V even = fma(c[2], V(point * point), c[0]);
    const V odd = count == 4 ? fma(c[count - 1], V(point * point), c[1]) : c[1];
    values.at[i] = fma(odd, V(point), even);
    values.at[i + 1] = fma(odd, V(-point), even);
  }
  values.at[5] = c[count - 1];
  return values;
}

template <int count>
[[gnu::always_inline]] inline Line<count> gather(const Points& values) {
  const V* x = values.at;
  const V near_sum = x[1] + x[2];
  const V near_difference = x[1] - x[2];
  const V far_sum = x[3] + x[4];
  const V far_difference = x[3] - x[4];
  Line<count> line;
  line.at[0] = x[0] + near_sum + far_sum;
  line.at[1] = fma(near_difference, V(near), far_difference * far);
  line.at[2] = fma(near_sum, V(near * near), far_sum * (far * far));
  if constexpr (count == 4) {
    line.at[3] = fma(near_difference, V(near * near * near), far_difference * (far * far * far));
  }
  line.at[count - 1] += x[5];
  return line;
}

/// Takes a square of `load(y, x)` through `transform` along both axes, to `store(y, x, value)`.
template <int from, int to, class Transform, class Load, class Store>
[[gnu::always_inline]] inline void transform_square(const Transform& transform, const Load& load,
                                                    const Store& store) {
  Line<to> rows[from];
  REEL_UNROLL
  for (int y = 0; y < from; ++y) {
    Line<from> row;
    REEL_UNROLL
    for (int x = 0; x < from; ++x) row.at[x] = load(y, x);
    rows[y] = transform(row);
  }
  REEL_UNROLL
  for (int x = 0; x < to; ++x) {
    Line<from> column;
    REEL_UNROLL
    for (int y = 0; y < from; ++y) column.at[y] = rows[y].at[x];
    const Line<to> result = transform(column);
    REEL_UNROLL
    for (int y = 0; y < to; ++y) store(y, x, result.at[y]);
  }
}

}  // namespace reel::kernels::inline REEL_TARGET::winograd
