#pragma once

#include <optional>
#include <reel/core/tensor.hpp>

namespace reel {

struct AttentionOptions {
  /// Added to the scores. It broadcasts to [batch, heads, targets, sources], as `mask` does.
  Tensor bias{};
  /// False where a target may not attend to a source. A target left with no source gives zeros.
  Tensor mask{};
  /// What the scores are multiplied by; by default 1 / √depth.
  std::optional<double> scale{};
  /// Whether target i attends only to the sources up to i.
  bool is_causal = false;
};

/// softmax(query · keyᵀ · scale + bias) · value for each head, in memory linear in the lengths.
///
/// `query` is [batch, targets, heads, depth], `key` [batch, sources, key_heads, depth] and `value`
/// [batch, sources, key_heads, value_depth], where key_heads divides heads. The result is
/// [batch, targets, heads, value_depth].
Tensor dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                             const AttentionOptions& options = {});

/// The softmax within `dot_product_attention`, of shape [batch, heads, targets, sources].
Tensor attention_weights(const Tensor& query, const Tensor& key,
                         const AttentionOptions& options = {});

}  // namespace reel
