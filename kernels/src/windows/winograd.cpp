// Each task takes a block of tiles to the 36 points, does one matrix product at each point, and
// takes the results back, so the transformed data stays in its cache.
#include "windows/winograd_images.hpp"

namespace reel::kernels::inline REEL_TARGET::winograd {

namespace {

/// Up to `width` target channels of one group.
struct Columns {
  int64_t group;
  int64_t first;
  int64_t count;

  int64_t stride() const { return round_up(count, lanes); }
};

/// The kernel at the points: for each of the 36, a matrix of [depth, panel] for each panel.
template <int side>
class TransformedKernel {
 public:
  TransformedKernel(const Sides<float>& sides, bool is_flipped)
      : sides_(sides),
        is_flipped_(is_flipped),
        planes_(sides.job.groups * sides.depth, sides.columns) {
    const int64_t blocks = divide_up(sides.depth, block_depth);
    parallel_for(panels() * blocks, grain_for(points * block_depth * columns(0).stride() / 2),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t i = begin; i < end; ++i) fill(i % blocks * block_depth, i / blocks);
                 });
  }

  const float* at(int64_t point, const Columns& part) const { return place(point, part); }

 private:
  static constexpr int64_t block_depth = 16;
  static constexpr int taps = side * side;

  int64_t panels_each() const { return divide_up(sides_.columns, width); }
  int64_t panels() const { return sides_.job.groups * panels_each(); }
  Columns columns(int64_t panel) const {
    const int64_t first = panel % panels_each() * width;
    return {panel / panels_each(), first, lesser(width, sides_.columns - first)};
  }
  float* place(int64_t point, const Columns& part) const {
    return planes_.at(point, part.group * sides_.depth) + part.first * sides_.depth;
  }

  [[gnu::flatten]] void fill(int64_t first_row, int64_t panel) const {
    const Columns part = columns(panel);
    constexpr int64_t tap_step = point_step(block_depth * width);
    const int64_t rows = lesser(block_depth, sides_.depth - first_row);
    const Scratch<float> scratch(taps * tap_step);
    float* const packed = scratch.data();
    for (int tap = 0; tap < taps; ++tap) {
      pack_panel(packed + (is_flipped_ ? taps - 1 - tap : tap) * tap_step,
                 sides_.weights(tap, part.group).from(first_row, part.first), rows, part.count);
    }
    float* const to = place(0, part) + first_row * part.stride();
    const int64_t to_step = planes_.step;
    for (int64_t i = 0, end = rows * part.stride(); i < end; i += lanes) {
      transform_square<side, patch_side>(
          [](const Line<side>& line) { return normalize(evaluate(line)); },
          [&](int y, int x) { return V::load(packed + (y * side + x) * tap_step + i); },
          [&](int x, const Points& column) {
            column.for_each(
                [&](int y, V value) { value.store(to + (y * patch_side + x) * to_step + i); });
          });
    }
  }

  const Sides<float>& sides_;
  bool is_flipped_;
  OwnedPlanes planes_;
};

/// Gathers [rows, columns] of each tap's gradient from the sums at the points.
template <int side>
[[gnu::noinline, gnu::flatten]] void kernel_from_points(const KernelGradient<float>& job,
                                                        float* gradient, const Planes& sums,
                                                        int64_t rows, int64_t columns,
                                                        bool& is_spoilt) {
  FiniteWatch<0, side - 1> watch;
  const int64_t step = sums.step;
  const int64_t tap_step = job.channels / job.groups * job.filters;
  for (int64_t row = 0; row < rows; ++row) {
    const float* const from = sums.at(0, row);
    float* const to = gradient + row * job.filters;
    for (int64_t i = 0; i < columns; i += lanes) {
      const int64_t n = lesser(lanes, columns - i);
      transform_square<patch_side, side>(
          [](const Points& line) { return gather<side>(normalize(line)); },
          [&](int y, int x) { return V::load(from + (y * patch_side + x) * step + i); },
          [&](int x, const Line<side>& column) {
            watch.see(column);
            column.for_each(
                [&](int y, V value) { value.store(to + (y * side + x) * tap_step + i, n); });
          });
    }
  }
  watch.report_to(is_spoilt);
}

