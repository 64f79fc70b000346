// What the attention layers share.
#pragma once

#include "builtin.hpp"

namespace reel::layers {

struct AttentionInputs {
  /// Throws ValueError unless there are two or three.
  explicit AttentionInputs(std::span<const Tensor> inputs)
      : query(inputs.front()), value(inputs[inputs.size() > 1 ? 1 : 0]), key(inputs.back()) {
    if (inputs.size() != 2 && inputs.size() != 3) {
      fail<ValueError>("takes {{query, value}} or {{query, value, key}}, but got {} inputs",
                       inputs.size());
    }
    if (value.rank() != query.rank() || key.rank() != query.rank() ||
        value.shape().without(-1) != key.shape().without(-1)) {
      fail<ShapeError>(
          "query {}, value {} and key {} must have one rank, and the last two the same steps",
          query.shape(), value.shape(), key.shape());
    }
  }

  const Tensor& query;
  const Tensor& value;
  const Tensor& key;
};

/// Narrows `allowed` to where `further` holds too. An undefined mask allows everything.
inline void narrow(Tensor& allowed, const Tensor& further) {
  if (!further.defined()) return;
  allowed = allowed.defined() ? allowed & further : cast(further, DType::bool_);
}

/// [targets, sources]: how many steps each source lies before each target.
inline Tensor lags(int64_t targets, int64_t sources, const CallContext& context) {
  if (context.is_tracing()) return Tensor::placeholder({{targets, sources}, DType::int32});
  return expand_dims(arange(targets), 1) - arange(sources);
}

/// Attention weights after dropout, which only training applies.
inline Tensor dropped(const Tensor& weights, double rate, const Variable& generator,
                      CallContext& context) {
  if (rate == 0 || !context.training()) return weights;
  random::Generator drawn = context.draw(generator);
  return random::dropout(weights, rate, {.generator = &drawn});
}

}  // namespace reel::layers
