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

/// One matrix for each point, in rows of whole vectors.
struct Planes {
  float* data;
  int64_t stride;
  int64_t step;

  float* at(int64_t point, int64_t row = 0) const { return data + point * step + row * stride; }
};

/// Planes of [rows, columns] with memory of their own.
class OwnedPlanes : public Planes {
 public:
  OwnedPlanes(int64_t rows, int64_t columns)
      : Planes{nullptr, round_up(columns, lanes), point_step(rows * round_up(columns, lanes))},
        memory_(points * step) {
    data = memory_.data();
  }

 private:
  Scratch<float> memory_;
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

/// A few channels of neighbouring tiles in one row: as much as suits the first-level cache.
struct Strip {
  static constexpr int64_t most_pixels = 18;
  static constexpr int64_t most_channels = 32;

  /// The first tile's place in its range.
  int64_t first;
  int64_t tiles;
  int64_t tile_side;
  int64_t image;
  /// The pixel at which the first tile begins.
  int64_t top;
  int64_t left;
  int64_t channel;
  int64_t channels;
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

  /// Calls `body(strip)` for strips that cover this many channels of the range.
  template <class Body>
  void for_each_strip(int64_t channels, const Body& body) const {
    const int64_t most_tiles = (Strip::most_pixels - patch_side) / side + 1;
    int64_t x = first % across;
    int64_t y = first / across % down;
    int64_t image = first / across / down;
    for (int64_t done = 0; done < count;) {
      const int64_t tiles = lesser(most_tiles, lesser(across - x, count - done));
      for (int64_t channel = 0; channel < channels; channel += Strip::most_channels) {
        body(Strip{done, tiles, side, image, y * side, x * side, channel,
                   lesser(Strip::most_channels, channels - channel)});
      }
      done += tiles;
      x += tiles;
      if (x < across) continue;
      x = 0;
      if (++y < down) continue;
      y = 0;
      ++image;
    }
  }
};

}  // namespace reel::kernels::inline REEL_TARGET::winograd