template <class Element>
Images<Element> image_of(const Convolution& job, Element* data) {
  const auto& [deep, down, across] = job.windows.axes;
  return {data, down.image, across.image, job.channels, job.channels, down.before, across.before};
}

/// As a source, its squares reach as far back as the image's reach forward.
Images<const float> windowed_of(const Convolution& job, const float* data) {
  const auto& [deep, down, across] = job.windows.axes;
  return {data,
          down.windows,
          across.windows,
          job.filters,
          job.filters,
          down.taps - 1 - down.before,
          across.taps - 1 - across.before};
}

/// The same images, with each square on its own tile.
template <class Element>
Images<Element> aligned(const Images<const float>& images, Element* data) {
  return {data, images.height, images.length, images.channels};
}

/// Takes `tiles` of the source, as squares of `side`, to the points and through the kernel, and
/// calls `finish(products)`.
template <int side, class Kernel, class Finish>
void multiply_tiles(const Sides<float>& sides, const Kernel& kernel, const Tiles& tiles,
                    const Images<const float>& source, Prefetcher own_results,
                    Prefetcher next_source, const Finish& finish) {
  // Each point's products take the place of the last point's patches, which are still in the cache.
  const int64_t stride = round_up(greater_of(sides.source_channels, sides.target_channels), lanes);
  const int64_t step = point_step(tiles.count * stride);
  const Scratch<float> memory((points + 1) * step);
  const Planes products{memory.data(), round_up(sides.target_channels, lanes), step};
  const Planes patches{products.at(1), round_up(sides.source_channels, lanes), step};
  const RowCounts rows = to_points<side>(patches, tiles, source);
  for (int point = 0; point < points; ++point) {
    own_results.fetch_share();
    next_source.fetch_share();
    for (int64_t group = 0; group < sides.job.groups; ++group) {
      for (int64_t first = 0; first < sides.columns; first += width) {
        const Columns part{group, first, lesser(width, sides.columns - first)};
        const int64_t channel = group * sides.columns + first;
        // Whole vectors are quicker to store, and the next group overwrites the excess.
        multiply<float>({products.at(point) + channel, products.stride,
                         patches.at(point) + group * sides.depth, patches.stride, 1,
                         kernel.at(point, part), part.stride(), rows.at(point),
                         lesser(part.stride(), products.stride - channel), sides.depth});
      }
    }
  }
  finish(products);
}

/// Enough that each point's part of the kernel serves many rows once it is in the cache.
constexpr int64_t tiles_at_once = 3 * row_multiple;

/// With tiles that cover the target.
template <int kernel_side>
void convolve_tiles(const Convolve<float>& job, bool& is_spoilt) {
  const Sides<float> sides(job);
  const auto source =
      sides.is_transposed ? windowed_of(job, job.source) : image_of(job, job.source);
  const auto results =
      aligned(sides.is_transposed ? image_of<const float>(job, nullptr) : windowed_of(job, nullptr),
              job.target);
  const TransformedKernel<kernel_side> kernel(sides, sides.is_transposed);
  const Tiles all(job.windows, results.height, results.length);
  const int64_t blocks = round_up(divide_up(all.count, tiles_at_once), num_threads());
  const int64_t block_tiles = round_up(divide_up(all.count, blocks), 4);

  parallel_for(all.count, block_tiles, [&](int64_t begin, int64_t end) {
    const Tiles tiles = all.part(begin, end);
    multiply_tiles<patch_side>(sides, kernel, tiles, source, tiles.prefetcher(results),
                               all.part(end, end + block_tiles).prefetcher(source),
                               [&](const Planes& products) {
                                 from_points<tile_side_for(kernel_side)>(
                                     results, tiles, products, job.bias, job.activation, is_spoilt);
                               });
  });
}

