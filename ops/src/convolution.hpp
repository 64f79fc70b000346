// What a convolution shares with the op that also pools its result.
#pragma once

#include <reel/internal/recording.hpp>

#include "windows.hpp"

namespace reel {

/// All the sizes of one convolution.
struct Geometry {
  WindowLayout layout;
  Shape kernel;

  kernels::Convolution sizes() const {
    return {layout.windows, layout.image[-1], kernel[-1], layout.image[-1] / kernel[-2]};
  }
};

/// Throws ShapeError unless the three fit each other. `bias` may be undefined.
Geometry geometry_of(const Tensor& x, const Tensor& kernel, const Tensor& bias,
                     const ConvOptions& options);

/// Gives the source and the kernel, an op's first two inputs, their gradients from the product's.
void give_through_convolution(Backward& pass, const Geometry& geometry, kernels::Towards towards,
                              const Tensor& upstream);

}  // namespace reel
