#include <reel/layers/pooling.hpp>

#include "builtin.hpp"
#include "fusion.hpp"

namespace reel::layers {

namespace {

using Pool = Tensor (*)(const Tensor&, const Dims&, const PoolOptions&);

Layer pooling(std::string_view stem, int rank, Pool pool, const Dims& pool_size,
              PoolingOptions options) {
  const std::string class_name = with_rank(stem, rank);
  const Dims window = per_axis(class_name, "pool_size", pool_size, rank);
  options.strides =
      options.strides.empty() ? window : per_axis(class_name, "strides", options.strides, rank);
  const PoolOptions how{options.strides, options.padding};
  const Layer layer =
      function_layer({class_name, options, {{"pool_size", encoded(window)}}},
                     spatial(rank, LayerTraits::Cast::all),
                     [=](const Tensor& x, CallContext&) { return pool(x, window, how); });
  return pool == max_pool ? known_as(detail::Sequel::max_pooling, layer, {window, how}) : layer;
}

Axes spatial_axes(int rank) { return axis_range(1, rank + 1); }

Layer global_max_pooling(int rank, const GlobalPoolingOptions& options) {
  return function_layer({with_rank("GlobalMaxPooling", rank), options}, spatial(rank),
                        [rank, keepdims = options.keepdims](const Tensor& x, CallContext&) {
                          return max(x, spatial_axes(rank), keepdims);
                        });
}

Layer global_average_pooling(int rank, const GlobalPoolingOptions& options) {
  return function_layer(
      {with_rank("GlobalAveragePooling", rank), options}, spatial(rank, LayerTraits::Cast::all),
      [rank, keepdims = options.keepdims](const Tensor& x, CallContext& context) {
        const Tensor mask = rank == 1 ? context.mask(x) : Tensor();
        if (!mask.defined()) return mean(x, spatial_axes(rank), keepdims);
        const Tensor counted = aligned_mask(mask, x);
        const Tensor steps = broadcast_to(counted, counted.shape().with(1, x.shape(1)));
        return sum(where(counted, x, 0), 1, keepdims) / maximum(sum(steps, 1, keepdims), 1);
      });
}

}  // namespace

template <int rank>
MaxPooling<rank>::MaxPooling(const Dims& pool_size, const PoolingOptions& options)
    : Layer(pooling("MaxPooling", rank, max_pool, pool_size, options)) {}

template <int rank>
AveragePooling<rank>::AveragePooling(const Dims& pool_size, const PoolingOptions& options)
    : Layer(pooling("AveragePooling", rank, average_pool, pool_size, options)) {}

template <int rank>
GlobalMaxPooling<rank>::GlobalMaxPooling(const GlobalPoolingOptions& options)
    : Layer(global_max_pooling(rank, options)) {}

template <int rank>
GlobalAveragePooling<rank>::GlobalAveragePooling(const GlobalPoolingOptions& options)
    : Layer(global_average_pooling(rank, options)) {}

REEL_INSTANTIATE_RANKS(MaxPooling);
REEL_INSTANTIATE_RANKS(AveragePooling);
REEL_INSTANTIATE_RANKS(GlobalMaxPooling);
REEL_INSTANTIATE_RANKS(GlobalAveragePooling);

}  // namespace reel::layers
