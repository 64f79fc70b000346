// Takes tiles of images to the points of Winograd's algorithm, and back. A strip of tiles goes
// along one axis and then the other, so neighbours share the work on the pixels that they have in
// common, and each loop follows only a few streams of memory.
#pragma once

#include "windows/winograd_tiles.hpp"

namespace reel::kernels::inline REEL_TARGET::winograd {

/// The transforms add and subtract a whole patch, so they turn an infinity into NaN and spread NaN
/// to results whose windows do not hold it. Each point of a line reaches result `first` or `last`,
/// so watching those tells whether the work must be done again the direct way.
template <int first, int last>
class FiniteWatch {
 public:
  template <int count>
  [[gnu::always_inline]] void see(const Line<count>& line) {
    zeros_ = fma(line.at[first] + line.at[last], V(0), zeros_);
  }
  [[gnu::always_inline]] void report_to(bool& is_spoilt) const {
    if (xsimd::any(isnan(zeros_))) __atomic_store_n(&is_spoilt, true, __ATOMIC_RELAXED);
  }

 private:
  V zeros_ = 0;
};

/// A strip that is at the points from top to bottom, but still pixels from left to right.
struct alignas(pool::alignment) Halfway {
  float at[patch_side][Strip::most_pixels][Strip::most_channels];
};

/// Calls `body(channel, lanes)` for each vector of a strip's channels.
template <class Body>
[[gnu::always_inline]] inline void for_each_vector_of(const Strip& strip, const Body& body) {
  if (strip.channels < Strip::most_channels) return for_each_vector<float>(strip.channels, body);
  REEL_UNROLL
  for (int i = 0; i < Strip::most_channels; i += lanes) body(i, lanes);
}

/// Where a strip's squares of `side` pixels lie in the images.
template <int side, class Element>
struct StripPixels {
  /// Lines above or below the image have `outside` for each of their pixels.
  StripPixels(const Images<Element>& images, const Strip& strip, Element* outside)
      : count((strip.tiles - 1) * strip.tile_side + side),
        begin(lesser(greater_of(images.left - strip.left, 0), count)),
        end(greater_of(lesser(images.length + images.left - strip.left, count), begin)) {
    const int64_t x = strip.left - images.left + begin;
    REEL_UNROLL
    for (int i = 0; i < side; ++i) {
      const int64_t y = strip.top - images.above + i;
      const bool is_inside = y >= 0 && y < images.height && begin < end;
      const int64_t pixel = (strip.image * images.height + y) * images.length + x;
      lines[i] = is_inside ? images.data + pixel * images.channels + strip.channel : outside;
      steps[i] = is_inside ? images.channels : 0;
    }
  }

  /// Calls `body(x, pixels)` for each column that lies inside the image.
  template <class Body>
  [[gnu::always_inline]] void for_each_column(const Body& body) const {
    Element* pixels[side];
    REEL_UNROLL
    for (int y = 0; y < side; ++y) pixels[y] = lines[y];
    for (int64_t x = begin; x < end; ++x) {
      body(x, pixels);
      REEL_UNROLL
      for (int y = 0; y < side; ++y) pixels[y] += steps[y];
    }
  }

  int64_t count;
  int64_t begin;
  int64_t end;
  Element* lines[side];
  int64_t steps[side];
};

/// Where one row of a tile's points lies.
template <class Element>
struct RowOfPoints {
  Element* first;
  Element* second;
  Element* last;
  int64_t step;

