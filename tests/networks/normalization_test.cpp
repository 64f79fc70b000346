#include "compare.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

Tensor standardized(const Tensor& x, const Axes& axes) {
  const Tensor deviation = x - mean(x, axes, true);
  return deviation / sqrt(mean(deviation * deviation, axes, true) + 1e-3);
}

}  // namespace

TEST_CASE("normalizations match their definitions") {
  for (const Shape& shape : {Shape{2, 3, 5}, Shape{31, 40, 35}, Shape{3, 7, 2100}}) {
    CAPTURE(shape);
    const Tensors inputs{sample(shape, 1) + 2, sample(shape[2], 2), sample(shape[2], 3)};
    check_against(
        [](const Tensors& in) { return layer_normalization(in[0], in[1], in[2], -1, 1e-3); },
        [](const Tensors& in) { return standardized(in[0], -1) * in[1] + in[2]; }, inputs);
    check_against([](const Tensors& in) { return rms_normalization(in[0], in[1], -1, 1e-3); },
                  [](const Tensors& in) {
                    return in[0] / sqrt(mean(square(in[0]), -1, true) + 1e-3) * in[1];
                  },
                  inputs);
    check_against(
        [](const Tensors& in) {
          return batch_normalization_training(in[0], -1, in[2], in[1]).output;
        },
        [](const Tensors& in) { return standardized(in[0], {0, 1}) * in[1] + in[2]; }, inputs);
    check_against([](const Tensors& in) { return batch_normalization(in[0], in[1], exp(in[2])); },
                  [](const Tensors& in) { return (in[0] - in[1]) / sqrt(exp(in[2]) + 1e-3); },
                  inputs);
    const Tensor fixed = full(shape[2], 0.5);
    check_against(
        [&](const Tensors& in) {
          return batch_normalization(in[0], fixed, fixed, -1, in[2], in[1], 0.5);
        },
        [&](const Tensors& in) { return (in[0] - fixed) * in[1] + in[2]; }, inputs);
  }
}

TEST_CASE("normalization runs over any axes") {
  check_against(
      [](const Tensors& in) { return layer_normalization(in[0], in[1], {}, {0, 2}, 1e-3); },
      [](const Tensors& in) { return standardized(in[0], {0, 2}) * expand_dims(in[1], 1); },
      {sample({3, 4, 5}, 1), sample({3, 5}, 2)});
  check_against([](const Tensors& in) { return batch_normalization_training(in[0], 1).output; },
                [](const Tensors& in) { return standardized(in[0], {0, 2}); },
                {sample({3, 4, 5}, 1)});
}

TEST_CASE("a large mean does not swamp a batch's variance") {
  const Tensor x = expand_dims(10'000.0 + arange(100'000) % 2, 1);
  const NormalizedBatch batch = batch_normalization_training(x);
  CHECK_CLOSE(batch.mean, tensor<float>({10'000.5}), 1e-7);
  CHECK_CLOSE(batch.variance, tensor<float>({0.25}));
}

TEST_CASE("a scale of the wrong shape is named") {
  CHECK_ERROR("layer_normalization: gamma is [3]", layer_normalization(zeros({3, 4}), ones({3})));
}
