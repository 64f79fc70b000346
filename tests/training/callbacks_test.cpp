#include <algorithm>
#include <cmath>
#include <fstream>

#include "fixtures.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

using Values = std::vector<double>;

/// Logs these values as "score", one for each epoch.
Callback scores(const Values& values) {
  return callbacks::LambdaCallback(
      {.on_epoch_end = [values](int64_t epoch, Logs& logs) { logs.set("score", values[epoch]); },
       .added_logs = {"score"}});
}

/// Fits y = x, in one step for each epoch.
History fit_line(const Model& model, int64_t epochs, std::vector<Callback> callbacks,
                 FitOptions options = {}) {
  options.epochs = epochs;
  options.verbose = 0;
  options.callbacks = std::move(callbacks);
  return model.fit(ones({2, 1}), ones({2}), options);
}

const FitOptions validated{.validation_split = 0.5};

struct Diary : CallbackHooks {
  void note(const char* event, int64_t number) { text += event + std::to_string(number) + " "; }
  void on_train_begin() override { note("begin", run().epochs); }
  void on_epoch_begin(int64_t epoch) override { note("epoch", epoch); }
  void on_train_batch_begin(int64_t batch) override { note("batch", batch); }
  void on_train_batch_end(int64_t /*batch*/, const Logs& logs) override {
    note("logs", std::ssize(logs));
  }
  void on_test_begin() override { note("test", run().samples); }
  void on_test_batch_begin(int64_t batch) override { note("testing", batch); }
  void on_test_end(const Logs& logs) override { note("results", std::ssize(logs)); }
  void on_test_batch_end(int64_t batch, const Logs& /*logs*/) override { note("tested", batch); }
  void on_epoch_end(int64_t /*epoch*/, Logs& logs) override { note("end", std::ssize(logs)); }
  void on_train_end(const Logs& logs) override { note("done", std::ssize(logs)); }

  std::string text;
};

}  // namespace

TEST_CASE("a class of your own gets each hook in order") {
  const Callback diary = Diary();
  fit_line(line(), 1, {diary}, {.batch_size = 1, .validation_data = {ones({1, 1}), ones({1})}});
  CHECK(diary.as<Diary>().text ==
        "begin1 epoch0 batch0 logs1 batch1 logs1 test2 testing0 tested0 results1 end2 done2 ");
  CHECK_ERROR("in use already", fit_line(line(), 1, {diary, diary}));
}

TEST_CASE("a lambda can stop the run after any batch") {
  const Model model = line();
  const callbacks::LambdaCallback stop(
      {.on_train_batch_end = [&](int64_t /*batch*/, const Logs& /*logs*/) {
        model.stop_training();
      }});
  CHECK(fit_line(model, 5, {stop}, {.batch_size = 1}).epoch().size() == 1);
  CHECK(model.optimizer().iterations() == 1);
  CHECK(fit_line(model, 2, {}).epoch().size() == 2);

  const callbacks::LambdaCallback recompile({.on_train_begin = [&] { model.compile({}); }});
  CHECK_ERROR("is being fitted", fit_line(model, 1, {recompile}));
}

TEST_CASE("a callback that evaluates the model does not disturb the epoch's metrics") {
  const Model model = line();
  const callbacks::LambdaCallback peek(
      {.on_train_batch_end = [&](int64_t /*batch*/, const Logs& /*logs*/) {
        CHECK(model.evaluate(zeros({1, 1}), full({1}, 9), {.verbose = 0}).at("loss") == 81);
        CHECK(model.test_on_batch(zeros({1, 1}), full({1}, 7)).at("loss") == 49);
      }});
  CHECK(fit_line(model, 1, {peek}, {.batch_size = 1}) ==
        fit_line(line(), 1, {}, {.batch_size = 1}));
}

TEST_CASE("EarlyStopping waits, stops and goes back to the best weights") {
  const Model model = line();
  const callbacks::EarlyStopping stopping(
      {.monitor = "score", .patience = 2, .mode = "min", .restore_best_weights = true});
  CHECK(fit_line(model, 9, {scores({5, 6, 4, NAN, 4, 1}), stopping}).epoch().size() == 5);
  CHECK(stopping.stopped_epoch() == 4);
  CHECK(stopping.best_epoch() == 2);
  CHECK(weight_of(model) == doctest::Approx(1 - std::pow(0.8, 3)));
}

