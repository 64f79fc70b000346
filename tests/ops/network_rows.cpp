// Softmax, the cross-entropies, normalization and attention.
#include <cmath>

#include "table.hpp"

namespace reel::testing {

namespace {

Lane log_probabilities(Lane x) {
  const double normalizer = log_sum_exp_of(x);
  for (double& value : x) value -= normalizer;
  return x;
}

/// All 0 if every class is masked.
Lane probabilities(Lane x) {
  const double normalizer = log_sum_exp_of(x);
  for (double& value : x) value = std::isinf(value) ? 0 : std::exp(value - normalizer);
  return x;
}

Reference lanewise(int axis, Lane (*change)(Lane)) {
  return [=](const Arrays& in) { return along(in[0], axis, change); };
}

Reference cross_entropy(int axis) {
  return [=](const Arrays& in) {
    const Array logs = along(in[1], axis, log_probabilities);
    return reduced(tabulate(logs.shape, [&](const Dims& at) { return -in[0](at) * logs(at); }),
                   axis, sum_of);
  };
}

Reference sparse_cross_entropy(int axis) {
  return [=](const Arrays& in) {
    const Array logs = along(in[1], axis, log_probabilities);
    return tabulate(in[0].shape,
                    [&](const Dims& at) { return -logs(at.inserted(axis, in[0](at))); });
  };
}

Array binary_cross_entropy(const Arrays& in) {
  return tabulate(in[1].shape, [&](const Dims& at) {
    return std::log1p(std::exp(in[1](at))) - in[0](at) * in[1](at);
  });
}

Rows softmax_rows() {
  const Argument classes_last{{3, n}};
  const Argument classes_first{{3, 2, n}};
  return {
      {"softmax", "{}", {classes_last}, lanewise(-1, probabilities)},
      {"softmax", R"({"axis": 0})", {classes_first}, lanewise(0, probabilities)},
      {"log_softmax", "{}", {classes_last}, lanewise(-1, log_probabilities)},
      {"log_softmax", R"({"axis": 0})", {classes_first}, lanewise(0, log_probabilities)},
      {"softmax_cross_entropy_with_logits",
       "{}",
       {{{3, n}, 0, 1.5}, classes_last},
       cross_entropy(-1)},
      {"softmax_cross_entropy_with_logits",
       R"({"axis": 0})",
       {{{3, 2, n}, 0, 1.5}, classes_first},
       cross_entropy(0)},
      {"sparse_softmax_cross_entropy_with_logits",
       "{}",
       {indices({3}, n), classes_last},
       sparse_cross_entropy(1),
       not_empty},
      {"sparse_softmax_cross_entropy_with_logits",
       R"({"axis": 0})",
       {indices({2, n}, 3), classes_first},
       sparse_cross_entropy(0)},
      {"sigmoid_cross_entropy_with_logits",
       "{}",
       {{{3, n}, 0, 1.5}, classes_last},
       binary_cross_entropy,
       any_rank},
  };
}

constexpr double epsilon = 0.25;

Array standardized(const Array& x, const Array& mean, const Array& variance, const Array& scale,
                   const Array& offset) {
  return tabulate(x.shape, [&](const Dims& at) {
    return (x(at) - mean(at)) / std::sqrt(variance(at) + epsilon) * scale(at) + offset(at);
  });
}

Array layer_normalized(const Arrays& in) {
  return standardized(in[0], summarized(in[0], -1, mean_of), summarized(in[0], -1, variance_of),
                      in[1], in[2]);
}

Array rms_normalized(const Arrays& in) {
  const Array zero{{}, {0}};
  const auto mean_square = [](const Lane& x) { return variance_of(x) + mean_of(x) * mean_of(x); };
  return standardized(in[0], zero, summarized(in[0], -1, mean_square), in[1], zero);
}

Array batch_normalized(const Arrays& in) { return standardized(in[0], in[1], in[2], in[4], in[3]); }

Arrays normalized_by_own_moments(const Arrays& in) {
  const Array mean = reduced(in[0], 0, mean_of);
  const Array variance = reduced(in[0], 0, variance_of);
  return {standardized(in[0], mean, variance, in[2], in[1]), mean, variance};
}

Rows normalization_rows() {
  const std::string_view attributes = R"({"epsilon": 0.25})";
  const Argument x{{3, n}};
  const Argument each{{n}};
  return {
      {"layer_normalization", attributes, {x, each, each}, layer_normalized},
      {"layer_normalization", attributes, {{{n, 3}}, {{3}}, {{3}}}, layer_normalized},
      {"rms_normalization", attributes, {x, each}, rms_normalized},
      {"batch_normalization", attributes, {x, each, positive({n}), each, each}, batch_normalized},
      {"batch_normalization_training",
       attributes,
       {x, each, each},
       normalized_by_own_moments,
       {.constant_results = 2}},
  };
}

/// [batch, heads, targets, sources], at a scale of one half. `extras` may hold a bias and a mask.
Array weights_of(const Array& query, const Array& key, const Arrays& extras, bool is_causal) {
  const Shape shape{query.shape[0], query.shape[2], query.shape[1], key.shape[1]};
  const int64_t group = query.shape[2] / key.shape[2];
  const auto score = [&](const Dims& at) -> double {
    if ((is_causal && at[3] > at[2]) || (extras.size() > 1 && extras[1](at) == 0)) return -INFINITY;
    const double product = total(query.shape[3], [&](const Dims& depth) {
      return query({at[0], at[2], at[1], depth[0]}) * key({at[0], at[3], at[1] / group, depth[0]});
    });
    return product / 2 + (extras.empty() ? 0 : extras[0](at));
  };
  return along(tabulate(shape, score), -1, probabilities);
}

Reference attention(bool is_causal) {
  return [=](const Arrays& in) {
    const Array weights = weights_of(in[0], in[1], {in.begin() + 3, in.end()}, is_causal);
    const int64_t group = in[0].shape[2] / in[2].shape[2];
    return tabulate(in[0].shape.with(3, in[2].shape[3]), [&](const Dims& at) {
      return total(in[2].shape[1], [&](const Dims& source) {
        return weights({at[0], at[2], at[1], source[0]}) *
               in[2]({at[0], source[0], at[2] / group, at[3]});
      });
    });
  };
}

Rows attention_rows() {
  const std::string_view plain = R"({"scale": 0.5})";
  const auto biased = [](const Arrays& in) { return weights_of(in[0], in[1], {in[2]}, false); };
  return {
      {"attention_weights", plain, {{{1, 2, 2, 2}}, {{1, n, 2, 2}}, {{2, n}}}, biased},
      {"dot_product_attention",
       plain,
       {{{1, 2, 2, 2}}, {{1, n, 1, 2}}, {{1, n, 1, 3}}, {{2, n}}, flags({2, n})},
       attention(false)},
      {"dot_product_attention",
       plain,
       {{{1, 2, 1, 3}}, {{1, 3, 1, 3}}, {{1, 3, 1, n}}},
       attention(false)},
      {"dot_product_attention",
       R"({"scale": 0.5, "is_causal": true})",
       {{{2, n, 1, 2}}, {{2, 3, 1, 2}}, {{2, 3, 1, 2}}},
       attention(true)},
  };
}

}  // namespace

Rows network_rows() { return joined({softmax_rows(), normalization_rows(), attention_rows()}); }

}  // namespace reel::testing
