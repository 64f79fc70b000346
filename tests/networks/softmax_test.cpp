#include <cmath>

#include "compare.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

Tensor plain_log_softmax(const Tensor& x, int axis) { return x - log(sum(exp(x), axis, true)); }

Tensor gradient_for_logits(const Function& loss, const Tensor& logits) {
  GradientTape tape;
  tape.watch(logits);
  return tape.gradient(loss({logits}), logits);
}

}  // namespace

TEST_CASE("softmax and the cross-entropies match their definitions") {
  for (const Shape& shape : {Shape{7}, Shape{700, 10}, Shape{3, 37, 5}, Shape{19, 2100},
                             Shape{35, 3}, Shape{64, 17}, Shape{65, 16}}) {
    for (const int axis : {0, -1}) {
      CAPTURE(shape);
      const Tensor logits = sample(shape, 1) * 3;
      check_against([&](const Tensors& in) { return softmax(in[0], axis); },
                    [&](const Tensors& in) { return exp(plain_log_softmax(in[0], axis)); },
                    {logits});
      check_against([&](const Tensors& in) { return log_softmax(in[0], axis); },
                    [&](const Tensors& in) { return plain_log_softmax(in[0], axis); }, {logits});
      check_against(
          [&](const Tensors& in) { return softmax_cross_entropy_with_logits(in[0], in[1], axis); },
          [&](const Tensors& in) { return -sum(in[0] * plain_log_softmax(in[1], axis), axis); },
          {abs(sample(shape, 2)), logits});
      const Tensor scores = sample(shape, 3);
      check_against(
          [&](const Tensors& in) {
            return sparse_softmax_cross_entropy_with_logits(argmax(scores, axis), in[0], axis);
          },
          [&](const Tensors& in) {
            return -sum((scores == max(scores, axis, true)) * plain_log_softmax(in[0], axis), axis);
          },
          {logits});
    }
  }
}

TEST_CASE("the sigmoid cross-entropy matches its definition") {
  check_against([](const Tensors& in) { return sigmoid_cross_entropy_with_logits(in[0], in[1]); },
                [](const Tensors& in) { return softplus(in[1]) - in[0] * in[1]; },
                {sigmoid(sample({50, 101}, 1)), sample({50, 101}, 2) * 5});
}

TEST_CASE("masked and huge logits are harmless") {
  const Tensor labels = tensor<float>({0, 1, 0});
  const Function loss = [&](const Tensors& in) {
    return softmax_cross_entropy_with_logits(labels, in[0]);
  };
  const Tensor logits = tensor<float>({-INFINITY, 1e8, 1e8});
  CHECK_CLOSE(loss({logits}), tensor(std::log(2.0)));
  CHECK_SAME(gradient_for_logits(loss, logits), tensor<float>({0, -0.5, 0.5}));
  CHECK_SAME(softmax_cross_entropy_with_logits(zeros({2}), full({2}, -INFINITY)), tensor(0.0));
}

TEST_CASE("NaN in any logit reaches the loss") {
  for (int64_t place = 0; place < 40; ++place) {
    const Tensor logits = where(arange(40) == place, NAN, zeros({40}));
    CHECK(isnan(sparse_softmax_cross_entropy_with_logits(tensor(3), logits)).item<bool>());
    CHECK(all(isnan(softmax(logits))).item<bool>());
  }
}

TEST_CASE("half types compute in float32 and labels take the logits' dtype") {
  const Tensor loss =
      softmax_cross_entropy_with_logits(tensor<double>({0, 1}), full({2}, 60000, DType::float16));
  CHECK_SAME(loss, tensor(std::log(2.0), DType::float16));
}

TEST_CASE("a bad label is named") {
  const auto with_label = [](Scalar label) {
    sparse_softmax_cross_entropy_with_logits(tensor(label), zeros({10}));
  };
  CHECK_ERROR("label 10 is out of range for 10 classes", with_label(10));
  CHECK_ERROR("label -1 is out of range", with_label(-1));
  CHECK_ERROR("label 0.5 is not a whole number", with_label(0.5));
  CHECK_ERROR("need one for each row: [4]",
              sparse_softmax_cross_entropy_with_logits(zeros({3}), zeros({4, 2})));
}
