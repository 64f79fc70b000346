// Each task takes a block of tiles to the 36 points, does one matrix product at each point, and
// takes the results back, so the transformed data stays in its cache.
#include "windows/methods.hpp"
#include "windows/winograd_transforms.hpp"

namespace reel::kernels::inline REEL_TARGET::winograd {

namespace {

constexpr int64_t lanes = V::lanes;
constexpr int64_t width = panel_width<float>;

/// One [rows, columns] matrix for each point, in rows of whole vectors.
class Planes {
 public:
  Planes(int64_t rows, int64_t columns)
      : stride(round_up(columns, lanes)),
        // An odd number of cache lines keeps the 36 from competing for one set of the cache.
        step(round_up(rows * stride, 32) + 16),
        data_(points * step) {}

  float* at(int64_t point, int64_t row = 0) const { return &data_[point * step + row * stride]; }

  const int64_t stride;
  const int64_t step;

 private:
  Scratch<float> data_;
};

/// A batch of images, of which `columns` channels are wanted.
template <class Element>
struct Images {
  Element* data;
  int64_t height;
  int64_t length;
  int64_t channels;
  int64_t columns;
  /// How far above and to the left of its tile a square begins.
  int64_t above = 0;
  int64_t left = 0;
};

/// A range of the tiles that cover a batch of results.
struct Tiles {
  int64_t down;
  int64_t across;
  int64_t first;
  int64_t count;

  Tiles(const Windows& windows, int64_t height, int64_t length)
      : down(divide_up(height, tile_side)),
        across(divide_up(length, tile_side)),
        first(0),
        count(windows.batch * windows.axes[0].image * down * across) {}

  Tiles part(int64_t begin, int64_t end) const {
    Tiles tiles = *this;
    tiles.first += begin;
    tiles.count = lesser(end, count) - begin;
    return tiles;
  }