TEST_CASE("EarlyStopping follows its options") {
  const auto epochs_run = [](const Values& values, callbacks::EarlyStoppingOptions options) {
    options.monitor = "score";
    return fit_line(line(), std::ssize(values), {scores(values), callbacks::EarlyStopping(options)})
        .epoch()
        .size();
  };
  CHECK(epochs_run({1, 2, 3, 2, 9}, {.mode = "max"}) == 4);
  CHECK(epochs_run({1, 2, 2.4, 9}, {.min_delta = 0.5, .mode = "max"}) == 3);
  CHECK(epochs_run({3, 2, 1, 0, 9}, {.mode = "max", .start_from_epoch = 2}) == 4);
  CHECK(epochs_run({1, 2, 1, 9}, {.patience = 3, .mode = "max", .baseline = 5}) == 3);
  CHECK(epochs_run({NAN, 1, 2, 3}, {.mode = "max"}) == 4);
  CHECK_ERROR("should rise or fall", epochs_run({1}, {}));
}

TEST_CASE("a monitor knows that accuracy should rise, and waits out epochs without validation") {
  const Points points(60);
  const callbacks::EarlyStopping stopping({.monitor = "val_accuracy", .patience = 9});
  const Values accuracy = classifier()
                              .fit(points.x, points.y,
                                   {.epochs = 8,
                                    .verbose = 0,
                                    .validation_split = 0.5,
                                    .callbacks = {stopping},
                                    .validation_freq = 2})
                              .at("val_accuracy");
  const auto best = std::ranges::max_element(accuracy) - accuracy.begin();
  CHECK(best > 0);
  CHECK(stopping.best_epoch() == 2 * best + 1);
}

TEST_CASE("ReduceLROnPlateau halves the rate, cools down and stops at the floor") {
  const callbacks::ReduceLROnPlateau plateau({.monitor = "score",
                                              .factor = 0.5,
                                              .patience = 1,
                                              .mode = "min",
                                              .cooldown = 2,
                                              .min_lr = 0.1});
  CHECK(fit_line(line(0.5), 8, {scores(Values(8, 1)), plateau}).at("learning_rate") ==
        Values{0.5, 0.5, 0.25, 0.25, 0.125, 0.125, 0.1, 0.1});
  CHECK_ERROR("min_lr is -1", callbacks::ReduceLROnPlateau({.min_lr = -1}));
  CHECK_ERROR("factor is 1", callbacks::ReduceLROnPlateau({.factor = 1}));
}

TEST_CASE("LearningRateScheduler sets the rate of each epoch") {
  const callbacks::LearningRateScheduler halving(
      [](int64_t epoch, double rate) { return epoch == 0 ? rate : rate / 2; });
  const Model model = line(0.25);
  CHECK(fit_line(model, 2, {halving}).at("learning_rate") == Values{0.25, 0.125});
  CHECK(weight_of(model) == 0.625);

  model.compile(
      {.optimizer = optimizers::SGD({.learning_rate = [](int64_t /*step*/) { return 0.1; }}),
       .loss = "mse"});
  CHECK_ERROR("follows a schedule", fit_line(model, 1, {halving}));
}

TEST_CASE("TerminateOnNaN stops at the first bad loss") {
  const Model model = line();
  const auto fit = [&](bool raise_error) {
    model.set_weights({zeros({1, 1})});
    model.fit(ones({3, 1}), tensor({1.0F, INFINITY, 1.0F}),
              {.batch_size = 1,
               .epochs = 4,
               .verbose = 0,
               .callbacks = {callbacks::TerminateOnNaN({raise_error})},
               .shuffle = false});
  };
  CHECK(output_of([&] { fit(false); }) ==
        "TerminateOnNaN: the loss is inf at batch 2 of epoch 1\n");
  CHECK(model.optimizer().iterations() == 2);
  CHECK_ERROR("the loss is inf", fit(true));
}