/// Whether the job goes towards many small images, whose windows take far fewer tiles than they do.
bool is_best_overlapped(const Convolve<float>& job) {
  const auto& [deep, down, across] = job.windows.axes;
  const Tiles of_windows(job.windows, down.windows, across.windows);
  return job.towards == Towards::image && job.bias == nullptr &&
         job.activation == Activation::linear && job.windows.batch >= 8 &&
         of_windows.per_image() <= 64 &&
         5 * of_windows.count <= 4 * Tiles(job.windows, down.image, across.image).count;
}

/// With tiles that cover the windows. Their patches overlap, so each task has whole images.
template <int kernel_side>
void overlap_patches(const Convolve<float>& job, bool& is_spoilt) {
  const Sides<float> sides(job);
  const Images<const float> source = aligned(windowed_of(job, nullptr), job.source);
  const Images<float> results = image_of(job, job.target);
  const TransformedKernel<kernel_side> kernel(sides, false);
  const Tiles all(job.windows, source.height, source.length);
  const int64_t each = all.per_image();
  const int64_t images = all.count / each;
  const int64_t image_size = results.height * results.length * results.channels;
  const int64_t together = lesser(divide_up(tiles_at_once, each), divide_up(images, num_threads()));

  parallel_for(images, together, [&](int64_t begin, int64_t end) {
    __builtin_memset(job.target + begin * image_size, 0,
                     (end - begin) * image_size * sizeof(float));
    const Tiles tiles = all.part(begin * each, end * each);
    multiply_tiles<tile_side_for(kernel_side)>(
        sides, kernel, tiles, source, {nullptr, 0},
        all.part(end * each, (end + together) * each).prefetcher(source),
        [&](const Planes& products) {
          add_patches<tile_side_for(kernel_side)>(results, tiles, products, is_spoilt);
        });
  });
}

/// Sums, at each point, the products of these tiles' patches of `image` and squares of `upstream`.
template <int tile_side>
void sum_at_points(const Planes& sums, const Tiles& all, int64_t most_tiles,
                   const Images<const float>& image, const Images<const float>& upstream) {
  const int64_t block_tiles = divide_up(all.count, divide_up(all.count, most_tiles));
  const OwnedPlanes patches(block_tiles, image.columns);
  const OwnedPlanes factors(block_tiles, upstream.columns);
  for (int64_t first = 0; first < all.count; first += block_tiles) {
    const Tiles tiles = all.part(first, first + block_tiles);
    const Tiles next = all.part(first + block_tiles, first + 2 * block_tiles);
    Prefetcher next_image = next.prefetcher(image);
    Prefetcher next_upstream = next.prefetcher(upstream);
    const RowCounts rows = to_points<patch_side>(patches, tiles, image);
    to_points<tile_side>(factors, tiles, upstream);
    for (int point = 0; point < points; ++point) {
      next_image.fetch_share();
      next_upstream.fetch_share();
      for (int64_t column = 0; column < sums.stride; column += width) {
        multiply<float>({sums.at(point) + column, sums.stride, patches.at(point), 1, patches.stride,
                         factors.at(point) + column, factors.stride, image.columns,
                         lesser(width, sums.stride - column), rows.at(point), first > 0});
      }
    }
  }
}

