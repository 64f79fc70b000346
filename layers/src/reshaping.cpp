#include <algorithm>
#include <reel/layers/reshaping.hpp>

#include "builtin.hpp"

namespace reel::layers {

namespace {

Layer reshape_layer(const Shape& target, const LayerOptions& options) {
  const auto open = std::ranges::count(target, -1);
  if (open > 1 || std::ranges::any_of(target, [](int64_t n) { return n < -1; })) {
    fail<ValueError>("Reshape: target_shape {} may have one -1, and no other negative size",
                     encoded(target).dump());
  }
  return function_layer({"Reshape", options, {{"target_shape", encoded(target)}}}, {.min_rank = 1},
                        [=](const Tensor& x, CallContext&) {
                          // Found from one sample, since an empty batch would leave it open.
                          const int64_t elements = x.shape().product(1, x.rank());
                          Shape sample = target;
                          if (open == 1 && target.product() != 0)
                            *std::ranges::find(sample, -1) = elements / -target.product();
                          if (checked_size(sample) != elements) {
                            fail<ShapeError>("cannot arrange the {} elements of a sample as {}",
                                             elements, encoded(target).dump());
                          }
                          return reshape(x, sample.inserted(0, x.shape(0)));
                        });
}

Layer permute_layer(const Dims& dims, const LayerOptions& options) {
  for (int axis = 1; axis <= dims.rank(); ++axis) {
    if (std::ranges::count(dims, axis) != 1) {
      fail<ValueError>("Permute: dims is {}, but must hold each of 1 to {} once",
                       encoded(dims).dump(), dims.rank());
    }
  }
  return function_layer(
      {"Permute", options, {{"dims", encoded(dims)}}},
      {.min_rank = dims.rank() + 1, .max_rank = dims.rank() + 1},
      [axes = dims.inserted(0, 0)](const Tensor& x, CallContext&) { return transpose(x, axes); });
}

Layer repeat_vector_layer(int64_t n, const LayerOptions& options) {
  require_positive({"RepeatVector", "n"}, n);
  return function_layer({"RepeatVector", options, {{"n", n}}}, {.min_rank = 2, .max_rank = 2},
                        [n](const Tensor& x, CallContext&) {
                          return broadcast_to(expand_dims(x, 1), x.shape().inserted(1, n));
                        });
}

/// The margins of every axis of an input, with none for the batch and the channels.
std::vector<PadWidth> widths_of(const std::string& class_name, std::string_view option,
                                const Margins& margins, int rank) {
  std::vector<Dims> axes = margins.axes;
  if (rank == 1 && axes.size() == 2) axes = {axes[0].followed_by(axes[1])};
  if (axes.size() == 1 && axes[0].rank() == 1) axes.resize(rank, Dims(axes[0]));
  const auto is_valid = [](const Dims& ends) {
    return (ends.rank() == 1 || ends.rank() == 2) && ends[0] >= 0 && ends[-1] >= 0;
  };
  if (std::ssize(axes) != rank || !std::ranges::all_of(axes, is_valid)) {
    fail<ValueError>("{}: {} is {}, but must give each of {} axes one or two widths of 0 or more",
                     class_name, option, encoded(margins.axes).dump(), rank);
  }
  std::vector<PadWidth> widths(rank + 2);
  for (int axis = 0; axis < rank; ++axis) widths[axis + 1] = {axes[axis][0], axes[axis][-1]};
  return widths;
}

using MarginOp = Tensor (*)(const Tensor&, const std::vector<PadWidth>&);

Layer margin_layer(std::string_view stem, std::string_view option, int rank, const Margins& margins,
                   const LayerOptions& options, MarginOp op) {
  const std::string class_name = with_rank(stem, rank);
  const std::vector<PadWidth> widths = widths_of(class_name, option, margins, rank);
  Config pairs = Config::list();
  for (int axis = 1; axis <= rank; ++axis) {
    pairs.push_back(Config::list({widths[axis].before, widths[axis].after}));
  }
  return function_layer({class_name, options, {{option, rank == 1 ? pairs.as_list()[0] : pairs}}},
                        spatial(rank),
                        [=](const Tensor& x, CallContext&) { return op(x, widths); });
}

Tensor pad_with_zeros(const Tensor& x, const std::vector<PadWidth>& widths) {
  return pad(x, widths);
}

Tensor crop(const Tensor& x, const std::vector<PadWidth>& widths) {
  Dims start = Dims::filled(x.rank(), 0);
  Shape shape = x.shape();
  for (int axis = 1; axis < x.rank() - 1; ++axis) {
    const auto [before, after] = widths[axis];
    if (after >= shape[axis] - before) {
      fail<ShapeError>("cropping {} and {} leaves nothing of axis {} of shape {}", before, after,
                       axis, x.shape());
    }
    start[axis] = before;
    shape[axis] -= before + after;
  }
  return slice(x, start, shape);
}

}  // namespace

Flatten::Flatten(const LayerOptions& options)
    : Layer(
          function_layer({"Flatten", options}, {.min_rank = 1}, [](const Tensor& x, CallContext&) {
            return reshape(x, {x.shape(0), x.shape().product(1, x.rank())});
          })) {}

Reshape::Reshape(const Shape& target_shape, const LayerOptions& options)
    : Layer(reshape_layer(target_shape, options)) {}

Permute::Permute(const Dims& dims, const LayerOptions& options)
    : Layer(permute_layer(dims, options)) {}

RepeatVector::RepeatVector(int64_t n, const LayerOptions& options)
    : Layer(repeat_vector_layer(n, options)) {}

template <int rank>
ZeroPadding<rank>::ZeroPadding(const Margins& padding, const LayerOptions& options)
    : Layer(margin_layer("ZeroPadding", "padding", rank, padding, options, pad_with_zeros)) {}

template <int rank>
Cropping<rank>::Cropping(const Margins& cropping, const LayerOptions& options)
    : Layer(margin_layer("Cropping", "cropping", rank, cropping, options, crop)) {}

REEL_INSTANTIATE_RANKS(ZeroPadding);
REEL_INSTANTIATE_RANKS(Cropping);

}  // namespace reel::layers
