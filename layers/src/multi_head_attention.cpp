#include <reel/layers/attention.hpp>

#include "attention.hpp"

namespace reel::layers {

namespace {

/// Views tensors of [batch, axes…, heads, depth] as the op's [samples, steps, heads, depth], where
/// the steps are the attention axes, and the samples all others.
class Folding {
 public:
  /// `rank` is that of the layer's inputs.
  Folding(const std::optional<Dims>& attention_axes, int rank)
      : steps_(attention_axes ? axes_among(*attention_axes, rank) : axis_range(1, rank - 1)) {
    if (!steps_.empty() && (steps_[0] == 0 || steps_[-1] == rank - 1)) {
      fail<ShapeError>("attention_axes cannot hold the first or the last of {} axes", rank);
    }
    samples_ = axes_besides(steps_, rank - 1);
    order_ = samples_.followed_by(steps_).followed_by({rank - 1, rank});
  }

  Tensor fold(const Tensor& x) const {
    if (is_plain()) return x;
    return reshape(transpose(x, order_), {sizes(x, samples_).product(), sizes(x, steps_).product(),
                                          x.shape(-2), x.shape(-1)});
  }

  /// Undoes `fold`, for a result with the leading axes of `query`.
  Tensor unfold(const Tensor& x, const Tensor& query) const {
    if (is_plain()) return x;
    const Shape shape =
        sizes(query, samples_.followed_by(steps_)).followed_by(x.shape().slice(2, 4));
    return moveaxis(reshape(x, shape), axis_range(0, order_.rank()), order_);
  }

  /// The mask of the input x as [samples, steps], or undefined.
  Tensor step_mask(const Tensor& x, const CallContext& context) const {
    Tensor mask = context.mask(x);
    if (!mask.defined()) return mask;
    const Tensor each = broadcast_to(aligned_mask(mask, x), x.shape().with(-1, 1));
    return squeeze(fold(expand_dims(each, -1)), {2, 3});
  }

  /// [sample axes…, heads, target axes…, source axes…].
  Shape scores_shape(const AttentionInputs& inputs, int64_t heads) const {
    return sizes(inputs.query, samples_)
        .followed_by(heads)
        .followed_by(sizes(inputs.query, steps_))
        .followed_by(sizes(inputs.value, steps_));
  }

  /// A mask for the scores, which may lack their axis of heads, as one for the op's.
  Tensor fold_scores_mask(Tensor mask, const Shape& scores) const {
    const int pair_axes = 2 * steps_.rank();
    while (mask.rank() < scores.rank())
      mask = expand_dims(mask, std::max(mask.rank() - pair_axes, 0));
    if (is_plain()) return mask;
    const int heads = samples_.rank();
    const int sources = scores.rank() - steps_.rank();
    return reshape(broadcast_to(mask, scores),
                   {scores.product(0, heads), scores[heads], scores.product(heads + 1, sources),
                    scores.product(sources, scores.rank())});
  }

 private:
  bool is_plain() const { return order_.rank() == 4 && steps_.rank() == 1; }
  static Shape sizes(const Tensor& x, const Dims& axes) {
    Shape shape;
    for (const int64_t axis : axes) shape.push_back(x.shape()[axis]);
    return shape;
  }

  Dims steps_;
  Dims samples_;
  Dims order_;
};

Description describe(int64_t heads, int64_t key_dim, const MultiHeadAttentionOptions& options) {
  Description description("MultiHeadAttention", options,
                          {{"num_heads", heads}, {"key_dim", key_dim}});
  // As in Keras, it applies to each projection instead.
  description.common.activity_regularizer = {};
  return description;
}

class MultiHeadAttentionLayer final : public Builtin {
 public:
  MultiHeadAttentionLayer(int64_t heads, int64_t key_dim, const MultiHeadAttentionOptions& options)
      : Builtin(describe(heads, key_dim, options),
                {.supports_masking = true, .cast = LayerTraits::Cast::all, .min_rank = 2}),
        heads_(heads),
        key_dim_(key_dim),
        value_dim_(options.value_dim.value_or(key_dim)),
        options_(options) {
    require_positive({class_name(), "num_heads"}, heads);
    require_positive({class_name(), "key_dim"}, key_dim);
    require_positive({class_name(), "value_dim"}, value_dim_);
    require_positive({class_name(), "sliding_window"}, options.sliding_window);
    require_below_one({class_name(), "dropout"}, options.dropout);
    if (options.dropout > 0) generator_ = add_generator(options.seed);
  }

