// Training steps as a user writes them: public layers, default settings, `train_on_batch`.
#include <reel/reel.hpp>

#include "harness.hpp"
#include "training.hpp"

namespace bench {

namespace {

using namespace reel;
using namespace reel::layers;

constexpr int64_t classes = 10;

/// Compiles `model` as a classifier, and gives random labels for `x`.
Tensor prepare(const Model& model, const Tensor& x) {
  model.compile({.optimizer = optimizers::Adam(),
                 .loss = losses::SparseCategoricalCrossentropy({.from_logits = true}),
                 .strategy = training_strategy});
  return argmax(random::normal(model(x).shape()), -1);
}

Step training_step(const Model& model, const Tensor& x) {
  return [model, x, labels = prepare(model, x)] { model.train_on_batch(x, labels); };
}

/// The widths follow the batch size, which is at `first`.
Model perceptron(const Arguments& sizes, size_t first = 0) {
  Tensor input = Input({sizes[first + 1]});
  Tensor h = input;
  for (size_t i = first + 2; i + 1 < sizes.count(); ++i)
    h = Dense(sizes[i], {.activation = activations::relu})(h);
  return {input, Dense(sizes[sizes.count() - 1])(h)};
}

/// batch, widths…
Step mlp(const Arguments& sizes) {
  return training_step(perceptron(sizes), random::normal({sizes[0], sizes[1]}));
}

/// steps, then another kind's sizes: its step once it has taken that many on its one batch. By then
/// gradients and moments have faded, and might be subnormal.
template <Step (*kind)(const Arguments&)>
Step late(const Arguments& sizes) {
  std::string rest;
  for (size_t i = 1; i < sizes.count(); ++i) rest += sizes.word(i) + ',';
  Step step = kind(Arguments(rest));
  for (int64_t left = sizes[0]; left > 0; --left) step();
  return step;
}

/// batch, widths…
Step predict(const Arguments& sizes) {
  return [model = perceptron(sizes), x = random::normal({sizes[0], sizes[1]}),
          options = PredictOptions{.batch_size = sizes[0]}] { model.predict(x, options); };
}

/// steps, batch, widths…: one shuffled epoch.
Step fit(const Arguments& sizes) {
  const Model model = perceptron(sizes, 1);
  const Tensor x = random::normal({sizes[0] * sizes[1], sizes[2]});
  return [model, x, labels = prepare(model, x),
          options = FitOptions{.batch_size = sizes[1], .verbose = 0}] {
    model.fit(x, labels, options);
  };
}

/// The same: that epoch's bare steps, on batches that were cut beforehand.
Step bare_steps(const Arguments& sizes) {
  const Model model = perceptron(sizes, 1);
  const Tensor x = random::normal({sizes[0] * sizes[1], sizes[2]});
  return [model, inputs = split(x, sizes[0]), labels = split(prepare(model, x), sizes[0])] {
    for (size_t i = 0; i < inputs.size(); ++i) model.train_on_batch(inputs[i], labels[i]);
  };
}

/// batch, side, channels, filters…
template <class Convolution>
Step cnn(const Arguments& sizes) {
  const Tensor input = Input({sizes[1], sizes[1], sizes[2]});
  Tensor h = input;
  for (const int64_t filters : sizes.sizes(3))
    h = MaxPooling2D()(Convolution(filters, 3, {.activation = activations::relu})(h));
  return training_step({input, Dense(classes)(Flatten()(h))},
                       random::normal(input.shape().with(0, sizes[0])));
}

/// batch, side, width, blocks
Step resnet(const Arguments& sizes) {
  const auto unit = [&](const Tensor& x) {
    return BatchNormalization()(Conv2D(sizes[2], 3, {.padding = "same", .use_bias = false})(x));
  };
  const Tensor input = Input({sizes[1], sizes[1], 3});
  Tensor h = ReLU()(unit(input));
  for (int64_t i = 0; i < sizes[3]; ++i) h = ReLU()(Add()({h, unit(ReLU()(unit(h)))}));
  return training_step({input, Dense(classes)(GlobalAveragePooling2D()(h))},
                       random::normal(input.shape().with(0, sizes[0])));
}

/// batch, steps, features, units
template <class Recurrent>
Step recurrent(const Arguments& sizes) {
  return training_step(
      Sequential({Input({sizes[1], sizes[2]}), Recurrent(sizes[3]), Dense(classes)}),
      random::normal({sizes[0], sizes[1], sizes[2]}));
}

/// Adds a learned vector for each position.
struct Positions : LayerBase {
  Variable table;
  void build(const Shape& input) override { table = add_weight("table", input.without(0)); }
  Tensor call(const Tensor& x, CallContext& /*context*/) const override { return x + table; }
};

/// batch, steps, width, heads, layers, vocabulary
Step gpt(const Arguments& sizes) {
  const int64_t width = sizes[2];
  const int64_t heads = sizes[3];
  const int64_t vocabulary = sizes[5];
  const Tensor tokens = Input({sizes[1]}, {.dtype = DType::int32});
  Tensor h = Layer(Positions())(Embedding(vocabulary, width)(tokens));
  for (int64_t i = 0; i < sizes[4]; ++i) {
    const Tensor normal = LayerNormalization()(h);
    h = h + MultiHeadAttention(heads, width / heads)({normal, normal}, {.use_causal_mask = true});
    h = h +
        Dense(width)(Dense(4 * width, {.activation = activations::gelu})(LayerNormalization()(h)));
  }
  return training_step({tokens, Dense(vocabulary)(LayerNormalization()(h))},
                       random::randint({sizes[0], sizes[1]}, 0, vocabulary));
}

/// batch, steps, vocabulary, width
Step embedding(const Arguments& sizes) {
  return training_step(
      Sequential({Embedding(sizes[2], sizes[3]), GlobalAveragePooling1D(), Dense(classes)}),
      random::randint({sizes[0], sizes[1]}, 0, sizes[2]));
}

}  // namespace

Kinds training_kinds() {
  return {{"mlp", mlp},
          {"cnn", cnn<Conv2D>},
          {"separable", cnn<SeparableConv2D>},
          {"resnet", resnet},
          {"lstm", recurrent<LSTM>},
          {"gru", recurrent<GRU>},
          {"gpt", gpt},
          {"embedding", embedding},
          {"predict", predict},
          {"fit", fit},
          {"bare_steps", bare_steps},
          {"late_mlp", late<mlp>},
          {"late_lstm", late<recurrent<LSTM>>}};
}

}  // namespace bench
