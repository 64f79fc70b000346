// The seam for data parallelism, with a thread for each rank.
#include <algorithm>
#include <barrier>
#include <stdexcept>
#include <thread>

#include "fixtures.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

struct Meeting {
  explicit Meeting(int ranks) : offers(ranks), barrier(ranks) {}

  std::vector<Tensors> offers;
  std::barrier<> barrier;
};

class ThreadStrategy : public Strategy {
 public:
  ThreadStrategy(Meeting& meeting, int rank) : meeting_(meeting), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(meeting_.offers.size()); }
  Tensors broadcast(const Tensors& tensors) override { return exchange(tensors)[0]; }

  Tensors sum(const Tensors& tensors) override {
    const std::vector<Tensors> all = exchange(tensors);
    Tensors totals = all[0];
    for (int rank = 1; rank < size(); ++rank) {
      for (size_t i = 0; i < totals.size(); ++i) totals[i] = totals[i] + all[rank][i];
    }
    return totals;
  }

  Tensors all_gather(const Tensor& vector) override {
    Tensors vectors;
    for (const Tensors& offer : exchange({vector})) vectors.push_back(offer[0]);
    return vectors;
  }

 private:
  std::vector<Tensors> exchange(const Tensors& own) {
    meeting_.offers[rank_] = own;
    meeting_.barrier.arrive_and_wait();
    std::vector<Tensors> all = meeting_.offers;
    meeting_.barrier.arrive_and_wait();
    return all;
  }

  Meeting& meeting_;
  int rank_;
};

struct Outcome {
  Tensors weights;
  History history;
};

/// Trains with options that hold the rank's strategy. Rank 0 stands in for a single process.
using Program = std::function<Outcome(const CompileOptions& options, int rank)>;

std::vector<Outcome> run_on(int ranks, const Program& program) {
  Meeting meeting(ranks);
  std::vector<Outcome> outcomes(ranks);
  std::vector<std::thread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      CompileOptions options = classifying();
      options.strategy = std::make_shared<ThreadStrategy>(meeting, rank);
      outcomes[rank] = program(options, rank);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Outcome& outcome : outcomes) {
    CHECK_ALL_SAME(outcome.weights, outcomes[0].weights);
    CHECK(outcome.history == outcomes[0].history);
  }
  return outcomes;
}

void check_close(const Outcome& actual, const Outcome& expected) {
  CHECK_ALL_CLOSE(actual.weights, expected.weights, 1e-4);
  CHECK(actual.history.names() == expected.history.names());
  for (const std::string& name : expected.history.names()) {
    CHECK_CLOSE(tensor(actual.history.at(name)), tensor(expected.history.at(name)), 1e-4);
  }
}

}  // namespace

TEST_CASE("ranks take the steps of one process, with uneven and empty shares") {
  const Points points(26);
  const Program program = [&](const CompileOptions& options, int rank) {
    random::seed(1 + rank);
    const Model model = Sequential({layers::Dense(8, {.activation = "tanh",
                                                      .kernel_regularizer = regularizers::L2(),
                                                      .activity_regularizer = regularizers::L1()}),
                                    layers::Dense(3)});
    model.compile(options);
    const History history = model.fit(points.x, points.y,
                                      {.batch_size = 8,
                                       .epochs = 3,
                                       .verbose = 0,
                                       .validation_split = 1.0 / 3,
                                       .sample_weight = linspace(0, 2, 26)});
    model.train_on_batch(points.x, points.y);
    return Outcome{model.get_weights(), history};
  };
  const Outcome alone = program(classifying(), 0);
  for (const int ranks : {2, 3}) check_close(run_on(ranks, program)[0], alone);
}

TEST_CASE("a sharded dataset is not split again, and its shards may end apart") {
  const Points points(13);
  const Program program = [&](const CompileOptions& options, int rank) {
    const Model model = classifier(options);
    const Dataset batches =
        options.strategy ? points.samples().shard(2, rank).batch(3) : points.samples().batch(6);
    const History history = model.fit(batches, {.epochs = 2, .verbose = 0});
    return Outcome{model.get_weights(), history};
  };
  check_close(run_on(2, program)[0], program(classifying(), 0));
}

TEST_CASE("only rank 0 prints and writes, and any rank can stop them all") {
  const TemporaryFolder folder;
  const Points points(16);
  const Program program = [&](const CompileOptions& options, int rank) {
    const Model model = classifier(options);
    const callbacks::LambdaCallback stop({.on_epoch_begin = [&](int64_t epoch) {
      if (rank == 1 && epoch == 1) model.stop_training();
    }});
    const std::string own = folder / std::to_string(rank);
    return Outcome{{},
                   model.fit(points.x, points.y,
                             {.epochs = 9,
                              .callbacks = {stop, callbacks::CSVLogger(own + "/log"),
                                            callbacks::ModelCheckpoint(own + "/model"),
                                            callbacks::TensorBoard({.log_dir = own})}})};
  };
  const std::string printed = output_of([&] { run_on(2, program); });
  CHECK(std::ranges::count(printed, '\n') == 2);
  CHECK(std::filesystem::exists(folder / "0/model"));
  CHECK(!std::filesystem::exists(folder / "1"));
}

TEST_CASE("ranks drop out differently, share their statistics, and all resume from one backup") {
  const Points points(30);
  Tensors generators(2);
  const auto train = [&](const TemporaryFolder& folder, int64_t fatal_batch) {
    return run_on(2, [&](const CompileOptions& options, int rank) {
      const Model model = noisy_classifier(options);
      const callbacks::LambdaCallback crash({.on_train_batch_begin = [&](int64_t batch) {
        if (batch == fatal_batch) throw std::runtime_error("crash");
      }});
      try {
        const History history = model.fit(
            points.x, points.y,
            {.batch_size = 8,
             .epochs = 2,
             .verbose = 0,
             .callbacks = {crash, callbacks::BackupAndRestore(folder.path(), {.save_freq = 2})}});
        generators[rank] = model.named_state().at(0).variable;
        return Outcome{model.get_weights(), history};
      } catch (const std::runtime_error&) {
        return Outcome();
      }
    })[0];
  };
  const Outcome expected = train(TemporaryFolder(), -1);
  CHECK(!difference(generators[0], generators[1], 0).empty());
  const TemporaryFolder folder;
  CHECK(train(folder, 3).weights.empty());
  const Outcome resumed = train(folder, -1);
  CHECK_ALL_SAME(resumed.weights, expected.weights);
  CHECK(resumed.history == expected.history);
}
