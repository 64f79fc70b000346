// Kernels that slide a window over contiguous, channels-last images: convolution and pooling.
#pragma once

#include <reel/kernels/gemm.hpp>

namespace reel::kernels {

/// Tap t of window w lies at `w * stride + t * dilation - before` in the image, or in its padding.
struct WindowAxis {
  int64_t image = 1;
  int64_t windows = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
};

inline constexpr int window_axes = 3;

/// Where the windows lie. With fewer than three spatial axes, the first keep their defaults.
struct Windows {
  int64_t batch = 1;
  WindowAxis axes[window_axes];

  [[gnu::always_inline]] int64_t taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
  /// The image's pixels, and the windows, over the whole batch.
  [[gnu::always_inline]] int64_t pixels() const {
    return batch * axes[0].image * axes[1].image * axes[2].image;
  }
  [[gnu::always_inline]] int64_t count() const {
    return batch * axes[0].windows * axes[1].windows * axes[2].windows;
  }
};

/// A kernel reads a `source` and fills a `target`. One is the image, and the other has a pixel for
/// each window.
enum class Towards { windows, image };

/// The kernel is [taps, channels / groups, filters].
struct Convolution {
  Windows windows;
  int64_t channels;
  int64_t filters;
  int64_t groups;
};

/// Towards the windows, activation(conv(source, kernel) + bias). Towards the image, the gradient of
/// that convolution for its image, which takes no bias or activation.
template <class T>
struct Convolve : Convolution {
  Towards towards;
  T* target;
  const T* source;
  const T* kernel;
  const T* bias = nullptr;
  Activation activation = Activation::linear;

  template <Isa>
  void run() const;
};

/// The gradient of a convolution for its kernel.
template <class T>
struct KernelGradient : Convolution {
  T* gradient;
  const T* image;
  const T* upstream;

  template <Isa>
  void run() const;
};

/// Gives each target pixel `scale` times the sum of the source pixels that a tap joins it to.
///
/// With `chosen`, which has an element for each element of the windows, only the tap of that number
/// counts. So it routes a maximum's gradient to the image, or picks the same elements again.
template <class T>
struct SumWindows {
  Windows windows;
  int64_t channels;
  Towards towards;
  T* target;
  const T* source;
  T scale;
  const T* chosen;

  template <Isa>
  void run() const;
};

/// Each window's largest element or first NaN and, unless `chosen` is null, the number of its tap.
template <class T>
struct MaxOfWindows {
  Windows windows;
  int64_t channels;
  T* largest;
  T* chosen;
  const T* image;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
