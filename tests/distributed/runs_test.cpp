// What the ranks decide, print, write and resume.
#include <chrono>
#include <thread>

#include "ranks.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

Model noisy(const Replicas& replicas) {
  random::seed(1);
  Model model = Sequential({Input({4}), layers::Dense(8), layers::BatchNormalization(),
                            layers::Dropout(0.5, {.seed = 7}), layers::Dense(3)});
  model.compile(on(replicas));
  return model;
}

Tensor dropout_of(const Model& model) {
  return model.get_layer("dropout")(ones({1, 64}), {.training = true});
}

}  // namespace

TEST_CASE("all ranks stop early where one process does") {
  const Points points(17);
  check_matches_one_process([&](const Replicas& replicas) {
    const Model model = classifier(on(replicas));
    const History history = model.fit(
        points.x, points.y,
        {.epochs = 20,
         .verbose = 0,
         .validation_data = {points.x, mod(points.y + 1, 3)},
         .callbacks = {callbacks::EarlyStopping({.patience = 2, .restore_best_weights = true})}});
    CHECK(history.epoch().size() < 20);
    return outcome_of(model, history);
  });
}

TEST_CASE("a callback on one rank sees the logs of all, and can stop them all") {
  const Points points(17);
  check_matches_one_process([&](const Replicas& replicas) {
    const Model model = classifier(on(replicas));
    double loss = 0;
    FitOptions options{.batch_size = 4, .epochs = 3, .verbose = 0};
    if (replicas.rank() == replicas.size() - 1) {
      options.callbacks.push_back(
          callbacks::LambdaCallback({.on_train_batch_end = [&](int64_t batch, const Logs& logs) {
            loss = logs.at("loss");
            if (batch == 2) model.stop_training();
          }}));
    }
    const History history = model.fit(points.x, points.y, options);
    CHECK(history.at("loss") == std::vector{replicas.sum(loss)});
    return outcome_of(model, history);
  });
}

TEST_CASE("moving statistics are the same on all ranks, and dropout is not") {
  const Points points(17);
  const Model model = noisy(mpi::world());
  model.fit(points.x, points.y, {.batch_size = 8, .verbose = 0});
  check_same_on_all_ranks(model.get_weights());
  CHECK(any(model.non_trainable_weights()[0] != 0).item<bool>());
  check_differs_between_ranks(dropout_of(model));
}

TEST_CASE("only rank 0 prints and writes") {
  const Replicas world = mpi::world();
  const TemporaryFolder own;
  const Points points(8);
  const Model model = classifier(on(world));
  const std::string printed = output_of([&] {
    model.summary();
    model.fit(points.x, points.y,
              {.callbacks = {callbacks::CSVLogger(own / "csv/log"),
                             callbacks::ModelCheckpoint(own / "models/best", {.verbose = 1}),
                             callbacks::TensorBoard({.log_dir = own / "board"}),
                             callbacks::BackupAndRestore(own / "backup")}});
    model.evaluate(points.x, points.y);
    model.predict(points.x, {.verbose = 1});
    model.save(own / "model");
    model.save_weights(own / "weights");
  });
  CHECK(printed.empty() != world.is_chief());
  CHECK(std::distance(std::filesystem::directory_iterator(own.path()), {}) ==
        (world.is_chief() ? 6 : 0));
}

TEST_CASE("all ranks load what rank 0 has just saved, and then drop out differently again") {
  const Replicas world = mpi::world();
  const SharedFolder folder;
  const Points points(8);
  const Model model = noisy(world);
  model.train_on_batch(points.x, points.y);
  const Tensors saved = model.get_weights();
  if (world.is_chief()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  model.save(folder / "model");
  model.load_checkpoint(folder / "model");
  CHECK_ALL_SAME(model.get_weights(), saved);
  model.train_on_batch(points.x, points.y);
  check_differs_between_ranks(dropout_of(model));
}

TEST_CASE("all ranks resume from rank 0's backup, bit for bit") {
  const Replicas world = mpi::world();
  const Dataset samples = Points(25).samples().shuffle(25);
  // The shards differ in their numbers of batches.
  for (const Dataset& batches :
       {samples.batch(6), samples.shard(world.size(), world.rank()).batch(2)}) {
    int64_t steps = 0;
    const auto train = [&](const std::string& folder, int64_t fatal_batch) {
      const Model model = noisy(world);
      const callbacks::LambdaCallback crash({.on_train_batch_begin = [&](int64_t batch) {
        if (batch == fatal_batch) throw ValueError("power cut");
        ++steps;
      }});
      const callbacks::BackupAndRestore backup(folder, {.save_freq = 2});
      return outcome_of(
          model, model.fit(batches, {.epochs = 2, .verbose = 0, .callbacks = {crash, backup}}));
    };
    const SharedFolder folder;
    const Tensors expected = train(folder / "whole", -1);
    const int64_t all_steps = steps;
    CHECK_ERROR("power cut", train(folder / "cut", 3));
    steps = 0;
    CHECK_ALL_SAME(train(folder / "cut", -1), expected);
    CHECK(steps == all_steps - 2);
  }
}

TEST_CASE("a backup that only some ranks can see is refused by all") {
  const TemporaryFolder own;
  const Points points(8);
  const auto train = [&] {
    classifier(on(mpi::world()))
        .fit(
            points.x, points.y,
            {.verbose = 0,
             .callbacks = {callbacks::BackupAndRestore(own.path(), {.delete_checkpoint = false})}});
  };
  train();
  CHECK_ERROR("only 1 of the", train());
}

TEST_CASE("validation data with an empty shard is refused by all") {
  const Replicas world = mpi::world();
  const Points points(1);
  const Dataset shard = points.samples().shard(world.size(), world.rank()).batch(1);
  CHECK_ERROR(
      "each needs a batch",
      classifier(on(world)).fit(points.x, points.y, {.verbose = 0, .validation_data = shard}));
}
