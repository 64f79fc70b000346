#include <cmath>
#include <reel/internal/element.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/kernels/attention.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

constexpr Parameter bias_parameter{"bias", dtypes::floats, true};
constexpr Parameter mask_parameter{"mask", dtypes::bools, true, true};

/// [batch, heads, targets, sources], once the arguments are known to fit it.
Shape scores_shape(const Tensor& query, const Tensor& key, const Tensor& bias, const Tensor& mask) {
  const Shape& q = query.shape();
  const Shape& k = key.shape();
  if (q.rank() != 4 || k.rank() != 4 || q[0] != k[0] || q[3] != k[3] || k[2] == 0 ||
      q[2] % k[2] != 0) {
    fail<ShapeError>(
        "the query is {} and the key {}, but they must be [batch, targets, heads, depth] and "
        "[batch, sources, key_heads, depth], where key_heads divides heads",
        q, k);
  }
  const Shape shape{q[0], q[2], q[1], k[1]};
  for (const Tensor* extra : {&bias, &mask}) {
    if (extra->defined() && broadcast_shapes(extra->shape(), shape) != shape) {
      fail<ShapeError>("a bias or mask of {} does not broadcast to the scores, {}", extra->shape(),
                       shape);
    }
  }
  return shape;
}

/// [batch, heads, length, depth], with each head repeated for the queries that share it.
Tensor by_head(const Tensor& x, int64_t heads) {
  const Shape& shape = x.shape();
  Tensor moved = swapaxes(x, 1, 2);
  if (shape[2] == heads) return moved;
  const Tensor repeated = broadcast_to(expand_dims(moved, 2),
                                       {shape[0], shape[2], heads / shape[2], shape[1], shape[3]});
  return reshape(repeated, {shape[0], heads, shape[1], shape[3]});
}

struct Settings {
  std::optional<double> scale{};
  bool is_causal = false;
  REEL_OPTIONS(scale, is_causal)

  double scale_for(const Tensor& query) const {
    return scale.value_or(1 / std::sqrt(std::max<double>(query.shape()[3], 1)));
  }
};

struct AttentionWeights : Settings {
  static constexpr std::string_view name = "attention_weights";
  static constexpr Parameter inputs[] = {
      {"query", dtypes::floats}, {"key", dtypes::floats}, bias_parameter, mask_parameter};

  Tensor compose(const Tensor& query, const Tensor& key, const Tensor& bias,
                 const Tensor& mask) const {
    const Shape shape = scores_shape(query, key, bias, mask);
    const DType dtype = promote(query.dtype(), key.dtype());
    const Tensor scaled = cast(query, compute_dtype(dtype)) * scale_for(query);
    Tensor scores = matmul(by_head(scaled, shape[1]), swapaxes(by_head(key, shape[1]), 2, 3));
    if (bias.defined()) scores = std::move(scores) + cast(bias, compute_dtype(dtype));
    if (mask.defined()) scores = where(mask, std::move(scores), -HUGE_VAL);
    if (scores.is_placeholder()) return Tensor::placeholder({shape, dtype});
    if (is_causal)
      scores =
          where(expand_dims(arange(shape[2]), 1) >= arange(shape[3]), std::move(scores), -HUGE_VAL);
    const Tensor sees_nothing = all(scores == -HUGE_VAL, -1, true);
    return cast(where(sees_nothing, 0, softmax(where(sees_nothing, 0, scores))), dtype);
  }
};

template <class T>
kernels::Heads<T> heads_of(const Tensor& x) {
  const Strides& strides = x.strides();
  return {{x.data<T>(), strides[1], strides[3]}, strides[0], strides[2]};
}

template <class T>
kernels::Heads<T> over_scores(const Tensor& x, const Shape& scores) {
  if (!x.defined()) return {};
  const Strides strides = broadcast_strides(x, scores);
  return {{x.data<T>(), strides[2], strides[3]}, strides[0], strides[1]};
}

struct Attention : Settings {
  static constexpr std::string_view name = "dot_product_attention";
  static constexpr Parameter inputs[] = {{"query", dtypes::floats},
                                         {"key", dtypes::floats},
                                         {"value", dtypes::floats},
                                         bias_parameter,
                                         mask_parameter};
  static constexpr Saves saves = Saves::inputs;
  static constexpr bool widens = true;

  static Spec infer(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& bias,
                    const Tensor& mask) {
    scores_shape(query, key, bias, mask);
    if (value.rank() != 4 || value.shape().without(3) != key.shape().without(3)) {
      fail<ShapeError>("the key is {} and the value {}, but only their last sizes may differ",
                       key.shape(), value.shape());
    }
    return {query.shape().with(3, value.shape()[3]),
            promote(promote(query.dtype(), key.dtype()), value.dtype())};
  }

  template <class T>
  kernels::AttentionInputs<T> describe(const Tensor& query, const Tensor& key, const Tensor& value,
                                       const Tensor& bias, const Tensor& mask) const {
    const Shape scores = scores_shape(query, key, bias, mask);
    return {heads_of<T>(query),
            heads_of<T>(key),
            heads_of<T>(value),
            over_scores<T>(bias, scores),
            over_scores<bool>(mask, scores),
            scores[0],
            scores[1],
            key.shape()[2],
            scores[2],
            scores[3],
            key.shape()[3],
            value.shape()[3],
            static_cast<T>(scale_for(query)),
            is_causal};
  }

  void forward(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& bias,
               const Tensor& mask, Tensor& out) const {
    with_float_type(out.dtype(), [&]<class T>() {
      launch(
          kernels::Attention<T>{output_data<T>(out), describe<T>(query, key, value, bias, mask)});
    });
  }

  void backward(Backward& pass) const {
    if (is_recording() || pass.needs(3)) {
      return pass.give_through([&](TensorSpan in) {
        const Tensor weights = apply_op(AttentionWeights{*this}, in[0], in[1], in[3], in[4]);
        return Tensors{swapaxes(matmul(weights, by_head(in[2], weights.shape()[1])), 1, 2)};
      });
    }
    const Tensor upstream = pass.take_upstream();
    if (upstream.size() == 0) return;
    std::array<Tensor, 3> gradients;
    for (const int i : {0, 1, 2})
      gradients[i] = Tensor::uninitialized(pass.shape(i), upstream.dtype());
    with_float_type(upstream.dtype(), [&]<class T>() {
      launch(kernels::AttentionGradient<T>{
          output_data<T>(gradients[0]), output_data<T>(gradients[1]), output_data<T>(gradients[2]),
          heads_of<T>(upstream),
          describe<T>(pass.input(0), pass.input(1), pass.input(2), pass.input(3), pass.input(4))});
    });
    for (const int i : {0, 1, 2}) pass.give(i, std::move(gradients[i]));
  }
};

}  // namespace

Tensor dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                             const AttentionOptions& options) {
  return apply_op(Attention{{options.scale, options.is_causal}}, query, key, value, options.bias,
                  options.mask);
}

Tensor attention_weights(const Tensor& query, const Tensor& key, const AttentionOptions& options) {
  return apply_op(AttentionWeights{{options.scale, options.is_causal}}, query, key, options.bias,
                  options.mask);
}

std::span<const Schema> attention_schemas() { return schemas_of<Attention, AttentionWeights>(); }

}  // namespace reel
