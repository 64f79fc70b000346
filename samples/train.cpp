// A first model: three dense layers learn to tell ten kinds of clothes apart.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <reel/reel.hpp>
#include <reel/training/replicas.hpp>
#ifdef WITH_MPI
#include <reel/mpi.hpp>
#endif

#include "fashion_mnist.hpp"

using namespace reel;

namespace {

/// The first of logs/run-1, logs/run-2… that is free, so that TensorBoard shows runs side by side.
std::filesystem::path new_run_folder(const std::filesystem::path& logs) {
  for (int run = 1;; ++run) {
    std::filesystem::path folder = logs / fmt::format("run-{}", run);
    if (create_directories(folder)) return folder;
  }
}

/// `text` as one word for a shell.
std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

}  // namespace

int main(int argc, char** argv) try {
  std::string data = fashion_mnist::default_folder;
  std::string logdir = "logs";
  std::string save;
  bool no_logs = false;
  int epochs = 10;
  int batch_size = 128;
  double learning_rate = 2e-3;
  uint64_t seed = 1;

  CLI::App app("Trains a 784-256-128-10 classifier on Fashion-MNIST.");
  app.option_defaults()->always_capture_default();
  app.add_option("--data", data, "Folder with the four IDX files, gzipped or not");
  app.add_option("--epochs", epochs, "Passes over the data")->check(CLI::PositiveNumber);
  app.add_option("--batch-size", batch_size, "Pictures in each step")->check(CLI::PositiveNumber);
  app.add_option("--learning-rate", learning_rate, "At the start; it decays to zero");
  app.add_option("--seed", seed, "The same seed gives the same weights");
  app.add_option("--logdir", logdir, "Folder for TensorBoard's logs");
  app.add_flag("--no-logs", no_logs, "Write no logs");
  app.add_option("--save", save, "File to save the trained model in");
  app.footer("./run train --ranks N trains on N processes, over MPI.");
  CLI11_PARSE(app, argc, argv);

#ifdef WITH_MPI
  const Replicas world = mpi::world();
#else
  const Replicas world;  // this process alone
#endif

  const fashion_mnist::Split train = fashion_mnist::load(data, "train");
  const fashion_mnist::Split test = fashion_mnist::load(data, "t10k");

  // The pictures stay bytes in memory, and become floats one batch at a time.
  random::seed(seed);
  const Model model = Sequential({
      Input({28, 28}, {.dtype = DType::uint8}),
      layers::Rescaling(1.0 / 255),
      layers::Flatten(),
      layers::Dense(256, {.activation = activations::relu}),
      layers::Dense(128, {.activation = activations::relu}),
      layers::Dense(fashion_mnist::classes),
  });

  const int64_t steps = epochs * ((train.labels.size() + batch_size - 1) / batch_size);
  const optimizers::schedules::CosineDecay decay(
      {.initial_learning_rate = learning_rate, .decay_steps = steps});
  model.compile({
      .optimizer = optimizers::Adam({.learning_rate = decay}),
      .loss = losses::SparseCategoricalCrossentropy({.from_logits = true}),
      .metrics = {metrics::SparseCategoricalAccuracy({.name = "accuracy"})},
      .strategy = world,
  });
  model.summary();

  std::vector<Callback> watchers;
  if (!no_logs && world.is_chief()) {
    watchers.push_back(
        callbacks::TensorBoard({.log_dir = new_run_folder(logdir), .histogram_freq = 1}));
    fmt::print("To watch the run: tensorboard --logdir {}\n",
               shell_word(std::filesystem::absolute(logdir)));
  }

  // The test set is shown after each epoch, but nothing is chosen by it.
  const History history = model.fit(train.images, train.labels,
                                    {
                                        .batch_size = batch_size,
                                        .epochs = epochs,
                                        .validation_data = {test.images, test.labels},
                                        .callbacks = watchers,
                                    });
  if (!save.empty()) model.save(save);
  if (world.is_chief()) fmt::print("test accuracy {:.4f}\n", history.at("val_accuracy").back());
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