  Element* operator[](int x) const {
    return x == 0 ? first : x + 1 < patch_side ? second + (x - 1) * step : last;
  }
};

/// Calls `body(y, tile, row)` for each row of each tile's points. Those left out are at `outside`.
template <class Element, class Body>
[[gnu::always_inline]] inline void for_each_row_of_points(const Planes planes, const Strip& strip,
                                                          Element* outside, const Body& body) {
  constexpr int last = patch_side - 1;
  for (int y = 0; y < patch_side; ++y) {
    const bool lacks_all = (y == 0 && strip.lacks_top) || (y == last && strip.lacks_bottom);
    const auto start_of = [&](int x) {
      return lacks_all ? outside
                       : planes.at(y * patch_side + x, strip.before.at(y, x)) + strip.channel;
    };
    const int64_t stride = lacks_all ? 0 : planes.stride;
    RowOfPoints<Element> next{start_of(0), start_of(1), start_of(last),
                              lacks_all ? 0 : planes.step};
    for (int64_t tile = 0; tile < strip.tiles; ++tile) {
      RowOfPoints<Element> row = next;
      if (tile == 0 && strip.lacks_left) {
        row.first = outside;
      } else {
        next.first += stride;
      }
      if (tile + 1 == strip.tiles && strip.lacks_right) row.last = outside;
      next.second += stride;
      next.last += stride;
      body(y, tile, row);
    }
  }
}

/// What lies beyond the images, and at the points that are left out.
inline constexpr float zeros[Strip::most_channels] = {};

/// Fills a row of `planes` for each tile, from its square of `side` pixels.
template <int side>
[[gnu::noinline, gnu::flatten]] RowCounts to_points(const Planes planes, const Tiles& tiles,
                                                    const Images<const float> images) {
  const auto transform = [](const Line<side>& line) {
    if constexpr (side == patch_side) {
      return spread(line);
    } else {
      return evaluate(line);
    }
  };
  float unwanted[Strip::most_channels];
  Halfway halfway;
  return tiles.for_each_strip(images.columns, [&](const Strip strip) {
    const StripPixels<side, const float> square(images, strip, zeros);
    const auto clear = [&](int64_t begin, int64_t end) {
      for (int64_t x = begin; x < end; ++x) {
        for (auto& line : halfway.at)
          for_each_vector_of(strip, [&](int64_t i, int64_t) { V(0).store(line[x] + i); });
      }
    };
    clear(0, square.begin);
    clear(square.end, square.count);
    square.for_each_column([&](int64_t x, const auto& pixels) {
      for_each_vector_of(strip, [&](int64_t i, int64_t n) {
        transform(line_of<side>([&](int y) {
          return V::load(pixels[y] + i, n);
        })).for_each([&](int y, V value) { value.store(halfway.at[y][x] + i); });
      });
    });
    for_each_row_of_points(planes, strip, unwanted, [&](int y, int64_t tile, const auto& row) {
      const auto* const pixels = halfway.at[y] + tile * strip.tile_side;
      for_each_vector_of(strip, [&](int64_t i, int64_t) {
        transform(line_of<side>([&](int x) {
          return V::load(pixels[x] + i);
        })).for_each([&](int x, V value) { value.store(row[x] + i); });
      });
    });
  });
}

/// Gathers each tile's results from its row of `planes`, with a bias, if any, and the activation.
template <int side>
[[gnu::noinline, gnu::flatten]] void from_points(const Images<float> images, const Tiles& tiles,
                                                 const Planes planes, const float* bias,
                                                 Activation activation, bool& is_spoilt) {
  FiniteWatch<0, side - 1> watch;
  float unwanted[Strip::most_channels] = {};
  const V floor = activation == Activation::relu ? 0 : -std::numeric_limits<float>::infinity();
  Halfway halfway;
  tiles.for_each_strip(images.columns, [&](const Strip strip) {
    for_each_row_of_points(planes, strip, zeros, [&](int y, int64_t tile, const auto& row) {
      auto* const pixels = halfway.at[y] + tile * side;
      for_each_vector_of(strip, [&](int64_t i, int64_t n) {
        gather<side>(line_of<patch_side>([&](int x) {
          return V::load(row[x] + i, n);
        })).for_each([&](int x, V value) { value.store(pixels[x] + i); });
      });
    });
    const StripPixels<side, float> square(images, strip, unwanted);
    const float* const offsets = bias != nullptr ? bias + strip.channel : zeros;
    square.for_each_column([&](int64_t x, const auto& pixels) {
      for_each_vector_of(strip, [&](int64_t i, int64_t n) {
        const V offset = V::load(offsets + i, n);
        const Line<side> results =
            gather<side>(line_of<patch_side>([&](int y) { return V::load(halfway.at[y][x] + i); }));
        watch.see(results);
        results.for_each([&](int y, V value) {
          larger_or_second(floor, value + offset).store(pixels[y] + i, n);
        });
      });
    });
    if (activation == Activation::linear || activation == Activation::relu) return;
    for (int y = 0; y < side; ++y) {
      if (square.steps[y] == 0) continue;
      activate(activation, square.lines[y], images.channels, square.end - square.begin,
               strip.channels);
    }
  });
  watch.report_to(is_spoilt);
}

/// Adds each tile's whole patch, from its row of `planes`, to the images.
template <int tile_side>
[[gnu::noinline, gnu::flatten]] void add_patches(const Images<float> images, const Tiles& tiles,
                                                 const Planes planes, bool& is_spoilt) {
  FiniteWatch<2, 3> watch;
  float unwanted[Strip::most_channels] = {};
  Halfway halfway;
  tiles.for_each_strip(images.columns, [&](const Strip strip) {
    for_each_row_of_points(planes, strip, zeros, [&](int y, int64_t tile, const auto& row) {
      auto* const pixels = halfway.at[y] + tile * tile_side;
      for_each_vector_of(strip, [&](int64_t i, int64_t n) {
        unspread(line_of<patch_side>([&](int x) {
          return V::load(row[x] + i, n);
        })).for_each([&](int x, V value) {
          if (x < patch_side - tile_side && tile > 0) value += V::load(pixels[x] + i);
          value.store(pixels[x] + i);
        });
      });
    });
    const StripPixels<patch_side, float> square(images, strip, unwanted);
    square.for_each_column([&](int64_t x, const auto& pixels) {
      for_each_vector_of(strip, [&](int64_t i, int64_t n) {
        const Points results =
            unspread(line_of<patch_side>([&](int y) { return V::load(halfway.at[y][x] + i); }));
        watch.see(results);
        results.for_each(
            [&](int y, V value) { (V::load(pixels[y] + i, n) + value).store(pixels[y] + i, n); });
      });
    });
  });
  watch.report_to(is_spoilt);
}

}  // namespace reel::kernels::inline REEL_TARGET::winograd
