// Takes tiles of images to the points of Winograd's algorithm, and back.
#pragma once

#include "windows/winograd_tiles.hpp"

namespace reel::kernels::inline REEL_TARGET::winograd {

/// The transforms add and subtract a whole patch, so they turn an infinity into NaN and spread NaN
/// to results whose windows do not hold it. Each point reaches a corner of the square from `first`
/// to `last`, so watching those tells whether the work must be done again the direct way.
template <int first, int last>
class CornerWatch {
 public:
  [[gnu::always_inline]] void see(int y, int x, V value) {
    if ((y == first || y == last) && (x == first || x == last)) zeros_ = fma(value, V(0), zeros_);
  }
  [[gnu::always_inline]] void report_to(bool& is_spoilt) const {
    if (xsimd::any(isnan(zeros_))) __atomic_store_n(&is_spoilt, true, __ATOMIC_RELAXED);
  }

 private:
  V zeros_ = 0;
};

/// Fills a row of `planes` for each tile, from its square of `side` pixels.
template <int side>
[[gnu::noinline, gnu::flatten]] void to_points(const Planes& planes, const Tiles& tiles,
                                               const Images<const float> images) {
  const Scratch<float> zeros(images.columns);
  __builtin_memset(zeros.data(), 0, images.columns * sizeof(float));
  const auto transform = [](const Line<side>& line) {
    if constexpr (side == patch_side) {
      return spread(line);
    } else {
      return evaluate(line);
    }
  };
  const int64_t step = planes.step;
  tiles.for_each<side, const float>(images, zeros.data(), [&](int64_t tile, const auto& pixels) {
    float* const row = planes.at(0, tile);
    for_each_vector<float>(images.columns, [&](int64_t i, int64_t n) {
      transform_square<side, patch_side>(
          transform, [&](int y, int x) { return V::load(pixels[y][x] + i, n); },
          [&](int y, int x, V value) { value.store(row + (x * patch_side + y) * step + i); });
    });
  });
}

/// Gathers each tile's results from its row of `planes`, with a bias, if any, and the activation.
template <int side>
[[gnu::noinline, gnu::flatten]] void from_points(const Images<float> images, const Tiles& tiles,
                                                 const Planes& planes, const float* bias,
                                                 Activation activation, bool& is_spoilt) {
  CornerWatch<0, side - 1> watch;
  float unwanted[width] = {};
  const V floor = activation == Activation::relu ? 0 : -std::numeric_limits<float>::infinity();
  const int64_t step = planes.step;
  tiles.for_each<side>(images, unwanted, [&](int64_t tile, const auto& pixels) {
    const float* const row = planes.at(0, tile);
    for_each_vector<float>(
        images.columns, [&](int64_t i, int64_t n) __attribute__((always_inline)) {
          const V offset = bias != nullptr ? V::load(bias + i, n) : V(0);
          transform_square<patch_side, side>(
              [](const Points& line) { return gather<side>(line); },
              [&](int y, int x) { return V::load(row + (x * patch_side + y) * step + i); },
              [&](int y, int x, V value) {
                watch.see(y, x, value);
                larger_or_second(floor, value + offset).store(pixels[y][x] + i, n);
              });
        });
    if (activation == Activation::linear || activation == Activation::relu) return;
    for (const auto& line : pixels) {
      for (float* pixel : line) activate(activation, pixel, 0, 1, images.columns);
    }
  });
  watch.report_to(is_spoilt);
}

/// Adds each tile's whole patch, from its row of `planes`, to the images.
[[gnu::noinline, gnu::flatten]] inline void add_patches(const Images<float> images,
                                                        const Tiles& tiles, const Planes& planes,
                                                        bool& is_spoilt) {
  CornerWatch<2, 3> watch;
  float unwanted[width] = {};
  const int64_t step = planes.step;
  tiles.for_each<patch_side>(images, unwanted, [&](int64_t tile, const auto& pixels) {
    const float* const row = planes.at(0, tile);
    for_each_vector<float>(
        images.columns, [&](int64_t i, int64_t n) __attribute__((always_inline)) {
          transform_square<patch_side, patch_side>(
              [](const Points& line) { return unspread(line); },
              [&](int y, int x) { return V::load(row + (x * patch_side + y) * step + i); },
              [&](int y, int x, V value) {
                watch.see(y, x, value);
                (V::load(pixels[y][x] + i, n) + value).store(pixels[y][x] + i, n);
              });
        });
  });
  watch.report_to(is_spoilt);
}

}  // namespace reel::kernels::inline REEL_TARGET::winograd
