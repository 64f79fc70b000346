// A fit that is interrupted, by an exception or by SIGKILL, ends as one that was not.
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "fixtures.hpp"

using namespace reel;
using namespace reel::testing;
namespace fs = std::filesystem;

namespace {

enum class Kind { tensors, stream, own_step };

/// Trains with all that has state, and leaves its results in `folder`.
void train(const fs::path& folder, Kind kind, const std::function<void()>& before_batch = {},
           uint64_t seed = 1) {
  const Points points(30);
  const Points noise(12, 2);
  CompileOptions compile = classifying();
  if (kind == Kind::own_step) {
    compile.train_step = [](const Step& step, const Batch& batch) {
      GradientTape tape;
      const Tensor jittered = batch.x[0] + 0.1 * random::normal(batch.x[0].shape());
      step.apply_gradients(tape, step.compute_loss(batch, step.forward(jittered)));
    };
  }
  const Model model = noisy_classifier(compile, seed);
  FitOptions options{
      .epochs = 12,
      .verbose = 0,
      // Wrong labels make the validation loss rise, so that the callbacks act.
      .validation_data = {noise.x, 2 - noise.y},
      .callbacks = {callbacks::BackupAndRestore(folder / "backup", {.save_freq = 2}),
                    callbacks::LambdaCallback({.on_train_batch_begin =
                                                   [&](int64_t /*batch*/) {
                                                     if (before_batch) before_batch();
                                                   }}),
                    callbacks::LearningRateScheduler(
                        [](int64_t /*epoch*/, double rate) { return 0.9 * rate; }),
                    callbacks::ReduceLROnPlateau({.factor = 0.5, .patience = 2}),
                    callbacks::EarlyStopping({.patience = 4, .restore_best_weights = true}),
                    callbacks::ModelCheckpoint(folder / "best", {.save_best_only = true}),
                    callbacks::CSVLogger(folder / "log.csv")}};
  History history;
  if (kind == Kind::stream) {
    options.steps_per_epoch = 5;
    const auto jitter = [](const Batch& one) {
      return Batch{one.x[0] + 0.1 * random::normal({4}), one.y};
    };
    history = model.fit(points.samples().map(jitter).shuffle(10).batch(8).prefetch(), options);
  } else {
    options.batch_size = 8;
    history = model.fit(points.x, points.y, options);
  }
  model.save(folder / "final");
  std::ofstream(folder / "history") << history.config().dump();
}

void check_same_results(const TemporaryFolder& actual, const TemporaryFolder& expected) {
  for (const char* name : {"final", "best", "history", "log.csv"}) {
    CHECK_MESSAGE((read_text(actual / name) == read_text(expected / name)), name);
  }
  CHECK(fs::is_empty(actual / "backup"));
}

/// A function that throws on its call number `fatal`, from 0.
std::function<void()> crash_at(int fatal) {
  return [fatal]() mutable {
    if (fatal-- == 0) throw std::runtime_error("crash");
  };
}

/// Trains in a child process until it ends, which returns true, or until `is_time` says to kill it.
bool train_until(const fs::path& folder, const std::function<bool()>& is_time) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    try {
      train(folder, Kind::tensors);
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (is_time()) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  REQUIRE((WIFEXITED(status) ? WEXITSTATUS(status) == 0 : WTERMSIG(status) == SIGKILL));
  return WIFEXITED(status);
}

}  // namespace

TEST_CASE("a fit resumes after an exception at any batch") {
  for (const Kind kind : {Kind::tensors, Kind::stream, Kind::own_step}) {
    const TemporaryFolder expected;
    int batches = 0;
    train(expected.path(), kind, [&] { ++batches; });
    REQUIRE(batches >= 20);
    REQUIRE(batches < 48);  // it stopped early

    // Each attempt gets a little further. After the first, not even the seed is the same.
    const TemporaryFolder actual;
    int attempts = 0;
    for (bool done = false; !done; ++attempts) {
      try {
        train(actual.path(), kind, crash_at(attempts % 4), attempts + 1);
        done = true;
      } catch (const std::runtime_error&) {
        REQUIRE(attempts < 100);
      }
    }
    CHECK(attempts > 10);
    check_same_results(actual, expected);
  }
}

TEST_CASE("a fit resumes after SIGKILL at any moment") {
  using Clock = std::chrono::steady_clock;
  const TemporaryFolder expected;
  const auto start = Clock::now();
  train(expected.path(), Kind::tensors);
  const auto whole = Clock::now() - start;

  const TemporaryFolder actual;
  int kills = 0;
  const auto deadline = [&] {
    return [end = Clock::now() + whole * kills / 200] { return Clock::now() >= end; };
  };
  while (!train_until(actual.path(), deadline())) ++kills;
  CHECK(kills > 0);
  check_same_results(actual, expected);
}

TEST_CASE("a fit resumes after SIGKILL in the middle of a save") {
  const TemporaryFolder expected;
  train(expected.path(), Kind::tensors);

  const TemporaryFolder actual;
  const fs::path partial = actual / "backup/backup.safetensors.partial";
  int caught_saving = 0;
  for (int attempt = 0; caught_saving < 3 && attempt < 200; ++attempt) {
    // The file that the last kill left is not a save in progress.
    const auto saving = [&, stale = fs::exists(partial)]() mutable {
      const bool exists = fs::exists(partial);
      stale &= exists;
      return exists && !stale;
    };
    if (!train_until(actual.path(), saving) && fs::exists(partial)) ++caught_saving;
  }
  CHECK(caught_saving == 3);
  CHECK(train_until(actual.path(), [] { return false; }));
  check_same_results(actual, expected);
}

TEST_CASE("the backup of another fit is refused") {
  const TemporaryFolder folder;
  const Points points(30);
  const auto fit = [&](const Model& model, int64_t batch_size, int64_t epochs) {
    return model.fit(
        points.x, points.y,
        {.batch_size = batch_size,
         .epochs = epochs,
         .verbose = 0,
         .callbacks = {callbacks::BackupAndRestore(folder.path(), {.delete_checkpoint = false})}});
  };
  fit(classifier(), 8, 2);
  const Model other = noisy_classifier();
  const Tensors before = other.get_weights();
  CHECK_ERROR("a fit with 4 batches in a pass, but this one has 3", fit(classifier(), 10, 2));
  CHECK_ERROR("which the model needs", fit(other, 8, 2));
  CHECK_ALL_SAME(other.get_weights(), before);

  const Model longer = classifier();
  CHECK(fit(longer, 8, 3).epoch().size() == 3);
  CHECK(longer.optimizer().iterations() == 12);
}