  /// Calls `body(tile, pixels)` with the addresses of each tile's square. Those of pixels beyond an
  /// edge are `outside`.
  template <int side, class Element, class Body>
  void for_each(const Images<Element> images, Element* outside, const Body& body) const {
    int64_t x = first % across;
    int64_t y = first / across % down;
    int64_t image = first / across / down;
    for (int64_t tile = 0; tile < count; ++tile) {
      const int64_t top = y * tile_side - images.above;
      const int64_t left = x * tile_side - images.left;
      Element* pixels[side][side];
      REEL_UNROLL
      for (int i = 0; i < side; ++i) {
        const bool has_line = top + i >= 0 && top + i < images.height;
        const auto length = static_cast<uint64_t>(has_line ? images.length : 0);
        const int64_t start = (image * images.height + top + i) * images.length + left;
        REEL_UNROLL
        for (int j = 0; j < side; ++j) {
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
[[gnu::noinline, gnu::flatten]] void from_points(const Images<float> images, const Tiles& tiles,
                                                 const Planes& planes, const float* bias,
                                                 Activation activation) {
  float unwanted[width] = {};
  const V floor = activation == Activation::relu ? 0 : -std::numeric_limits<float>::infinity();
  const int64_t step = planes.step;
  tiles.for_each<tile_side>(images, unwanted, [&](int64_t tile, const auto& pixels) {
    const float* const row = planes.at(0, tile);
    for_each_vector<float>(images.columns, [&](int64_t i, int64_t n) {
      const V offset = bias != nullptr ? V::load(bias + i, n) : V(0);
      transform_square<patch_side, tile_side>(
          [](const Points& line) { return gather<tile_side>(line); },
          [&](int y, int x) { return V::load(row + (x * patch_side + y) * step + i); },
          [&](int y, int x, V value) {
            larger_or_second(floor, value + offset).store(pixels[y][x] + i, n);
          });
    });
    if (activation == Activation::linear || activation == Activation::relu) return;
    for (const auto& line : pixels) {
      for (float* pixel : line) activate(activation, pixel, 0, 1, images.columns);
    }
  });
}

/// The kernel at the points: for each panel of columns, 36 matrices of [depth, panel].
class TransformedKernel {
 public:
  explicit TransformedKernel(const Sides<float>& sides)
      : sides_(sides), data_(divide_up(sides.columns, width) * points * step(0)) {
    const int64_t blocks = divide_up(sides.depth, block_depth);
    const int64_t tasks = divide_up(sides.columns, width) * blocks;
    parallel_for(tasks, grain_for(points * block_depth * stride(0) / 2),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t i = begin; i < end; ++i)
                     fill(i % blocks * block_depth, i / blocks * width);
                 });
  }

  int64_t stride(int64_t column) const {
    return round_up(lesser(width, sides_.columns - column), lanes);
  }
  float* at(int64_t point, int64_t column) const {
    return &data_[column / width * points * step(0) + point * step(column)];
  }

 private:
  static constexpr int64_t block_depth = 16;
  static constexpr int taps = kernel_side * kernel_side;

  int64_t step(int64_t column) const { return round_up(sides_.depth * stride(column), 32) + 16; }

  [[gnu::flatten]] void fill(int64_t first_row, int64_t column) const {
    const int64_t rows = lesser(block_depth, sides_.depth - first_row);
    alignas(V) float packed[taps][block_depth * width];
    for (int tap = 0; tap < taps; ++tap) {
      pack_panel(packed[sides_.is_transposed ? taps - 1 - tap : tap],
                 sides_.weights(tap).from(first_row, column), rows,
                 lesser(width, sides_.columns - column));
    }
    float* const to = at(0, column) + first_row * stride(column);
    const int64_t point_step = step(column);
    for (int64_t i = 0, end = rows * stride(column); i < end; i += lanes) {
      transform_square<kernel_side, patch_side>(
          [](const Line<kernel_side>& line) { return normalize(evaluate(line)); },
          [&](int y, int x) { return V::load(&packed[y * kernel_side + x][i]); },
          [&](int y, int x, V value) { value.store(to + (x * patch_side + y) * point_step + i); });
    }
  }

  const Sides<float>& sides_;
  Scratch<float> data_;
};

/// Gathers [rows, columns] of each tap's gradient from the sums at the points.
[[gnu::noinline, gnu::flatten]] void kernel_from_points(const KernelGradient<float>& job,
                                                        float* gradient, const Planes& sums,
                                                        int64_t rows, int64_t columns) {
  const int64_t step = sums.step;
  const int64_t tap_step = job.channels * job.filters;
  for (int64_t row = 0; row < rows; ++row) {
    const float* const from = sums.at(0, row);
    float* const to = gradient + row * job.filters;
    for_each_vector<float>(columns, [&](int64_t i, int64_t n) {
      transform_square<patch_side, kernel_side>(
          [](const Points& line) { return gather<kernel_side>(normalize(line)); },
          [&](int y, int x) { return V::load(from + (x * patch_side + y) * step + i, n); },
          [&](int y, int x, V value) {
            value.store(to + (y * kernel_side + x) * tap_step + i, n);
          });
    });
  }
}

}  // namespace

bool suits(const Convolution& convolution) {
  const auto& [deep, down, across] = convolution.windows.axes;
  const auto fits = [](const WindowAxis& axis, int64_t taps) {
    return axis.taps == taps && axis.stride == 1 && axis.dilation == 1;
  };
  if (convolution.groups != 1 || deep.taps != 1 || deep.stride != 1 || deep.image != deep.windows ||
      !fits(down, kernel_side) || !fits(across, kernel_side)) {
    return false;
  }
  // Measured costs, in vector multiply-adds, of transforming one vector's worth of each.
  constexpr double patch_cost = 300;
  constexpr double kernel_cost = 600;
  const auto vectors = [](int64_t count) { return static_cast<double>(divide_up(count, lanes)); };
  const double matrix = static_cast<double>(convolution.channels) * vectors(convolution.filters);
  const double tile_cost =
      points * matrix + patch_cost * (vectors(convolution.channels) + vectors(convolution.filters));
  const Tiles tiles(convolution.windows, down.windows, across.windows);
  return static_cast<double>(tiles.count) * tile_cost + kernel_cost * matrix <
         static_cast<double>(convolution.windows.count() * convolution.windows.taps()) * matrix;
}

void convolve(const Convolve<float>& job) {
  const Sides<float> sides(job);
  const WindowAxis& down = job.windows.axes[1];
  const WindowAxis& across = job.windows.axes[2];
  Images<const float> source{job.source,  down.image,  across.image, sides.depth,
                             sides.depth, down.before, across.before};
  Images<float> results{job.target, down.windows, across.windows, sides.columns, 0};
  if (sides.is_transposed) {
    source = {job.source,
              down.windows,
              across.windows,
              sides.depth,
              sides.depth,
              kernel_side - 1 - down.before,
              kernel_side - 1 - across.before};
    results = {job.target, down.image, across.image, sides.columns, 0};
  }
  const TransformedKernel kernel(sides);
  const Tiles all(job.windows, results.height, results.length);
  // A kernel that outgrows the cache is worth reading for more tiles at a time.
  const int64_t most_tiles =
      sides.depth * sides.columns > 64 * 64 ? 3 * row_multiple : row_multiple;
  const int64_t blocks = round_up(divide_up(all.count, most_tiles), num_threads());
  const int64_t block_tiles = round_up(divide_up(all.count, blocks), 4);

  parallel_for(all.count, block_tiles, [&](int64_t begin, int64_t end) {
    const Tiles tiles = all.part(begin, end);
    const Planes patches(block_tiles, sides.depth);
    const Planes products(block_tiles, lesser(width, sides.columns));
    to_points<patch_side>(patches, tiles, source);
    for (int64_t column = 0; column < sides.columns; column += width) {
      Images<float> panel = results;
      panel.data += column;
      panel.columns = lesser(width, sides.columns - column);
      const int64_t stride = kernel.stride(column);
      for (int point = 0; point < points; ++point) {
        multiply<float>({products.at(point), products.stride, patches.at(point), patches.stride, 1,
                         kernel.at(point, column), stride, tiles.count, stride, sides.depth});
      }
      from_points(panel, tiles, products, job.bias != nullptr ? job.bias + column : nullptr,
                  job.activation);
    }
  });
}

void differentiate(const KernelGradient<float>& job) {
  constexpr int64_t most_side = 128;
  constexpr int64_t wanted_tasks = 8;
  const WindowAxis& down = job.windows.axes[1];
  const WindowAxis& across = job.windows.axes[2];
  const Tiles all(job.windows, down.windows, across.windows);
  const auto even_side = [](int64_t count) {
    return round_up(divide_up(count, divide_up(count, most_side)), lanes);
  };
  const int64_t height = even_side(job.channels);
  const int64_t length = even_side(job.filters);
  const int64_t blocks_across = divide_up(job.filters, length);
  const int64_t blocks = divide_up(job.channels, height) * blocks_across;
  const int64_t most_tiles = height * length > 64 * 64 ? 96 : 48;
  int64_t pieces = 1;
  while (pieces * blocks < wanted_tasks &&
         all.count >= (pieces * blocks == 1 ? 32 : 2 * pieces * most_tiles))
    pieces *= 2;

  const int64_t products = all.count * points * job.channels * divide_up(job.filters, lanes);
  sum_of_pieces(job, pieces, blocks, products, [&](float* share, int64_t piece, int64_t block) {
    const int64_t channel = block / blocks_across * height;
    const int64_t filter = block % blocks_across * length;
    const int64_t rows = lesser(height, job.channels - channel);
    const int64_t columns = lesser(length, job.filters - filter);
    const Images<const float> image{job.image + channel, down.image, across.image,
                                    job.channels,        rows,       down.before,
                                    across.before};
    const Images<const float> upstream{job.upstream + filter, down.windows, across.windows,
                                       job.filters, columns};
    const Tiles own = all.part(all.count * piece / pieces, all.count * (piece + 1) / pieces);
    const int64_t block_tiles = divide_up(own.count, divide_up(own.count, most_tiles));
    const Planes patches(block_tiles, rows);
    const Planes factors(block_tiles, columns);
    const Planes sums(rows, columns);
    for (int64_t first = 0; first < own.count; first += block_tiles) {
      const Tiles tiles = own.part(first, first + block_tiles);
      to_points<patch_side>(patches, tiles, image);
      to_points<tile_side>(factors, tiles, upstream);
      for (int point = 0; point < points; ++point) {
        for (int64_t column = 0; column < columns; column += width) {
          multiply<float>({sums.at(point) + column, sums.stride, patches.at(point), 1,
                           patches.stride, factors.at(point) + column, factors.stride, rows,
                           lesser(width, sums.stride - column), tiles.count, first > 0});
        }
      }
    }
    kernel_from_points(job, share + channel * job.filters + filter, sums, rows, columns);
  });
}

}  // namespace reel::kernels::inline REEL_TARGET::winograd
