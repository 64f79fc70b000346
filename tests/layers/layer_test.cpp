// The handle and the base class: building, weights, names, freezing and state.
#include <reel/autograd.hpp>
#include <reel/layers.hpp>
#include <thread>

#include "samples.hpp"

using namespace reel;
using testing::paths_of;
using testing::Residual;
using testing::sample;

TEST_CASE("a layer builds on first use, with Keras's shapes") {
  const Layer layer = layers::Dense(3, {.activation = activations::relu});
  CHECK(!layer.built());
  CHECK(layer.weights().empty());
  const Tensor x = sample({5, 4}, 1);
  const Tensor y = layer(x);
  const Tensors weights = layer.get_weights();
  REQUIRE(weights.size() == 2);
  CHECK(weights[0].shape() == Shape{4, 3});
  CHECK_SAME(weights[1], zeros({3}));
  CHECK_CLOSE(y, relu(matmul(x, weights[0])));
  CHECK(layer.count_params() == 15);
  CHECK(layer.weights()[0].name() == "dense/kernel");
}

TEST_CASE("a user's layer owns weights and sub-layers, and trains") {
  const Layer block = Residual(4);
  const Tensor x = sample({2, 4}, 1);
  GradientTape tape;
  const Tensor loss = sum(block(x));
  CHECK(paths_of(block.named_weights()) == "gain inner/kernel inner/bias");
  CHECK(block.name() == "residual");
  const Tensors gradients = tape.gradient(loss, block.trainable_weights());
  CHECK_CLOSE(gradients[0], sum(block.get_layer("inner")(x), 0));
  CHECK(block.as<Residual>()->gain.id() == block.weights()[0].id());
}

TEST_CASE("inputs are cast to the layer's dtype") {
  CHECK(layers::Dense(2)(ones({1, 3}, DType::float64)).dtype() == DType::float32);
  CHECK(layers::Dense(2)(ones({1, 3}, DType::uint8)).dtype() == DType::float32);
  const Layer precise = Sequential({layers::Dense(2, {.dtype = DType::float64})});
  const Tensor x = sample({1, 3}, 1, DType::float64);
  const Tensor y = precise(x);
  CHECK_CLOSE(y, matmul(x, precise.get_weights()[0]), 1e-14);
}

TEST_CASE("set_weights checks everything before it changes anything") {
  const Layer layer = layers::Dense(2, {.kernel_initializer = "ones"});
  CHECK_ERROR("not built yet", layer.set_weights({zeros({3, 2}), zeros({2})}));
  layer.build({unknown, 3});
  CHECK_ERROR("got 1 values for 2 weights", layer.set_weights({zeros({3, 2})}));
  CHECK_ERROR("got shape [3] for bias", layer.set_weights({zeros({3, 2}), zeros({3})}));
  CHECK_SAME(layer.get_weights()[0], ones({3, 2}));
  const Tensors before = layer.get_weights();
  layer.set_weights({full({3, 2}, 2), ones({2})});
  CHECK_SAME(layer(ones({1, 3})), full({1, 2}, 7));
  CHECK_SAME(before[0], ones({3, 2}));
}

TEST_CASE("errors name the layer") {
  const Layer model = Sequential({layers::Dense(3), layers::Dense(2, {.name = "head"})});
  model(ones({1, 4}));
  CHECK_ERROR("sequential: dense: the input has shape [1, 5], but the layer was built for size 4",
              model(ones({1, 5})));
  CHECK_ERROR("dense: the size of axis -1 must be known", layers::Dense(2)(Input({unknown})));
  CHECK_ERROR("dense: takes one input, but got 2", layers::Dense(2)({ones({1}), ones({1})}));
  CHECK_ERROR("Dense: units is 0, but must be positive", layers::Dense(0));
  CHECK_ERROR("Dropout: rate is 1, but must lie in [0, 1)", layers::Dropout(1));
  CHECK_ERROR("there is no layer \"tail\"; the layers are [dense, head]", model.get_layer("tail"));
  CHECK_ERROR("the layer is undefined", Layer()(ones({1})));
}

TEST_CASE("a first call that fails leaves nothing built") {
  const Layer first = layers::Dense(3);
  const Layer model = Sequential({first, Residual(4)});
  CHECK_ERROR("sequential: residual:", model(ones({1, 5})));
  CHECK(!first.built());
  CHECK(model.weights().empty());
  CHECK(first(ones({1, 7})).shape() == Shape{1, 3});
}

TEST_CASE("freezing reaches every weight within, and thawing restores it") {
  const Layer model = Sequential({Input({4}), Residual(4), layers::Dense(2)});
  const uint64_t revision = Layer::revision();
  model.get_layer("residual").set_trainable(false);
  CHECK(Layer::revision() != revision);
  CHECK(model.trainable_weights().size() == 2);
  CHECK(model.non_trainable_weights().size() == 3);
  model.set_trainable(true);
  CHECK(model.trainable_weights().size() == 5);
  CHECK(Sequential({Input({4}), Residual(4)}, {.trainable = false}).trainable_weights().empty());
}

TEST_CASE("weight penalties count each trainable weight once") {
  const Layer shared =
      layers::Dense(2, {.kernel_initializer = "ones", .kernel_regularizer = regularizers::L2(0.5)});
  const Layer model = Sequential({Input({2}), shared, Sequential({shared})});
  const Tensors losses = model.regularization_losses();
  REQUIRE(losses.size() == 1);
  CHECK(losses[0].item<float>() == 2);
  shared.set_trainable(false);
  CHECK(model.regularization_losses().empty());
}

TEST_CASE("a constraint reaches the variable") {
  const Layer layer = layers::Dense(2, {.kernel_constraint = "non_neg"});
  layer.build({1, 2});
  CHECK_SAME(layer.weights()[0].constraint()(tensor<float>({-1, 2})), tensor<float>({0, 2}));
  CHECK(!layer.weights()[1].constraint());
}

TEST_CASE("several threads may call one layer, even before it is built") {
  const Layer model = Sequential({layers::Dense(8), layers::Dropout(0.5), Residual(8)});
  const Tensor x = sample({4, 6}, 1);
  Tensors results(4);
  std::vector<std::thread> threads;
  for (Tensor& result : results) {
    threads.emplace_back([&, slot = &result] {
      for (int i = 0; i < 50; ++i) *slot = model(x);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Tensor& result : results) CHECK_SAME(result, model(x));
}

TEST_CASE("a sub-layer that was never added is an error, rather than left untrained") {
  struct Forgetful : LayerBase {
    Layer hidden = layers::Dense(2);
    Tensor call(const Tensor& x, CallContext& /*context*/) const override { return hidden(x); }
  };
  CHECK_ERROR("pass it to add_layer", Sequential({Forgetful()})(ones({1, 2})));
  CHECK_ERROR("pass it to add_layer", Sequential({Input({2}), Forgetful()}));

  // One that is built already is used on purpose.
  const Layer teacher = Sequential({Input({2}), layers::Dense(3)});
  const Layer lesson = layers::Lambda([&](const Tensor& x) { return teacher(x); });
  CHECK_SAME(lesson(ones({1, 2})), teacher(ones({1, 2})));
}

TEST_CASE("half-precision layers keep their dtype") {
  const DType half = DType::bfloat16;
  const Layer model =
      Sequential({layers::Dense(4, {.dtype = half}), layers::BatchNormalization({.dtype = half}),
                  layers::GRU(2, {.dtype = half})});
  CHECK(model(sample({2, 3, 4}, 1), {.training = true}).dtype() == half);
  for (const Variable& weight : model.weights()) CHECK(weight.dtype() == half);
}
