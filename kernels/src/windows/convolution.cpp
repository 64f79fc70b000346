#include "windows/methods.hpp"

namespace reel::kernels {

namespace {

/// Whether it is a plain matrix product over all pixels.
bool is_pointwise(const Convolution& job) {
  for (const WindowAxis& axis : job.windows.axes) {
    if (axis.taps != 1 || axis.stride != 1 || axis.image != axis.windows) return false;
  }
  return job.groups == 1;
}

}  // namespace

template <class T>
template <Isa isa>
void Convolve<T>::run() const {
  if (is_pointwise(*this)) {
    const Sides<T> sides(*this);
    return Gemm<T>{target,
                   sides.columns,
                   {source, sides.depth, 1},
                   sides.weights(0),
                   windows.count(),
                   sides.columns,
                   sides.depth,
                   bias,
                   activation}
        .template run<isa>();
  }
  if (depthwise::suits<T>(*this)) return depthwise::convolve(*this);
  if (shares::fill_vectors(*this)) return shares::convolve(*this);
  if constexpr (std::is_same_v<T, float>) {
    if (winograd::suits(*this)) return winograd::convolve(*this);
  }
  if (shares::spare_padding(*this)) return shares::convolve(*this);
  direct::convolve(*this);
}

template <class T>
template <Isa isa>
void KernelGradient<T>::run() const {
  if (is_pointwise(*this)) {
    return Gemm<T>{gradient, filters, {image, 1, channels}, {upstream, filters, 1},
                   channels, filters, windows.count()}
        .template run<isa>();
  }
  if (depthwise::suits<T>(*this)) return depthwise::differentiate(*this);
  if constexpr (std::is_same_v<T, float>) {
    if (winograd::suits(*this)) return winograd::differentiate(*this);
  }
  direct::differentiate(*this);
}

REEL_INSTANTIATE_FLOATS(Convolve)
REEL_INSTANTIATE_FLOATS(KernelGradient)

}  // namespace reel::kernels
