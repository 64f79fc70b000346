// Where the tiles of Winograd's algorithm lie, in images and in its own buffers.
#pragma once

#include "windows/methods.hpp"
#include "windows/winograd_transforms.hpp"

namespace reel::kernels::inline REEL_TARGET::winograd {

inline constexpr int64_t lanes = V::lanes;
inline constexpr int64_t width = panel_width<float>;

/// The distance between the matrices of two points. An odd number of cache lines keeps the 36 from
/// competing for one set of the cache.
constexpr int64_t point_step(int64_t elements) { return round_up(elements, 32) + 16; }

/// One [rows, columns] matrix for each point, in rows of whole vectors.
class Planes {
 public:
  Planes(int64_t rows, int64_t columns)
      : stride(round_up(columns, lanes)), step(point_step(rows * stride)), data_(points * step) {}

  float* at(int64_t point, int64_t row = 0) const { return &data_[point * step + row * stride]; }

  const int64_t stride;
  const int64_t step;

 private:
  Scratch<float> data_;
};

/// A batch of images, of whose `channels` the first `columns` are wanted.
template <class Element>
struct Images {
  Element* data;
  int64_t height;
  int64_t length;
  int64_t channels;
  int64_t columns = channels;
  /// How far above and to the left of its tile a square begins.
  int64_t above = 0;
  int64_t left = 0;

  Images part(int64_t first_column, int64_t most_columns) const {
    return {data + first_column,
            height,
            length,
            channels,
            lesser(most_columns, columns - first_column),
            above,
            left};
  }
};

/// Brings memory into the second-level cache, a share at each point. The transforms jump about too
/// much for the processor to foresee them, while the products leave the memory bus idle.
class Prefetcher {
 public:
  Prefetcher(const float* first, int64_t count)
      : next_(first), lines_(count <= most ? divide_up(count, points * line) : 0) {}

  void fetch_share() {
    for (int64_t i = 0; i < lines_; ++i, next_ += line) __builtin_prefetch(next_, 0, 2);
  }

 private:
  static constexpr int64_t line = 16;
  static constexpr int64_t most = 1 << 15;

  const float* next_;
  int64_t lines_;
};

/// A range of the tiles that cover a batch of results.
struct Tiles {
  int64_t side;
  int64_t down;
  int64_t across;
  int64_t first = 0;
  int64_t count;

  Tiles(const Windows& windows, int64_t height, int64_t length)
      : side(tile_side_for(windows.axes[2].taps)),
        down(divide_up(height, side)),
        across(divide_up(length, side)),
        count(windows.batch * windows.axes[0].image * down * across) {}

  Tiles part(int64_t begin, int64_t end) const {
    Tiles tiles = *this;
    tiles.first += lesser(begin, count);
    tiles.count = lesser(end, count) - lesser(begin, count);
    return tiles;
  }

  /// For the lines that the rows of tiles that begin in this range are the first to reach.
  template <class Element>
  Prefetcher prefetcher(const Images<Element>& images) const {
    const auto offset_of = [&](int64_t tile) {
      const int64_t row = divide_up(tile, across);
      const int64_t y =
          lesser(row % down * side + (row % down > 0 ? images.above : 0), images.height);
      return (row / down * images.height + y) * images.length * images.channels;
    };
    const int64_t begin = offset_of(first);
    return {images.data + begin, offset_of(first + count) - begin};
  }

  /// Calls `body(tile, pixels)` with the addresses of each tile's square. Those of pixels beyond an
  /// edge are `outside`.
  template <int square, class Element, class Body>
  void for_each(const Images<Element> images, Element* outside, const Body& body) const {
    int64_t x = first % across;
    int64_t y = first / across % down;
    int64_t image = first / across / down;
    for (int64_t tile = 0; tile < count; ++tile) {
      const int64_t top = y * side - images.above;
      const int64_t left = x * side - images.left;
      Element* pixels[square][square];
      REEL_UNROLL
      for (int i = 0; i < square; ++i) {
        const bool has_line = top + i >= 0 && top + i < images.height;
        const auto length = static_cast<uint64_t>(has_line ? images.length : 0);
        const int64_t start = (image * images.height + top + i) * images.length + left;
        REEL_UNROLL
        for (int j = 0; j < square; ++j) {
          const bool is_inside = static_cast<uint64_t>(left + j) < length;
          pixels[i][j] = is_inside ? images.data + (start + j) * images.channels : outside;
        }
      }
      body(tile, pixels);
      if (++x < across) continue;
      x = 0;
      if (++y < down) continue;
      y = 0;
      ++image;
    }
  }
};

}  // namespace reel::kernels::inline REEL_TARGET::winograd
