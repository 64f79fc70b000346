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

/// The tiles along one axis. Only a tile's first result needs its first point, and only its last
/// result its last. So tiles overhang both ends if there is room, and those points are left out.
struct TileAxis {
  TileAxis(int64_t length, int64_t side)
      : count(divide_up(length, side)),
        overhangs_start(count * side - length >= 2),
        overhangs_end(count * side - length >= 1) {}

  /// How many points are left over all the tiles.
  int64_t points() const { return count * patch_side - overhangs_start - overhangs_end; }

  int64_t count;
  bool overhangs_start;
  bool overhangs_end;
};

/// A number of rows for each point's matrix, which has none for the tiles that leave it out.
class RowCounts {
 public:
  /// The first point, those in between, and the last, as 0 to 2.
  static constexpr int kind_of(int point) {
    return point == 0 ? 0 : point + 1 < patch_side ? 1 : 2;
  }

  int64_t at(int y, int x) const { return of_kind[kind_of(y)][kind_of(x)]; }
  int64_t at(int point) const { return at(point / patch_side, point % patch_side); }

  int64_t of_kind[3][3] = {};
};

/// A few channels of neighbouring tiles in one row: as much as suits the first-level cache.
struct Strip {
  static constexpr int64_t most_pixels = 18;
  static constexpr int64_t most_channels = 32;

  /// The rows that the strips before it fill.
  const RowCounts& before;
  int64_t tiles;
  int64_t tile_side;
  int64_t image;
  /// The pixel at which the first tile begins.
  int64_t top;
  int64_t left;
  /// Whether it leaves out the points at that edge.
  bool lacks_top;
  bool lacks_bottom;
  bool lacks_left;
  bool lacks_right;
  int64_t channel = 0;
  int64_t channels = 0;
};

/// A range of the tiles that cover a batch of results.
struct Tiles {
  int64_t side;
  TileAxis down;
  TileAxis across;
  int64_t first = 0;
  int64_t count;

  Tiles(const Windows& windows, int64_t height, int64_t length)
      : side(tile_side_for(windows.axes[2].taps)),
        down(height, side),
        across(length, side),
        count(windows.batch * windows.axes[0].image * per_image()) {}

  int64_t per_image() const { return down.count * across.count; }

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
      const int64_t row = divide_up(tile, across.count);
      const int64_t own = row % down.count;
      const int64_t y = own > 0 ? own * side - down.overhangs_start + images.above : 0;
      return (row / down.count * images.height + lesser(y, images.height)) * images.length *
             images.channels;
    };
    const int64_t begin = offset_of(first);
    return {images.data + begin, offset_of(first + count) - begin};
  }

  /// Calls `body(strip)` for strips that cover this many channels of the range, and returns the
  /// rows that they fill.
  template <class Body>
  RowCounts for_each_strip(int64_t channels, const Body& body) const {
    const int64_t most_tiles = (Strip::most_pixels - patch_side) / side + 1;
    RowCounts rows;
    int64_t x = first % across.count;
    int64_t y = first / across.count % down.count;
    int64_t image = first / per_image();
    for (int64_t left = count; left > 0;) {
      const int64_t tiles = lesser(most_tiles, lesser(across.count - x, left));
      Strip strip{.before = rows,
                  .tiles = tiles,
                  .tile_side = side,
                  .image = image,
                  .top = y * side - down.overhangs_start,
                  .left = x * side - across.overhangs_start,
                  .lacks_top = down.overhangs_start && y == 0,
                  .lacks_bottom = down.overhangs_end && y + 1 == down.count,
                  .lacks_left = across.overhangs_start && x == 0,
                  .lacks_right = across.overhangs_end && x + tiles == across.count};
      for (; strip.channel < channels; strip.channel += Strip::most_channels) {
        strip.channels = lesser(Strip::most_channels, channels - strip.channel);
        body(strip);
      }
      const auto count_in = [&](int64_t* kinds) {
        kinds[0] += tiles - strip.lacks_left;
        kinds[1] += tiles;
        kinds[2] += tiles - strip.lacks_right;
      };
      if (!strip.lacks_top) count_in(rows.of_kind[0]);
      count_in(rows.of_kind[1]);
      if (!strip.lacks_bottom) count_in(rows.of_kind[2]);
      left -= tiles;
      x += tiles;
      if (x < across.count) continue;
      x = 0;
      if (++y < down.count) continue;
      y = 0;
      ++image;
    }
    return rows;
  }
};

}  // namespace reel::kernels::inline REEL_TARGET::winograd
