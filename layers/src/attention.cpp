// Attention with no projections.
#include "attention.hpp"

#include <reel/layers/attention.hpp>

namespace reel::layers {

namespace {

/// Averages the values by the softmax of scores that a derived class gives.
class ScoredAttention : public Builtin {
 public:
  template <class Options>
  ScoredAttention(const char* class_name, const Options& options)
      : Builtin({class_name, options},
                {.supports_masking = true, .cast = LayerTraits::Cast::all, .min_rank = 3}),
        dropout_(options.dropout) {
    require_below_one({class_name, "dropout"}, dropout_);
    if (dropout_ > 0) generator_ = add_generator(options.seed);
  }

  TensorPack call_many(std::span<const Tensor> given, CallContext& context) const final {
    const AttentionInputs inputs(given);
    Tensor allowed = context.arguments().attention_mask;
    if (const Tensor sources = context.mask(inputs.value); sources.defined()) {
      narrow(allowed, swapaxes(aligned_mask(sources, inputs.value), -1, -2));
    }
    if (context.arguments().use_causal_mask) {
      narrow(allowed, lags(inputs.query.shape(-2), inputs.key.shape(-2), context) >= 0);
    }
    const Tensor weights = dropped(masked_softmax(scores(inputs.query, inputs.key), allowed, -1),
                                   dropout_, generator_, context);
    Tensor output = matmul(weights, inputs.value);
    if (const Tensor targets = context.mask(inputs.query); targets.defined()) {
      output = where(aligned_mask(targets, output), output, 0);
    }
    if (!context.arguments().return_attention_scores) return output;
    return {output, weights};
  }

 protected:
  /// [batch, targets, sources].
  virtual Tensor scores(const Tensor& query, const Tensor& key) const = 0;

  /// [batch, targets, sources, features].
  static Tensor pair_sums(const Tensor& query, const Tensor& key) {
    return expand_dims(query, -2) + expand_dims(key, -3);
  }
  Tensor scaled(Tensor x) const { return scale.defined() ? std::move(x) * scale : x; }

  Variable scale;

 private:
  double dropout_;
  Variable generator_;
};

class LuongAttention final : public ScoredAttention {
 public:
  explicit LuongAttention(const LuongAttentionOptions& options)
      : ScoredAttention("Attention", options), options_(options) {}

  void build(const Shape& /*query*/) override {
    if (options_.use_scale) scale = add_weight("scale", {}, {initializers::Ones()});
    if (options_.score_mode.is<"concat">()) {
      concat_weight_ = add_weight("concat_score_weight", {}, {initializers::Ones()});
    }
  }

 private:
  Tensor scores(const Tensor& query, const Tensor& key) const override {
    if (options_.score_mode.is<"dot">()) return scaled(matmul(query, swapaxes(key, -1, -2)));
    return sum(tanh(scaled(pair_sums(query, key))), -1) * concat_weight_;
  }

  LuongAttentionOptions options_;
  Variable concat_weight_;
};

class BahdanauAttention final : public ScoredAttention {
 public:
  explicit BahdanauAttention(const AdditiveAttentionOptions& options)
      : ScoredAttention("AdditiveAttention", options), use_scale_(options.use_scale) {}

  void build(const Shape& query) override {
    if (use_scale_) scale = add_weight("scale", {fixed_size(query, -1)});
  }

 private:
  Tensor scores(const Tensor& query, const Tensor& key) const override {
    return sum(scaled(tanh(pair_sums(query, key))), -1);
  }

  bool use_scale_;
};

}  // namespace

Attention::Attention(const LuongAttentionOptions& options) : Layer(LuongAttention(options)) {}

AdditiveAttention::AdditiveAttention(const AdditiveAttentionOptions& options)
    : Layer(BahdanauAttention(options)) {}

}  // namespace reel::layers