  void build(const Shape& query) override {
    query_dense_ = add_projection("query_dense", "a", {heads_, key_dim_});
    key_dense_ = add_projection("key_dense", "a", {heads_, key_dim_});
    if (options_.use_gate) {
      gate_dense_ = add_projection("gate_dense", "a", {heads_, value_dim_}, activations::sigmoid);
    }
    value_dense_ = add_projection("value_dense", "a", {heads_, value_dim_});
    output_dense_ =
        add_projection("output_dense", "ab", options_.output_shape.value_or(fixed_size(query, -1)));
  }

  TensorPack call_many(std::span<const Tensor> given, CallContext& context) const override {
    const AttentionInputs inputs(given);
    const Folding folding(options_.attention_axes, inputs.query.rank());
    const Tensor query = folding.fold(query_dense_(inputs.query));
    const Tensor key = folding.fold(key_dense_(inputs.key));
    const Tensor value = folding.fold(value_dense_(inputs.value));
    const AttentionOptions how = {.mask = allowed_pairs(inputs, folding, query, key, context),
                                  .is_causal = context.arguments().use_causal_mask};

    const bool wants_scores = context.arguments().return_attention_scores;
    Tensor scores;
    Tensor attended;
    if (wants_scores || (options_.dropout > 0 && context.training())) {
      scores = attention_weights(query, key, how);
      const Tensor weights = dropped(scores, options_.dropout, generator_, context);
      attended = swapaxes(matmul(weights, swapaxes(value, 1, 2)), 1, 2);
    } else {
      attended = dot_product_attention(query, key, value, how);
    }
    attended = folding.unfold(attended, inputs.query);
    if (options_.use_gate) attended *= gate_dense_(inputs.query);
    Tensor output = output_dense_(attended);
    if (!wants_scores) return output;
    return {output, reshape(scores, folding.scores_shape(inputs, heads_))};
  }

 private:
  /// A product that replaces the input's last axes, one for each letter, with `shape`.
  Layer add_projection(std::string role, std::string_view summed, const Shape& shape,
                       const reel::Activation& activation = {}) {
    const std::string made = std::string("mnopqrst").substr(0, shape.rank());
    return add_layer(
        std::move(role),
        EinsumDense(
            fmt::format("...{0},{0}{1}->...{1}", summed, made), shape,
            {activation, options_.use_bias ? std::optional(made) : std::nullopt,
             options_.kernel_initializer, options_.bias_initializer, options_.kernel_regularizer,
             options_.bias_regularizer, options_.kernel_constraint, options_.bias_constraint,
             options_.activity_regularizer, "", true, dtype()}));
  }

  /// A mask that broadcasts to [samples, heads, targets, sources], or undefined.
  Tensor allowed_pairs(const AttentionInputs& inputs, const Folding& folding, const Tensor& query,
                       const Tensor& key, const CallContext& context) const {
    Tensor sources = folding.step_mask(inputs.value, context);
    if (inputs.key.id() != inputs.value.id())
      narrow(sources, folding.step_mask(inputs.key, context));
    Tensor allowed = sources.defined() ? expand_dims(sources, {1, 2}) : Tensor();
    if (const Tensor targets = folding.step_mask(inputs.query, context); targets.defined()) {
      narrow(allowed, expand_dims(targets, {1, 3}));
    }
    if (const Tensor& pairs = context.arguments().attention_mask; pairs.defined()) {
      narrow(allowed, folding.fold_scores_mask(pairs, folding.scores_shape(inputs, heads_)));
    }
    if (options_.sliding_window) {
      narrow(allowed, abs(lags(query.shape(1), key.shape(1), context)) < *options_.sliding_window);
    }
    return allowed;
  }

  int64_t heads_;
  int64_t key_dim_;
  int64_t value_dim_;
  MultiHeadAttentionOptions options_;
  Layer query_dense_;
  Layer key_dense_;
  Layer gate_dense_;
  Layer value_dense_;
  Layer output_dense_;
  Variable generator_;
};

}  // namespace

MultiHeadAttention::MultiHeadAttention(int64_t num_heads, int64_t key_dim,
                                       const MultiHeadAttentionOptions& options)
    : Layer(MultiHeadAttentionLayer(num_heads, key_dim, options)) {}

}  // namespace reel::layers
