#include <algorithm>
#include <reel/layers/merging.hpp>

#include "builtin.hpp"
#include "fusion.hpp"

namespace reel::layers {

namespace {

using TensorSpan = std::span<const Tensor>;

/// A tensor, and its mask with the same rank or else undefined.
struct Masked {
  Tensor values;
  Tensor mask;
};

/// Merges one more input into the result so far.
using Combine = Tensor (*)(Masked& total, const Masked& next);

template <Tensor (*op)(Operand, Operand)>
Tensor plainly(Masked& total, const Masked& next) {
  return op(std::move(total.values), next.values);
}

/// Where one side is masked, the other stands for both.
template <Tensor (*op)(Operand, Operand)>
Tensor skipping_masked(Masked& total, const Masked& next) {
  const Tensor x = next.mask.defined() ? where(next.mask, next.values, total.values) : next.values;
  return op(total.mask.defined() ? where(total.mask, total.values, x) : total.values, x);
}

Tensor product_of_unmasked(Masked& total, const Masked& next) {
  const auto factor = [](const Masked& x) {
    return x.mask.defined() ? where(x.mask, x.values, 1) : x.values;
  };
  const Tensor product = factor(total) * factor(next);
  return total.mask.defined() && next.mask.defined() ? where(total.mask | next.mask, product, 0)
                                                     : product;
}

Masked with_rank_of(int rank, const Tensor& x, const CallContext& context) {
  Masked result{x, context.mask(x)};
  if (result.mask.defined()) result.mask = aligned_mask(result.mask, x);
  while (x.rank() > 0 && result.values.rank() < rank) {
    result.values = expand_dims(result.values, 1);
    if (result.mask.defined()) result.mask = expand_dims(result.mask, 1);
  }
  return result;
}

/// A mask of the rank of x, as one of its steps.
void set_step_mask(const Tensor& x, const Tensor& mask, CallContext& context) {
  context.set_mask(x, broadcast_to(any(mask, -1), x.shape().without(-1)));
}

Tensor merge(TensorSpan inputs, Combine combine, bool averages, CallContext& context) {
  int rank = 0;
  for (const Tensor& input : inputs) rank = std::max(rank, input.rank());
  Masked total = with_rank_of(rank, inputs[0], context);
  for (const Tensor& input : inputs.subspan(1)) {
    const Masked next = with_rank_of(rank, input, context);
    total.values = combine(total, next);
    total.mask = total.mask.defined() && next.mask.defined() ? total.mask | next.mask : Tensor();
  }
  if (averages) total.values /= inputs.size();
  if (total.mask.defined()) set_step_mask(total.values, total.mask, context);
  return std::move(total.values);
}

void require_two(TensorSpan inputs) {
  if (inputs.size() != 2) fail<ValueError>("takes two inputs, but got {}", inputs.size());
}

Layer merge_layer(const char* class_name, const LayerOptions& options, Combine combine,
                  bool averages = false) {
  return function_layer({class_name, options}, {},
                        [=](TensorSpan inputs, CallContext& context) -> TensorPack {
                          if (combine == plainly<subtract>) require_two(inputs);
                          return merge(inputs, combine, averages, context);
                        });
}

Tensor join(TensorSpan inputs, int axis, CallContext& context) {
  Tensor joined = concatenate({inputs.begin(), inputs.end()}, axis);
  const auto has_mask = [&](const Tensor& x) { return context.mask(x).defined(); };
  if (std::ranges::none_of(inputs, has_mask)) return joined;
  Tensors masks;
  for (const Tensor& x : inputs) {
    const Tensor mask =
        has_mask(x) ? any(aligned_mask(context.mask(x), x), -1, true) : tensor(true);
    masks.push_back(broadcast_to(mask, x.shape().with(-1, 1)));
  }
  set_step_mask(joined, concatenate(masks, axis), context);
  return joined;
}

/// x as [batch, rest, size along `axis`], with the sizes that "rest" stands for.
std::pair<Tensor, Shape> as_rows(const Tensor& x, int64_t given_axis, bool unit_length) {
  const int axis = normalize_axis(given_axis, x.rank());
  if (axis == 0) fail<ShapeError>("axis {} is the batch axis of shape {}", given_axis, x.shape());
  const Shape rest = x.shape().without(axis).without(0);
  const Tensor rows = reshape(moveaxis(x, axis, -1), {x.shape(0), rest.product(), x.shape(axis)});
  return {unit_length ? normalize(rows) : rows, rest};
}

Tensor batch_dot(const Tensor& x1, const Tensor& x2, const Dims& axes, bool unit_length) {
  const auto [rows1, rest1] = as_rows(x1, axes[0], unit_length);
  const auto [rows2, rest2] = as_rows(x2, axes[1], unit_length);
  if (rows1.shape().without(1) != rows2.shape().without(1)) {
    fail<ShapeError>("shapes {} and {} differ in batch size, or along axes {} and {}", x1.shape(),
                     x2.shape(), axes[0], axes[1]);
  }
  const Shape rest = rest1.followed_by(rest2);
  return reshape(matmul(rows1, swapaxes(rows2, 1, 2)),
                 (rest.empty() ? Shape(1) : rest).inserted(0, x1.shape(0)));
}

Layer dot_layer(const Dims& given_axes, const DotOptions& options) {
  if (given_axes.rank() != 1 && given_axes.rank() != 2) {
    fail<ValueError>("Dot: takes one or two axes, but got {}", given_axes.rank());
  }
  const Dims axes = {given_axes[0], given_axes[-1]};
  return function_layer(
      {"Dot", options, {{"axes", encoded(axes)}}}, {.min_rank = 2},
      [axes, unit_length = options.normalize](TensorSpan inputs, CallContext&) -> TensorPack {
        require_two(inputs);
        return batch_dot(inputs[0], inputs[1], axes, unit_length);
      });
}

}  // namespace

Add::Add(const LayerOptions& options)
    : Layer(known_as(detail::Sequel::addition, merge_layer("Add", options, plainly<add>))) {}

Subtract::Subtract(const LayerOptions& options)
    : Layer(merge_layer("Subtract", options, plainly<subtract>)) {}

Average::Average(const LayerOptions& options)
    : Layer(merge_layer("Average", options, plainly<add>, true)) {}

Multiply::Multiply(const LayerOptions& options)
    : Layer(merge_layer("Multiply", options, product_of_unmasked)) {}

Maximum::Maximum(const LayerOptions& options)
    : Layer(merge_layer("Maximum", options, skipping_masked<maximum>)) {}

Minimum::Minimum(const LayerOptions& options)
    : Layer(merge_layer("Minimum", options, skipping_masked<minimum>)) {}

Concatenate::Concatenate(const ConcatenateOptions& options)
    : Layer(function_layer({"Concatenate", options}, {},
                           [axis = options.axis](TensorSpan inputs, CallContext& context) {
                             return TensorPack(join(inputs, axis, context));
                           })) {}

Dot::Dot(const Dims& axes, const DotOptions& options) : Layer(dot_layer(axes, options)) {}

}  // namespace reel::layers