template <int kernel_side>
void differentiate_tiles(const KernelGradient<float>& job, bool& is_spoilt) {
  constexpr int64_t most_side = 128;
  constexpr int64_t wanted_tasks = 8;
  const Images<const float> image = image_of(job, job.image);
  const Images<const float> upstream = aligned(windowed_of(job, nullptr), job.upstream);
  const Tiles all(job.windows, upstream.height, upstream.length);
  const auto even_side = [](int64_t count) {
    return round_up(divide_up(count, divide_up(count, most_side)), lanes);
  };
  const int64_t channels = job.channels / job.groups;
  const int64_t filters = job.filters / job.groups;
  const int64_t height = even_side(channels);
  const int64_t length = even_side(filters);
  const int64_t across = divide_up(filters, length);
  const int64_t blocks_each = divide_up(channels, height) * across;
  const int64_t blocks = job.groups * blocks_each;
  // Sums that outgrow the cache are worth more tiles at once.
  const int64_t most_tiles = height * length > 64 * 64 ? 96 : 48;
  // Each piece ends by transforming a whole kernel, so beyond two they must be long.
  int64_t pieces = blocks == 1 && all.count >= 32 ? 2 : 1;
  while (pieces * blocks < wanted_tasks && all.count >= 2 * pieces * 96) pieces *= 2;

  const int64_t products = all.count * points * job.channels * divide_up(filters, lanes);
  sum_of_pieces(job, pieces, blocks, products, [&](float* share, int64_t piece, int64_t block) {
    const int64_t group = block / blocks_each;
    const int64_t channel = block % blocks_each / across * height;
    const int64_t filter = block % across * length;
    const auto rows = image.part(group * channels, channels).part(channel, height);
    const auto columns = upstream.part(group * filters, filters).part(filter, length);
    const OwnedPlanes sums(rows.columns, columns.columns);
    sum_at_points<tile_side_for(kernel_side)>(
        sums, all.part(all.count * piece / pieces, all.count * (piece + 1) / pieces), most_tiles,
        rows, columns);
    kernel_from_points<kernel_side>(job, share + channel * job.filters + group * filters + filter,
                                    sums, rows.columns, columns.columns, is_spoilt);
  });
}

}  // namespace

bool suits(const Convolution& convolution) {
  const auto& [deep, down, across] = convolution.windows.axes;
  const auto fits = [](const WindowAxis& axis, int64_t taps) {
    return axis.taps == taps && axis.stride == 1 && axis.dilation == 1;
  };
  if (deep.taps != 1 || deep.stride != 1 || deep.image != deep.windows ||
      !fits(down, across.taps) || !(fits(across, 3) || fits(across, 5))) {
    return false;
  }
  // Measured costs, in vector multiply-adds, of transforming one vector's worth of each.
  constexpr double patch_cost = 300;
  constexpr double kernel_cost = 600;
  const auto vectors = [](int64_t count) { return static_cast<double>(divide_up(count, lanes)); };
  // These are all for one group.
  const int64_t channels = convolution.channels / convolution.groups;
  const int64_t filters = convolution.filters / convolution.groups;
  const double matrix = static_cast<double>(channels) * vectors(filters);
  const Tiles tiles(convolution.windows, down.windows, across.windows);
  const double points_each = static_cast<double>(tiles.down.points() * tiles.across.points()) /
                             static_cast<double>(tiles.per_image());
  const double tile_cost =
      points_each * matrix + patch_cost * (vectors(channels) + vectors(filters));
  return static_cast<double>(tiles.count) * tile_cost + kernel_cost * matrix <
         static_cast<double>(convolution.windows.count() * convolution.windows.taps()) * matrix;
}

void convolve(const Convolve<float>& job) {
  bool is_spoilt = false;
  const bool has_three = job.windows.axes[2].taps == 3;
  if (is_best_overlapped(job)) {
    (has_three ? overlap_patches<3> : overlap_patches<5>)(job, is_spoilt);
  } else {
    (has_three ? convolve_tiles<3> : convolve_tiles<5>)(job, is_spoilt);
  }
  if (is_spoilt) direct::convolve(job);
}

void differentiate(const KernelGradient<float>& job) {
  bool is_spoilt = false;
  (job.windows.axes[2].taps == 3 ? differentiate_tiles<3> : differentiate_tiles<5>)(job, is_spoilt);
  if (is_spoilt) direct::differentiate(job);
}

}  // namespace reel::kernels::inline REEL_TARGET::winograd
