// One network with two heads, trained in a hand-written loop. Each small, noisy picture holds a
// filled rectangle, a frame or a cross: one head says which, and the other where it is.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <reel/reel.hpp>

using namespace reel;

namespace {

constexpr int side = 12;
constexpr int figure_count = 3;

struct Pictures {
  /// [count, side · side].
  Tensor pixels;
  /// [count].
  Tensor figures;
  /// [count, 4]: the left, top, right and bottom, as fractions of the side.
  Tensor boxes;
};

Pictures draw_pictures(int count) {
  const auto whole = [&](int low, int high) { return random::randint({count, 1, 1}, low, high); };
  const Tensor figure = whole(0, figure_count);
  const Tensor left = whole(0, 4);
  const Tensor top = whole(0, 4);
  const Tensor right = whole(side - 4, side);
  const Tensor bottom = whole(side - 4, side);

  const Tensor x = arange(side);
  const Tensor y = expand_dims(x, 1);
  const Tensor inside = (x >= left) & (x <= right) & (y >= top) & (y <= bottom);
  const Tensor frame = (x == left) | (x == right) | (y == top) | (y == bottom);
  const Tensor cross = (x == floor_divide(left + right, 2)) | (y == floor_divide(top + bottom, 2));
  const Tensor ink = inside & ((figure == 0) | ((figure == 1) & frame) | ((figure == 2) & cross));
  return {.pixels = reshape(ink + random::normal(ink.shape(), {.stddev = 0.3}), {count, -1}),
          .figures = reshape(figure, count),
          .boxes = reshape(concatenate({left, top, right, bottom}, 1), {count, 4}) / side};
}

class Network {
 public:
  explicit Network(int width)
      : trunk_(kernel(side * side, width)),
        trunk_bias_(zeros({width})),
        figure_head_(kernel(width, figure_count)),
        box_head_(kernel(width, 4)),
        box_bias_(full({4}, 0.5)) {}

  PerOutput operator()(const Tensor& pixels) const {
    const Tensor features = dense(pixels, trunk_, trunk_bias_, "relu");
    return {{"figure", dense(features, figure_head_)},
            {"box", dense(features, box_head_, box_bias_)}};
  }
  Tensor penalty() const { return 1e-4 * l2_loss(trunk_); }
  Variables weights() const { return {trunk_, trunk_bias_, figure_head_, box_head_, box_bias_}; }

 private:
  static Tensor kernel(int inputs, int units) {
    return random::normal({inputs, units}, {.stddev = 1.0 / inputs});
  }

  Variable trunk_;
  Variable trunk_bias_;
  Variable figure_head_;
  Variable box_head_;
  Variable box_bias_;
};

void print(const Metrics& all) {
  for (const Metric& metric : all)
    fmt::print("  {} {:.4f}", metric.name(), metric.result().item<double>());
}

}  // namespace

int main(int argc, char** argv) try {
  int epochs = 5;
  int steps = 200;
  int batch_size = 64;
  double box_weight = 10;
  uint64_t seed = 1;
  CLI::App app("Trains a network with two heads, under one compiled loss, in a hand-written loop.");
  app.option_defaults()->always_capture_default();
  app.add_option("--epochs", epochs, "How many times to report")->check(CLI::Range(1, 1'000'000));
  app.add_option("--steps", steps, "Steps between reports")->check(CLI::Range(1, 1'000'000));
  app.add_option("--batch-size", batch_size, "New pictures in each step")
      ->check(CLI::Range(1, 65'536));
  app.add_option("--box-weight", box_weight, "The weight of the box's loss")
      ->check(CLI::Range(0.0, 1e6));
  app.add_option("--seed", seed, "Decides the pictures and the first weights");
  CLI11_PARSE(app, argc, argv);

  random::seed(seed);
  const Network network(64);
  const Variables weights = network.weights();
  const optimizers::Adam adam({.learning_rate = 0.003});
  const CompiledLoss loss({
      {.name = "figure", .loss = losses::SparseCategoricalCrossentropy({.from_logits = true})},
      {.name = "box", .loss = losses::Huber({.delta = 0.1}), .weight = box_weight},
  });
  const CompiledMetrics scores({
      {.name = "figure", .metrics = {"accuracy"}},
      {.name = "box", .metrics = {"mae", metrics::R2Score()}},
  });
  const Pictures unseen = draw_pictures(2000);

  for (int epoch = 1; epoch <= epochs; ++epoch) {
    loss.reset_state();
    for (int step = 0; step < steps; ++step) {
      const Pictures batch = draw_pictures(batch_size);
      GradientTape tape;
      const Tensor total = loss({batch.figures, batch.boxes}, network(batch.pixels),
                                {.regularization = {network.penalty()}});
      adam.apply(tape.gradient(total, weights), weights);
    }
    scores.reset_state();
    scores.update_state({unseen.figures, unseen.boxes}, network(unseen.pixels));

    fmt::print("epoch {}", epoch);
    print(loss.metrics());
    fmt::print("\n  unseen:");
    print(scores.metrics());
    fmt::print("\n");
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
