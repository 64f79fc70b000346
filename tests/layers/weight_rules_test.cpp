// Initializers, regularizers, constraints and activations.
#include <cmath>

#include "samples.hpp"

using namespace reel;

TEST_CASE("initializers give the variance that they promise") {
  random::seed(1);
  const Shape kernel = {5, 40, 100};  // 200 inputs and 500 outputs
  const std::pair<Initializer, double> rows[] = {
      {"glorot_uniform", 2.0 / 700},
      {"glorot_normal", 2.0 / 700},
      {"he_uniform", 2.0 / 200},
      {"he_normal", 2.0 / 200},
      {"lecun_uniform", 1.0 / 200},
      {"lecun_normal", 1.0 / 200},
      {"random_normal", 0.0025},
      {"random_uniform", 0.01 / 12},
      {"truncated_normal", 0.0025 * 0.7737},
      {initializers::VarianceScaling({3, "fan_out", "untruncated_normal"}), 3.0 / 500},
      {initializers::HeNormal({.input_axes = 0, .output_axes = Dims{1, 2}}), 2.0 / 5}};
  for (const auto& row : rows) {
    CAPTURE(row.first.config().dump());
    CHECK_CLOSE(mean(square(row.first(kernel))), tensor(row.second), 0.04);
    CHECK(Initializer::from_config(row.first.config()).config() == row.first.config());
  }
}

TEST_CASE("an attention projection counts its inputs and outputs by its equation") {
  random::seed(1);
  const Layer layer =
      layers::EinsumDense("ab,cbd->acd", {20, 10}, {.kernel_initializer = "he_normal"});
  layer.build({1, 100});
  CHECK_CLOSE(mean(square(layer.get_weights()[0])), tensor(2.0 / 100), 0.04);
}

TEST_CASE("constant and orthogonal initializers") {
  CHECK_SAME(initializers::Constant(2.5)({2}, DType::float64), tensor<double>({2.5, 2.5}));
  CHECK_SAME(initializers::Identity(2)({2, 3}), eye(2, 3) * 2);
  const Initializer orthogonal = initializers::Orthogonal({.gain = 2, .seed = 1});
  const Tensor wide = orthogonal({7, 28});
  CHECK_CLOSE(matmul(wide, transpose(wide)), eye(7) * 4);
  const Tensor tall = reshape(orthogonal({3, 11, 33}), {33, 33});
  CHECK_CLOSE(matmul(transpose(tall), tall), eye(33) * 4);
  CHECK_SAME(orthogonal({7, 28}), wide);
  CHECK_ERROR("needs at least 2 axes", orthogonal({3}));
  CHECK_ERROR("gave shape [1] when asked for [2]",
              Initializer([](const Shape&, DType) { return ones({1}); })({2}));
  CHECK_ERROR("there is no initializer \"he\"", Initializer("he"));
}

TEST_CASE("regularizers") {
  const Tensor w = tensor<float>({3, 0, 4, 1, 0, -1}, {3, 2});
  CHECK_CLOSE(Regularizer("l1")(w), tensor(0.09));
  CHECK_CLOSE(regularizers::L2(2)(w), tensor(54.0));
  CHECK_CLOSE(regularizers::L1L2({.l1 = 1, .l2 = 2})(w), tensor(63.0));
  CHECK_CLOSE(regularizers::OrthogonalRegularizer({0.5})(w), tensor(0.5 * 5 / std::sqrt(17.0) / 3));
  CHECK_CLOSE(regularizers::OrthogonalRegularizer({0.5, "columns"})(w),
              tensor(0.5 * 4 / std::sqrt(50.0)));
  CHECK_ERROR("L2: l2 is -1", regularizers::L2(-1));
}

TEST_CASE("constraints") {
  const Tensor w = tensor<float>({3, 0, 4, -1}, {2, 2});  // columns of norm 5 and 1
  CHECK_CLOSE(Constraint("max_norm")(w), tensor<float>({1.2, 0, 1.6, -1}, {2, 2}));
  CHECK_CLOSE(constraints::UnitNorm()(w), tensor<float>({0.6, 0, 0.8, -1}, {2, 2}));
  CHECK_CLOSE(constraints::MinMaxNorm({2, 4, 0.5})(w), tensor<float>({2.7, 0, 3.6, -1.5}, {2, 2}));
  CHECK_CLOSE(constraints::MaxNorm({1, 1})(w)(0), tensor<float>({1, 0}));
}

TEST_CASE("the activations that are not ops") {
  const Tensor x = tensor<float>({-2, -0.25, 0.75, 1.5});
  CHECK_CLOSE(activations::hard_shrink(x), tensor<float>({-2, 0, 0.75, 1.5}));
  CHECK_CLOSE(activations::soft_shrink(x), tensor<float>({-1.5, 0, 0.25, 1}));
  CHECK_CLOSE(activations::hard_tanh(x), tensor<float>({-1, -0.25, 0.75, 1}));
  CHECK_CLOSE(activations::sparse_plus(x), tensor<float>({0, 0.140625, 0.765625, 1.5}));
  CHECK_CLOSE(activations::sparse_sigmoid(x), tensor<float>({0, 0.375, 0.875, 1}));
  CHECK_CLOSE(activations::sparsemax(x), tensor<float>({0, 0, 0.125, 0.875}));
  CHECK_CLOSE(activations::squareplus(x)(3), tensor(2.0));
  CHECK_CLOSE(activations::glu(x)(0), tensor(-2 / (1 + std::exp(-0.75))));
  CHECK_CLOSE(activations::mish(x)(0), tensor(-2 * std::tanh(std::log1p(std::exp(-2)))));
  CHECK_CLOSE(activations::gelu(x)(0), tensor(-std::erfc(std::sqrt(2.0))));
  CHECK(Activation("relu").is(activations::relu));
  CHECK_ERROR("there is no activation \"rellu\"", Activation("rellu"));
}
