// An LSTM reads two days of an hourly series and forecasts the next six hours. It must beat the
// forecast that is hardest to beat for free: repeating the last value.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <numbers>
#include <reel/reel.hpp>

using namespace reel;

namespace {

constexpr int64_t past = 48;
constexpr int64_t ahead = 6;

/// A daily rhythm whose strength varies through the week, a slow drift, and noise.
Tensor make_series(int64_t hours) {
  const Tensor days = arange(hours, DType::float32) * (2 * std::numbers::pi / 24);
  return sin(days) * (1 + 0.4 * sin(days / 7)) + 0.5 * sin(days / 29) +
         random::normal({hours}, {.stddev = 0.1});
}

/// Every window of `series`, as [past, 1] values and the [ahead] that follow. They are views of it.
Dataset windows_of(const Tensor& series) {
  return Dataset::from_function(series.size() - past - ahead + 1, [series](int64_t start) {
    const int64_t now = start + past;
    return Batch{series(Slice{start, now}, newaxis), series(Slice{now, now + ahead})};
  });
}

double error_of_repeating(const Dataset& batches) {
  const metrics::Mean error;
  for (const Batch& batch : batches) error.update_state(abs(batch.y[0] - batch.x[0](Slice{}, -1)));
  return error.result().item<double>();
}

}  // namespace

int main(int argc, char** argv) try {
  int64_t hours = 6000;
  int epochs = 20;
  uint64_t seed = 1;

  CLI::App app("Trains an LSTM to forecast a generated series.");
  app.option_defaults()->always_capture_default();
  app.add_option("--hours", hours, "Length of the series")->check(CLI::Range(600, 10'000'000));
  app.add_option("--epochs", epochs, "The most passes over the data")->check(CLI::PositiveNumber);
  app.add_option("--seed", seed, "The same seed gives the same series and weights");
  CLI11_PARSE(app, argc, argv);

  // Split by time, so that no value of the future is ever trained on.
  random::seed(seed);
  const Tensor series = make_series(hours);
  const int64_t tenth = hours / 10;
  const Dataset train = windows_of(series(Slice{0, 7 * tenth})).shuffle(hours).batch(32);
  const Dataset validation = windows_of(series(Slice{7 * tenth, 8 * tenth})).batch(256);
  const Dataset test = windows_of(series(Slice{8 * tenth})).batch(256);

  const Model model = Sequential({Input({past, 1}), layers::LSTM(32), layers::Dense(ahead)});
  model.compile({
      .optimizer = optimizers::Adam({.learning_rate = 0.01}),
      .loss = losses::MeanSquaredError(),
      .metrics = {metrics::MeanAbsoluteError({.name = "mae"})},
  });
  model.fit(
      train,
      {
          .epochs = epochs,
          .validation_data = validation,
          .callbacks = {callbacks::ReduceLROnPlateau({.factor = 0.3, .patience = 2}),
                        callbacks::EarlyStopping({.patience = 5, .restore_best_weights = true})},
      });

  const double lstm = model.evaluate(test, {.verbose = 0}).at("mae");
  const double repeating = error_of_repeating(test);
  fmt::print("mean absolute error {:.4f}, against {:.4f} for repeating the last value\n", lstm,
             repeating);
  return lstm < repeating ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
