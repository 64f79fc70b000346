// A convolution whose result is pooled at once. Where the kernel is small, a few images at a time
// go through both steps, so that the large result never leaves the cache.
#include <reel/core/threads.hpp>
#include <reel/internal/element.hpp>
#include <reel/internal/fused_activation.hpp>
#include <reel/internal/fused_ops.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/internal/serial_scope.hpp>
#include <reel/kernels/reduce.hpp>

#include "convolution.hpp"
#include "pooling.hpp"

namespace reel {

namespace {

using kernels::Towards;

int64_t size_of_one(const Shape& batch) { return batch.product(1, batch.rank()); }

/// Some consecutive images of the batch.
template <class T>
struct Share {
  int64_t index;
  kernels::Convolution convolution;
  kernels::Windows pools;
  /// Where they start in the inputs, and in the pooled result.
  int64_t image_offset;
  int64_t pooled_offset;
  /// Room for their convolution, or for its gradient.
  T* between;
};

struct ConvMaxPool {
  static constexpr std::string_view name = "conv_max_pool";
  static constexpr Parameter inputs[] = {
      {"inputs", dtypes::numbers}, {"kernel", dtypes::floats}, {"bias", dtypes::floats, true}};
  static constexpr bool widens = true;
  static constexpr Saves saves = Saves::other_inputs | Saves::outputs;
  Geometry geometry;
  WindowLayout pooling;
  FusedActivation activation;

  /// The maxima and, if a gradient may be wanted, the number of the tap that gave each.
  std::array<Spec, 2> infer(const Tensor& x, const Tensor& kernel, const Tensor& bias) const {
    DType dtype = promote(x.dtype(), kernel.dtype());
    if (bias.defined()) dtype = promote(dtype, bias.dtype());
    const bool notes_taps = is_tracked(x) || is_tracked(kernel);
    return {Spec{pooling.windowed, dtype},
            Spec{notes_taps ? pooling.windowed : Shape{0}, compute_dtype(dtype)}};
  }

  void forward(const Tensor& x, const Tensor& kernel, const Tensor& bias,
               std::array<Tensor, 2>& out) const {
    const Tensor image = packed(x);
    const Tensor weights = packed(kernel);
    const Tensor offsets = bias.defined() ? packed(bias) : bias;
    with_float_type(out[0].dtype(), [&]<class T>() {
      for_each_share<T>([&](const Share<T>& share) {
        launch(kernels::Convolve<T>{share.convolution, Towards::windows, share.between,
                                    image.data<T>() + share.image_offset, weights.data<T>(),
                                    data_or_null<T>(offsets), kernel_activation(activation)});
        launch(kernels::MaxOfWindows<T>{
            share.pools, share.convolution.filters, output_data<T>(out[0]) + share.pooled_offset,
            out[1].size() > 0 ? output_data<T>(out[1]) + share.pooled_offset : nullptr,
            share.between});
      });
    });
  }

  void backward(Backward& pass) const {
    // Only the chosen elements have a gradient, and they are the pooled result.
    const Tensor upstream = back_to_product(pass, activation);
    if (!pass.needs(0) && !pass.needs(1)) return;
    if (is_recording() || images_per_share() == batch()) {
      return give_through_convolution(pass, geometry, Towards::windows,
                                      sent_to_chosen(pooling, upstream, pass.output(1)));
    }
    with_float_type(upstream.dtype(), [&]<class T>() { give_in_shares<T>(pass, upstream); });
  }

 private:
  int64_t batch() const { return pooling.windows.batch; }

  /// It decides the order of sums, so the number of threads has no say in it.
  int64_t images_per_share() const {
    constexpr int64_t wanted_elements = 16 << 10;
    constexpr int64_t most_elements = 64 << 10;
    constexpr int64_t fewest_shares = 16;
    // Each share prepares the kernel anew, and has its own sum for the kernel's gradient.
    const int64_t least_elements = std::max(wanted_elements, 16 * geometry.kernel.product());
    const int64_t each = std::max<int64_t>(size_of_one(pooling.image), 1);
    const int64_t images = kernels::divide_up(least_elements, each);
    return images * each <= most_elements && images * fewest_shares <= batch() ? images : batch();
  }

