// A physics-informed network: with no data at all, u(t) learns to obey the damped oscillator
//
//     u'' + 2 d u' + w² u = 0,   u(0) = 1,   u'(0) = 0.
//
// The loss holds second derivatives of the network, and training differentiates it once more.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <reel/reel.hpp>

using namespace reel;

namespace {

constexpr double damping = 1;
constexpr double frequency = 8;

Tensor exact_solution(const Tensor& t) {
  const double w = std::sqrt(frequency * frequency - damping * damping);
  return exp(-damping * t) * (cos(w * t) + damping / w * sin(w * t));
}

}  // namespace

int main(int argc, char** argv) try {
  int steps = 3000;
  double tolerance = 0.01;
  uint64_t seed = 1;

  CLI::App app(
      "Solves a differential equation with a network, and checks it against the exact solution.");
  app.option_defaults()->always_capture_default();
  app.add_option("--steps", steps, "Updates of the weights")->check(CLI::PositiveNumber);
  app.add_option("--tolerance", tolerance, "The largest error that counts as success");
  app.add_option("--seed", seed, "The same seed gives the same weights");
  CLI11_PARSE(app, argc, argv);

  random::seed(seed);
  const Layer network = Sequential({
      Input({1}),
      layers::Dense(32, {.activation = activations::tanh}),
      layers::Dense(32, {.activation = activations::tanh}),
      layers::Dense(1),
  });

  // In this form u meets both initial conditions, whatever the weights. Each row of u depends only
  // on its own t, so the gradient of their sum is the derivative at every point.
  const TensorFunction u = [&](const Tensor& t) {
    return 1 + square(tanh(4 * t)) * network(6 * t - 3);
  };
  const TensorFunction du = grad(u);
  const TensorFunction ddu = grad(du);

  const optimizers::schedules::CosineDecay decay(
      {.initial_learning_rate = 0.01, .decay_steps = steps});
  const optimizers::Adam adam({.learning_rate = decay});
  const Variables weights = network.trainable_weights();
  const Tensor t = reshape(linspace(0, 1, 64), {-1, 1});

  for (int step = 1; step <= steps; ++step) {
    GradientTape tape;
    const Tensor residual = (ddu(t) + 2 * damping * du(t)) / (frequency * frequency) + u(t);
    const Tensor loss = mean(square(residual));
    adam.apply(tape.gradient(loss, weights), weights);
    if (step % 500 == 0) fmt::print("step {} - loss: {:.2e}\n", step, loss.item<double>());
  }

  // On many more points than it was trained on.
  const Tensor times = reshape(linspace(0, 1, 1001), {-1, 1});
  const Tensor found = u(times);
  const Tensor exact = exact_solution(times);
  fmt::print("{:>4} {:>9} {:>9}\n", "t", "network", "exact");
  for (int i = 0; i <= 1000; i += 100) {
    fmt::print("{:4.1f} {:9.4f} {:9.4f}\n", times(i).item<double>(), found(i).item<double>(),
               exact(i).item<double>());
  }
  const auto error = max(abs(found - exact)).item<double>();
  fmt::print("largest error {:.5f}\n", error);
  return error <= tolerance ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
