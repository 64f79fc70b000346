#include "pooling.hpp"

#include <reel/internal/element.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/ops/arithmetic.hpp>
#include <reel/ops/creation.hpp>

namespace reel {

namespace {

using kernels::Towards;

/// See kernels::SumWindows. It is linear, and its gradient is the same sum the other way.
struct SumWindows {
  static constexpr std::string_view name = "sum_windows";
  static constexpr Parameter inputs[] = {{"source", dtypes::numbers},
                                         {"chosen", dtypes::floats, true}};
  static constexpr Saves saves = Saves::other_inputs;
  static constexpr bool widens = true;
  WindowLayout layout;
  Towards towards;
  double scale = 1;

  Spec infer(const Tensor& source, const Tensor& /*chosen*/) const {
    return {layout.target(towards), float_dtype(source.dtype())};
  }
  void forward(const Tensor& source, const Tensor& chosen, Tensor& out) const {
    with_float_type(out.dtype(), [&]<class T>() {
      launch(kernels::SumWindows<T>{layout.windows, layout.image[-1], towards, output_data<T>(out),
                                    packed(source).template data<T>(), static_cast<T>(scale),
                                    chosen.defined() ? chosen.data<T>() : nullptr});
    });
  }
  void backward(Backward& pass) const {
    pass.give(0, apply_op(SumWindows{layout, opposite(towards), scale}, pass.take_upstream(),
                          pass.input(1)));
  }
};

/// The maxima and, if a gradient may be wanted, the number of the tap that gave each. Those are
/// floats so that the kernels need no conversions.
struct MaxOfWindows {
  static constexpr std::string_view name = "max_pool";
  static constexpr Parameter inputs[] = {{"inputs", dtypes::floats}};
  static constexpr Saves saves = Saves::outputs;
  static constexpr bool widens = true;
  static constexpr int64_t most_taps = int64_t{1} << std::numeric_limits<float>::digits;
  WindowLayout layout;

  std::array<Spec, 2> infer(const Tensor& image) const {
    return {Spec{layout.windowed, image.dtype()},
            Spec{is_tracked(image) ? layout.windowed : Shape{0}, compute_dtype(image.dtype())}};
  }
  void forward(const Tensor& image, std::array<Tensor, 2>& out) const {
    with_float_type(image.dtype(), [&]<class T>() {
      launch(kernels::MaxOfWindows<T>{layout.windows, layout.image[-1], output_data<T>(out[0]),
                                      out[1].size() > 0 ? output_data<T>(out[1]) : nullptr,
                                      packed(image).template data<T>()});
    });
  }
  void backward(Backward& pass) const {
    pass.give(0, sent_to_chosen(layout, pass.take_upstream(), pass.output(1)));
  }
};

struct Pool : PoolOptions {
  Dims pool_size = 2;
  REEL_OPTIONS(pool_size, strides, padding)

  WindowLayout layout_over(const Shape& image) const { return pools_over(image, pool_size, *this); }
};

struct MaxPool : Pool {
  static constexpr std::string_view name = "max_pool";
  static constexpr auto& inputs = MaxOfWindows::inputs;

  Tensor compose(const Tensor& x) const {
    return apply_op(MaxOfWindows{layout_over(x.shape())}, x)[0];
  }
};

struct AveragePool : Pool {
  static constexpr std::string_view name = "average_pool";
  static constexpr Parameter inputs[] = {{"inputs", dtypes::numbers}};

  Tensor compose(const Tensor& x) const {
    const WindowLayout layout = layout_over(x.shape());
    if (!layout.is_padded()) {
      const double share = 1 / static_cast<double>(layout.windows.taps());
      return apply_op(SumWindows{layout, Towards::windows, share}, x, Tensor());
    }
    const DType dtype = float_dtype(x.dtype());
    if (x.is_placeholder()) return Tensor::placeholder({layout.windowed, dtype});
    const Tensor one_image = ones(x.shape().with(0, 1).with(-1, 1), compute_dtype(dtype));
    const Tensor counts =
        apply_op(SumWindows{layout_over(one_image.shape()), Towards::windows}, one_image, Tensor());
    return cast(
        apply_op(SumWindows{layout, Towards::windows}, cast(x, counts.dtype()), Tensor()) / counts,
        dtype);
  }
};

}  // namespace

WindowLayout pools_over(const Shape& image, const Dims& pool_size, const PoolOptions& options) {
  const int64_t channels = image[spatial_rank(image) + 1];
  const WindowLayout layout =
      windows_over(image, pool_size, channels,
                   {.strides = options.strides.empty() ? pool_size : options.strides,
                    .padding = options.padding});
  double taps = 1;
  for (const kernels::WindowAxis& axis : layout.windows.axes)
    taps *= static_cast<double>(axis.taps);
  if (taps > MaxOfWindows::most_taps) {
    fail<ValueError>("pool_size is {}, but a window may have at most {} elements", pool_size,
                     MaxOfWindows::most_taps);
  }
  return layout;
}

Tensor sent_to_chosen(const WindowLayout& layout, const Tensor& upstream, const Tensor& chosen) {
  return apply_op(SumWindows{layout, Towards::image}, upstream, chosen.detached());
}

Tensor max_pool(const Tensor& inputs, const Dims& pool_size, const PoolOptions& options) {
  return apply_op(MaxPool{{options, pool_size}}, inputs);
}

Tensor average_pool(const Tensor& inputs, const Dims& pool_size, const PoolOptions& options) {
  return apply_op(AveragePool{{options, pool_size}}, inputs);
}

std::span<const Schema> pooling_schemas() { return schemas_of<MaxPool, AveragePool>(); }

}  // namespace reel
