// The shape rules that convolution and pooling share.
#pragma once

#include <reel/kernels/windows.hpp>
#include <reel/ops/convolution.hpp>

namespace reel {

/// Windows, and the shapes of the image and of the tensor with a pixel for each window.
struct WindowLayout {
  kernels::Windows windows;
  Shape image;
  Shape windowed;

  const Shape& target(kernels::Towards towards) const {
    return towards == kernels::Towards::image ? image : windowed;
  }
  bool is_padded() const;
};

constexpr kernels::Towards opposite(kernels::Towards towards) {
  using kernels::Towards;
  return towards == Towards::image ? Towards::windows : Towards::image;
}

/// The number of spatial axes of a channels-last input. Throws ShapeError unless it has 1 to 3.
int spatial_rank(const Shape& inputs);

/// The windows of `size` over `image`, each giving `filters` channels.
WindowLayout windows_over(const Shape& image, const Dims& size, int64_t filters,
                          const ConvOptions& options);
/// The windows, of which `inputs` has one at each pixel, over a transposed convolution's result.
WindowLayout windows_under(const Shape& inputs, const Dims& size, int64_t filters,
                           const ConvTransposeOptions& options);

}  // namespace reel
