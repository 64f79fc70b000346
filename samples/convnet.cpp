// Two convolutions, which see a picture's shapes wherever they lie, beat the dense model of
// train.cpp by three points on Fashion-MNIST.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <reel/reel.hpp>

#include "fashion_mnist.hpp"

using namespace reel;

int main(int argc, char** argv) try {
  std::string data = fashion_mnist::default_folder;
  int epochs = 10;
  uint64_t seed = 1;

  CLI::App app("Trains a network with two convolutions on Fashion-MNIST.");
  app.option_defaults()->always_capture_default();
  app.add_option("--data", data, "Folder with the four IDX files, gzipped or not");
  app.add_option("--epochs", epochs, "Passes over the data")->check(CLI::PositiveNumber);
  app.add_option("--seed", seed, "The same seed gives the same weights");
  CLI11_PARSE(app, argc, argv);

  const fashion_mnist::Split train = fashion_mnist::load(data, "train");
  const fashion_mnist::Split test = fashion_mnist::load(data, "t10k");

  random::seed(seed);
  const Model model = Sequential({
      Input({28, 28}, {.dtype = DType::uint8}),
      layers::Rescaling(1.0 / 255),
      layers::Reshape({28, 28, 1}),  // channels come last
      layers::Conv2D(32, 3, {.padding = "same", .activation = activations::relu}),
      layers::MaxPooling2D(),
      layers::Conv2D(64, 3, {.padding = "same", .activation = activations::relu}),
      layers::MaxPooling2D(),
      layers::Flatten(),
      layers::Dropout(0.25),
      layers::Dense(128, {.activation = activations::relu}),
      layers::Dropout(0.25),
      layers::Dense(fashion_mnist::classes),
  });

  const Dataset batches = Dataset::from_tensor_slices(train.images, train.labels)
                              .shuffle(train.labels.size())
                              .batch(128);
  const optimizers::schedules::CosineDecay decay(
      {.initial_learning_rate = 3e-3, .decay_steps = epochs * batches.size().value()});
  model.compile({
      .optimizer = optimizers::Adam({.learning_rate = decay}),
      .loss = losses::SparseCategoricalCrossentropy({.from_logits = true}),
      .metrics = {metrics::SparseCategoricalAccuracy({.name = "accuracy"})},
  });
  model.summary();
  model.fit(batches, {.epochs = epochs});

  const Logs results = model.evaluate(test.images, test.labels, {.batch_size = 128});
  fmt::print("test accuracy {:.4f}\n", results.at("accuracy"));
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
