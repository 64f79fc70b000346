#include "windows.hpp"

#include <algorithm>
#include <reel/internal/fail.hpp>

namespace reel {

using kernels::WindowAxis;

namespace {

/// Keeps every product of a size and an option far from overflow.
constexpr int64_t largest_option = 1 << 24;

/// An option's value for each of `rank` spatial axes.
Dims for_each_axis(std::string_view option, const Dims& values, int rank, int64_t least = 1) {
  if (values.rank() != 1 && values.rank() != rank) {
    fail<ValueError>("{} is {}, but it must have one value, or one for each of {} spatial axes",
                     option, values, rank);
  }
  for (const int64_t value : values) {
    if (value < least || value > largest_option) {
      fail<ValueError>("{} is {}, but each must be from {} to {}", option, values, least,
                       largest_option);
    }
  }
  return values.rank() == rank ? values : Dims::filled(rank, values[0]);
}

int64_t extent(const WindowAxis& axis) { return (axis.taps - 1) * axis.dilation + 1; }

/// `place(axis, i)` completes spatial axis i, which has its taps, stride and dilation.
template <class Options, class Place>
WindowLayout lay_out(const Shape& inputs, const Dims& size, const Options& options,
                     const Place& place) {
  const int rank = spatial_rank(inputs);
  const Dims taps = for_each_axis("the window's size", size, rank);
  const Dims strides = for_each_axis("strides", options.strides, rank);
  const Dims dilations = for_each_axis("dilation_rate", options.dilation_rate, rank);
  WindowLayout layout{{.batch = inputs[0], .axes = {}}, inputs, inputs};
  Shape reached = inputs;
  for (int i = 0; i < rank; ++i) {
    if (inputs[i + 1] == 0) fail<ShapeError>("the inputs {} have no pixels", inputs);
    WindowAxis& axis = layout.windows.axes[kernels::window_axes - rank + i];
    axis = {.taps = taps[i], .stride = strides[i], .dilation = dilations[i]};
    place(axis, i);
    layout.image[i + 1] = axis.image;
    layout.windowed[i + 1] = axis.windows;
    reached[i + 1] = std::max(axis.image, axis.windows) + 2 * extent(axis);
  }
  with_context("with padding", [&] { checked_size(reached); });
  return layout;
}

}  // namespace

bool WindowLayout::is_padded() const {
  return std::ranges::any_of(windows.axes, [](const WindowAxis& axis) {
    return (axis.windows - 1) * axis.stride + extent(axis) > axis.image;
  });
}

int spatial_rank(const Shape& inputs) {
  const int rank = inputs.rank() - 2;
  if (rank < 1 || rank > kernels::window_axes) {
    fail<ShapeError>("the inputs are {}, but they must be [batch, 1 to 3 spatial axes, channels]",
                     inputs);
  }
  return rank;
}

WindowLayout windows_over(const Shape& image, const Dims& size, int64_t filters,
                          const ConvOptions& options) {
  WindowLayout layout = lay_out(image, size, options, [&](WindowAxis& axis, int i) {
    axis.image = image[i + 1];
    if (options.padding.is<"same">()) {
      axis.windows = kernels::divide_up(axis.image, axis.stride);
      const int64_t covered = (axis.windows - 1) * axis.stride + extent(axis);
      axis.before = std::max<int64_t>(covered - axis.image, 0) / 2;
    } else if (extent(axis) <= axis.image) {
      axis.windows = (axis.image - extent(axis)) / axis.stride + 1;
    } else {
      fail<ShapeError>("the window spans {} along axis {}, but the inputs {} have only {} there",
                       extent(axis), i + 1, image, axis.image);
    }
  });
  layout.windowed[-1] = filters;
  return layout;
}

WindowLayout windows_under(const Shape& inputs, const Dims& size, int64_t filters,
                           const ConvTransposeOptions& options) {
  const bool is_inferred = options.output_padding.empty();
  const Dims extra = is_inferred ? Dims()
                                 : for_each_axis("output_padding", options.output_padding,
                                                 spatial_rank(inputs), 0);
  WindowLayout layout = lay_out(inputs, size, options, [&](WindowAxis& axis, int i) {
    axis.windows = inputs[i + 1];
    const int64_t span = extent(axis);
    // How far the result goes on from the start of the last window.
    int64_t tail = is_inferred ? std::max(span, axis.stride) : span + extra[i];
    if (options.padding.is<"same">()) {
      tail = is_inferred ? axis.stride : span % 2 + extra[i];
      axis.before = std::max<int64_t>(span - tail, 0) / 2;
    }
    axis.image = (axis.windows - 1) * axis.stride + tail;
  });
  layout.image[-1] = filters;
  return layout;
}

}  // namespace reel