  template <class T, class Body>
  void for_each_share(const Body& body) const {
    const int64_t images = images_per_share();
    parallel_for(batch(), images, [&](int64_t begin, int64_t end) {
      const SerialScope serial(images < batch());
      const pool::Scratch<T> between((end - begin) * size_of_one(pooling.image));
      Share<T> share{begin / images,
                     geometry.sizes(),
                     pooling.windows,
                     begin * size_of_one(geometry.layout.image),
                     begin * size_of_one(pooling.windowed),
                     between.data()};
      share.convolution.windows.batch = share.pools.batch = end - begin;
      body(share);
    });
  }

  template <class T>
  void give_in_shares(Backward& pass, const Tensor& upstream) const {
    const bool needs_image = pass.needs(0);
    const bool needs_kernel = pass.needs(1);
    const Tensor image = needs_kernel ? packed(pass.input(0)) : Tensor();
    const Tensor kernel = needs_image ? packed(pass.input(1)) : Tensor();
    const T* const chosen = pass.output(1).data<T>();
    const int64_t shares = kernels::divide_up(batch(), images_per_share());
    const int64_t weights = geometry.kernel.product();
    const pool::Scratch<T> partials(shares * weights);
    Tensor for_image = needs_image ? Tensor::uninitialized(pass.shape(0), dtype_of<T>) : Tensor();
    for_each_share<T>([&](const Share<T>& share) {
      launch(kernels::SumWindows<T>{share.pools, share.convolution.filters, Towards::image,
                                    share.between, upstream.data<T>() + share.pooled_offset, 1,
                                    chosen + share.pooled_offset});
      if (needs_kernel) {
        launch(kernels::KernelGradient<T>{share.convolution, &partials[share.index * weights],
                                          image.data<T>() + share.image_offset, share.between});
      }
      if (needs_image) {
        launch(kernels::Convolve<T>{share.convolution, Towards::image,
                                    output_data<T>(for_image) + share.image_offset, share.between,
                                    kernel.data<T>()});
      }
    });
    if (needs_image) pass.give(0, std::move(for_image));
    if (!needs_kernel) return;
    Tensor for_kernel = Tensor::uninitialized(geometry.kernel, dtype_of<T>);
    launch(kernels::Reduce<kernels::Reduction::sum, T>{output_data<T>(for_kernel), partials.data(),
                                                       1, shares, weights});
    pass.give(1, std::move(for_kernel));
  }
};

/// Leaves out the last lines of the convolution if no pool covers them.
void drop_uncovered(WindowLayout& convolution, WindowLayout& pooling) {
  for (int back = 1; back <= spatial_rank(pooling.image); ++back) {
    kernels::WindowAxis& pools = pooling.windows.axes[kernels::window_axes - back];
    pools.image =
        std::min(pools.image, (pools.windows - 1) * pools.stride + pools.taps - pools.before);
    convolution.windows.axes[kernels::window_axes - back].windows = pools.image;
    convolution.windowed[-1 - back] = pooling.image[-1 - back] = pools.image;
  }
}

}  // namespace

Tensor conv_max_pool(const Tensor& inputs, const Tensor& kernel, const Tensor& bias,
                     FusedActivation activation, const ConvOptions& options, const Dims& pool_size,
                     const PoolOptions& pool_options) {
  Geometry geometry =
      with_context("conv", [&] { return geometry_of(inputs, kernel, bias, options); });
  WindowLayout pooling = with_context(
      "max_pool", [&] { return pools_over(geometry.layout.windowed, pool_size, pool_options); });
  if (pooling.windowed.product() > 0) drop_uncovered(geometry.layout, pooling);
  return apply_op(ConvMaxPool{geometry, pooling, activation}, inputs, kernel, bias)[0];
}

}  // namespace reel