TEST_CASE("CSVLogger writes, replaces and appends") {
  const TemporaryFolder folder;
  const std::string path = folder / "logs/run.csv";
  const FitOptions sometimes{.validation_split = 0.5, .validation_freq = 2};
  const std::string header = "epoch,loss,val_loss\n";
  const std::string rows = "0,1,NA\n1,0.25,0.0625\n";
  for (int run = 0; run < 2; ++run)
    fit_line(line(0.25), 2, {callbacks::CSVLogger(path)}, sometimes);
  CHECK(read_text(path) == header + rows);
  fit_line(line(0.25), 2, {callbacks::CSVLogger(path, {.append = true})}, sometimes);
  CHECK(read_text(path) == header + rows + rows);
  CHECK_ERROR("header is not epoch,loss",
              fit_line(line(), 1, {callbacks::CSVLogger(path, {.append = true})}));
  CHECK(read_text(path) == header + rows + rows);

  CHECK_ERROR("part of a number", callbacks::CSVLogger(path, {.separator = '.'}));
  const callbacks::LambdaCallback odd(
      {.on_epoch_end = [](int64_t /*epoch*/, Logs& logs) { logs.set("=a;\"b\"", 2); }});
  fit_line(line(), 1, {odd, callbacks::CSVLogger(path, {.separator = ';'})});
  CHECK(read_text(path) == "epoch;\"'=a;\"\"b\"\"\";loss\n0;2;1\n");
}

TEST_CASE("ModelCheckpoint names its files, and keeps only improvements if asked") {
  const TemporaryFolder folder;
  const Model model = line(0.25);
  fit_line(
      model, 3,
      {scores({2, 1, 3}), callbacks::ModelCheckpoint(folder / "all/{epoch:02d}-{val_loss:.2f}"),
       callbacks::ModelCheckpoint(
           folder / "best",
           {.monitor = "score", .save_best_only = true, .save_weights_only = true, .mode = "min"}),
       callbacks::ModelCheckpoint(folder / "never",
                                  {.save_best_only = true, .initial_value_threshold = 0.01}),
       callbacks::ModelCheckpoint(folder / "step-{epoch}-{batch}", {.save_freq = 2})},
      validated);
  CHECK(weight_of(load_model(folder / "all/01-0.25")) == 0.5);
  CHECK(load_model(folder / "all/03-0.02").optimizer().iterations() == 3);
  CHECK(weight_of(load_model(folder / "step-2-1")) == 0.75);
  CHECK(!std::filesystem::exists(folder / "step-3-1"));
  CHECK(!std::filesystem::exists(folder / "never"));
  model.load_weights(folder / "best");
  CHECK(weight_of(model) == 0.75);

  std::ofstream(folder / "file") << "in the way";
  CHECK_ERROR("cannot fill in",
              fit_line(model, 1, {callbacks::ModelCheckpoint(folder / "{val_loss}")}));
  CHECK_ERROR("must name a file", fit_line(model, 1, {callbacks::ModelCheckpoint(folder / "all")}));
  CHECK_ERROR("cannot make the folder",
              fit_line(model, 1, {callbacks::ModelCheckpoint(folder / "file/model")}));
  CHECK_ERROR(
      "between batches",
      fit_line(model, 1,
               {callbacks::ModelCheckpoint(folder / "x", {.save_best_only = true, .save_freq = 1})},
               validated));
  CHECK(weight_of(model) == 0.75);
}

TEST_CASE("TensorBoard logs both runs") {
  const TemporaryFolder folder;
  fit_line(
      line(0.25), 2,
      {callbacks::TensorBoard({.log_dir = folder.path(), .histogram_freq = 1, .update_freq = 2})},
      validated);
  const auto logged = [&](const char* run, const char* tag) {
    Values values;
    for (const auto& event : summary::read_scalars(folder / run, tag).events)
      values.push_back(event.value);
    return values;
  };
  CHECK(logged("train", "epoch_loss") == Values{1, 0.25});
  CHECK(logged("validation", "epoch_loss") == Values{0.25, 0.0625});
  CHECK(logged("train", "epoch_learning_rate") == Values{0.25, 0.25});
  CHECK(logged("train", "batch_loss") == Values{0.25});
  CHECK(logged("train", "epoch_samples_per_second").at(1) > 0);
  const std::string events =
      read_text(std::filesystem::directory_iterator(folder / "train")->path());
  for (const char* part : {"model_summary", "dense/kernel/histogram", "Placeholder"})
    CHECK(events.contains(part));
}

TEST_CASE("weights that diverge do not end a fit that logs their histograms") {
  const TemporaryFolder folder;
  CHECK(fit_line(line(1e30), 3,
                 {callbacks::TensorBoard({.log_dir = folder.path(), .histogram_freq = 1})})
            .epoch()
            .size() == 3);
  CHECK(summary::read_scalars(folder / "train", "dense/kernel/non_finite").events.at(0).value == 1);
}
