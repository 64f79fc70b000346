#include <cmath>

#include "archive.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

/// Two inputs and two outputs, with a mask, a shared layer, a nested model and ops.
Model branching() {
  const Tensor words = Input({5}, {.dtype = DType::int32, .name = "words"});
  const Tensor numbers = Input({5, 3}, {.name = "numbers"});
  const Tensor embedded = layers::Embedding(7, 3, {.mask_zero = true})(words);
  const Layer shared = layers::Dense(3);
  const Sequential block{layers::Dense(3), layers::BatchNormalization()};
  const Tensor joined =
      layers::Concatenate()({block(shared(embedded)), layers::Dense(3)(shared(numbers))});
  const Tensor attended =
      layers::MultiHeadAttention(1, 2)({joined, joined}, {.use_causal_mask = true});
  return {{words, numbers},
          {layers::Bidirectional(layers::GRU(1), {.name = "a"})(joined),
           clip(attended(Slice{}, -1, Slice{0, 2}) * 2, -1, INFINITY)}};
}

const Tensors& inputs() {
  static const Tensors x{reshape(arange(20) % 7, {4, 5}), sample({4, 5, 3}, 1)};
  return x;
}

void check_same_weights(const Layer& a, const Layer& b) {
  REQUIRE(a.weights().size() == b.weights().size());
  for (size_t i = 0; i < a.weights().size(); ++i) CHECK_SAME(a.weights()[i], b.weights()[i]);
}

struct Scale : LayerBase {
  void build(const Shape& input) override { gain = add_weight("gain", {input[-1]}); }
  Tensor call(const Tensor& x, CallContext& /*context*/) const override { return x * gain; }
  Variable gain;
};

}  // namespace

TEST_CASE("a saved model takes the same next step") {
  const Model model = branching();
  model.compile({.optimizer = optimizers::Adam(
                     {.learning_rate = optimizers::schedules::CosineDecay({0.1, 9})}),
                 .loss = {"mse", losses::Huber({.delta = 0.5})},
                 .loss_weights = {1, 3},
                 .metrics = {"mae"}});
  const Tensors y{sample({4, 2}, 2), sample({4, 2}, 3)};
  model.train_on_batch(inputs(), y);

  const Model loaded = Archive(model).load();
  CHECK(loaded.optimizer().iterations() == 1);
  CHECK(to_string(loaded.train_on_batch(inputs(), y)) ==
        to_string(model.train_on_batch(inputs(), y)));
  check_same_weights(loaded, model);
}

TEST_CASE("frozen layers stay frozen, and thawed ones within them thawed") {
  const Sequential base{layers::Dense(2), layers::Dense(4)};
  const Model model = Sequential{Input({3}), base, layers::Dense(1)};
  base.set_trainable(false);
  CHECK(Archive(model).load().trainable_weights().size() == 2);
  Archive thawed(model);
  thawed.edit(R"("name": "dense_1", "trainable": false)",
              R"("name": "dense_1", "trainable": true)");
  CHECK(thawed.load().trainable_weights().size() == 4);
}

TEST_CASE("compile settings are read in their string forms, and Tversky's are swapped") {
  const Model model = one_dense();
  model.compile({.loss = losses::Tversky({.alpha = 0.25, .beta = 0.75})});
  Archive archive(model);
  CHECK(archive.config.contains(R"("alpha": 0.75, "beta": 0.25)"));
  CHECK(archive.load().compile_options().loss.all->config() ==
        model.compile_options().loss.all->config());
  CHECK_FALSE(keras::load(archive.path, {.compile = false}).compiled());

  archive.config.erase(archive.config.find("\"compile_config\""));
  archive.config +=
      R"("compile_config": {"optimizer": "rmsprop", "loss": "mse", "metrics": ["accuracy"]}})";
  const Model loaded = archive.load();
  const Tensor x = sample({4, 3}, 1);
  const Logs logs = loaded.test_on_batch(x, loaded.predict(x) + 2);
  CHECK(logs.at("loss") == doctest::Approx(4));
  CHECK(logs.at("accuracy") == 1);
}

TEST_CASE("a class of your own is found by its name") {
  const Model model = Sequential{Input({3}), Scale()};
  const Archive archive(model);
  CHECK_ERROR("no class of layer \"Scale\"", archive.load());
  Layer::register_class("Scale", [](const Config& /*options*/) { return Scale(); });
  check_same_weights(archive.load(), model);
}

TEST_CASE("weights load from either kind of file, or not at all") {
  const Model source = branching();
  const Archive archive(source);
  keras::save_weights(source, archive.folder / "w.weights.h5");
  for (const char* name : {"w.weights.h5", "model.keras"}) {
    const Model model = branching();
    keras::load_weights(model, archive.folder / name);
    check_same_weights(model, source);
  }

  const Archive two(Sequential{Input({3}), layers::Dense(2), layers::Dense(5)});
  const Model other = Sequential{Input({3}), layers::Dense(2), layers::Dense(4)};
  const Tensor before = other.weights()[0];
  CHECK_ERROR("layers/dense_1/vars/0 has shape [2, 5]", keras::load_weights(other, two.path));
  CHECK_SAME(other.weights()[0], before);
  CHECK_ERROR("no weight for \"layers/dense_1/vars/0\"",
              keras::load_weights(one_dense(), two.path));
  CHECK_ERROR("there is no layers/dense_1/vars/0",
              keras::load_weights(other, Archive(one_dense()).path));
}

TEST_CASE("what Keras lacks is refused, and the old file stays") {
  const Archive archive(one_dense());
  const auto save = [&](const Model& model) { keras::save(model, archive.path); };
  const Tensor x = Input({3});
  CHECK_ERROR("until it is built", save(layers::Dense(1)));
  CHECK_ERROR("keras.ops has no l2_loss", save({x, x * l2_loss(x)}));
  CHECK_ERROR("odd: a lambda",
              save({x, layers::Lambda([](const Tensor& t) { return t; }, {.name = "odd"})(x)}));
  CHECK_ERROR("activation: a lambda",
              save({x, layers::Dense(1, {.activation = [](const Tensor& t) { return t; }})(x)}));
  CHECK_ERROR("training mode", save({x, layers::Dropout(0.5)(x, {.training = true})}));
  const Tensor words = layers::Embedding(5, 2, {.mask_zero = true})(x);
  CHECK_ERROR("pass `mask`", save({x, layers::GRU(3)(words, {.initial_state = x})}));
  const Layer shared = layers::Dense(3);
  CHECK_ERROR("part of two models", save({x, Sequential{shared}(shared(x))}));
  const Model model = one_dense();
  model.compile({.loss = losses::LogPoisson()});
  CHECK_ERROR("Keras has no LogPoisson", save(model));
  CHECK(keras::load(archive.path).count_params() == 8);
}
