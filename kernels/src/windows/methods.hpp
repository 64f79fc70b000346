// The ways to compute a convolution. convolution.cpp picks one from the sizes alone.
#pragma once

#include <reel/kernels/reduce.hpp>
#include <reel/kernels/windows.hpp>

#include "tile.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Any convolution, as products that read the windows where they lie.
namespace direct {
template <class T>
void convolve(const Convolve<T>& job);
template <class T>
void differentiate(const KernelGradient<T>& job);
}  // namespace direct

/// Groups so narrow that a vector holds several, with as many filters as channels.
namespace depthwise {
template <class T>
bool suits(const Convolution& convolution);
template <class T>
void convolve(const Convolve<T>& job);
template <class T>
void differentiate(const KernelGradient<T>& job);
}  // namespace depthwise

/// One product over the source's pixels, whose results each target then adds up.
namespace shares {
/// Whether it is fastest since the target has only a few channels, such as an image's colours.
template <class T>
bool fill_vectors(const Convolve<T>& job);
/// Whether the image is so small that the direct way would spend much of its time on padding.
template <class T>
bool spare_padding(const Convolve<T>& job);
template <class T>
void convolve(const Convolve<T>& job);
}  // namespace shares

/// 3 × 3 or 5 × 5 windows at every pixel, in a quarter or a third of the multiplications.
namespace winograd {
/// Whether it applies, and is expected to be faster than the direct way.
bool suits(const Convolution& convolution);
void convolve(const Convolve<float>& job);
void differentiate(const KernelGradient<float>& job);
}  // namespace winograd

/// Vector multiply-adds that are worth a task of their own.
inline constexpr int64_t task_products = 1 << 14;

/// A convolution's channels as its source and its target have them.
template <class T>
struct Sides {
  explicit Sides(const Convolve<T>& convolve)
      : job(convolve),
        is_transposed(job.towards == Towards::image),
        source_channels(is_transposed ? job.filters : job.channels),
        target_channels(is_transposed ? job.channels : job.filters),
        depth(source_channels / job.groups),
        columns(target_channels / job.groups) {}

  /// The [depth, columns] matrix by which one tap takes a group's sources to its targets.
  Matrix<T> weights(int64_t tap, int64_t group = 0) const {
    const int64_t channels = is_transposed ? columns : depth;
    const int64_t filters = is_transposed ? depth : columns;
    const Matrix<T> all{job.kernel, job.filters, 1};
    const Matrix<T> part = all.from(tap * channels, group * filters);
    return is_transposed ? part.transposed() : part;
  }

  const Convolve<T>& job;
  const bool is_transposed;
  const int64_t source_channels;
  const int64_t target_channels;
  /// The same within one group.
  const int64_t depth;
  const int64_t columns;
};

/// Computes a kernel's gradient as the sum of `pieces` shares of the batch, each in `blocks`
/// independent blocks. `fill(share, piece, block)` writes one block of a whole kernel's worth of
/// memory. `pieces` must not depend on the number of threads, since it decides the order of sums.
template <class T, class Fill>
void sum_of_pieces(const KernelGradient<T>& job, int64_t pieces, int64_t blocks, int64_t products,
                   const Fill& fill) {
  const int64_t size = job.windows.taps() * job.channels / job.groups * job.filters;
  const Scratch<T> scratch(pieces > 1 ? pieces * size : 0);
  T* const shares = pieces > 1 ? scratch.data() : job.gradient;
  const int64_t tasks = pieces * blocks;
  parallel_for(tasks, task_products * tasks / products, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      fill(shares + task / blocks * size, task / blocks, task % blocks);
    }
  });
  if (pieces > 1) {
    Reduce<Reduction::sum, T>{job.gradient, shares, 1, pieces, size}.template run<target>();
  }
}

}  // namespace reel::kernels::inline REEL_TARGET
