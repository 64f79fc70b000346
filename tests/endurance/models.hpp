#pragma once

#include "training/fixtures.hpp"

namespace reel::testing {

/// Series of 12 steps of 8 numbers, in three classes.
struct Series {
  explicit Series(int64_t count, int64_t steps = 12)
      : x(sample({count, steps, 8}, 1)), y(argmax(sample({count, 3}, 2), -1)) {}
  Tensor x;
  Tensor y;
};

/// A compiled classifier of Series of any length, with most kinds of kernel and of state in it. Its
/// weights, and this thread's generator, depend only on `seed`.
inline Model series_classifier(uint64_t seed, const CompileOptions& options = classifying()) {
  random::seed(seed);
  const Tensor input = Input({unknown, 8});
  Tensor h = layers::Conv1D(32, 3, {.padding = "same", .activation = activations::relu})(input);
  h = layers::Dropout(0.1)(layers::BatchNormalization()(h));
  h = layers::LayerNormalization()(h + layers::MultiHeadAttention(2, 8)({h, h}));
  Model model(input, layers::Dense(3)(layers::GRU(16)(h)));
  model.compile(options);
  return model;
}

}  // namespace reel::testing
