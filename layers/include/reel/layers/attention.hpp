// Attention layers take `{query, value}` or `{query, value, key}`; the key is by default the value.
//
// They heed the inputs' masks, and the CallOptions attention_mask, use_causal_mask and
// return_attention_scores. The result has the query's mask. A target that is masked, or that is
// left with no source, attends to nothing.
#pragma once

#include <reel/layers/dense.hpp>

namespace reel::layers {

struct MultiHeadAttentionOptions {
  /// By default `key_dim`.
  std::optional<int64_t> value_dim{};
  /// The rate at which training drops the attention weights.
  double dropout = 0.0;
  bool use_bias = true;
  /// The last axes of the result. By default the query's last.
  std::optional<Shape> output_shape{};
  /// The axes to attend over. By default all between the first and the last.
  std::optional<Dims> attention_axes{};
  /// A target attends only to the sources that are fewer than this many steps away.
  std::optional<int64_t> sliding_window{};
  /// Whether each head's result is multiplied by a sigmoid projection of the query.
  bool use_gate = false;
  std::optional<int64_t> seed{};
  REEL_KERNEL_AND_BIAS_OPTIONS(value_dim, dropout, use_bias, output_shape, attention_axes,
                               sliding_window, use_gate, seed)
};

/// The scores are [batch, heads, targets, sources]. Sub-layers: query_dense, key_dense, gate_dense
/// if it is used, value_dense, output_dense.
struct MultiHeadAttention : Layer {
  MultiHeadAttention(int64_t num_heads, int64_t key_dim,
                     const MultiHeadAttentionOptions& options = {});
};

struct LuongAttentionOptions {
  bool use_scale = false;
  /// "dot" scores by query · key, and "concat" by sum(tanh(query + key)).
  Choice<"score_mode", "dot", "concat"> score_mode{};
  double dropout = 0.0;
  std::optional<int64_t> seed{};
  REEL_LAYER_OPTIONS(use_scale, score_mode, dropout, seed)
};

/// Luong's attention, with no projections. Weights: scale, concat_score_weight; each of rank 0.
struct Attention : Layer {
  explicit Attention(const LuongAttentionOptions& options = {});
};

struct AdditiveAttentionOptions {
  bool use_scale = true;
  double dropout = 0.0;
  std::optional<int64_t> seed{};
  REEL_LAYER_OPTIONS(use_scale, dropout, seed)
};

/// Bahdanau's attention, which scores by sum(scale · tanh(query + key)). Weights: scale [features].
struct AdditiveAttention : Layer {
  explicit AdditiveAttention(const AdditiveAttentionOptions& options = {});
};

}  // namespace reel::layers
