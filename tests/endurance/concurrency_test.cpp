// Training beside other threads, and in a forked child.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <latch>

#include "models.hpp"

namespace reel::testing {

namespace {

/// Trains with shuffling, prefetching and dropout, on batches large enough to be shared out.
Tensors trained(const Model& model, const Series& data) {
  const Dataset batches = Dataset::from_tensor_slices(data.x, data.y).shuffle(64).batch(96);
  const History history = model.fit(batches.prefetch(2), {.epochs = 2, .verbose = 0});
  Tensors outcome = state_of(model);
  outcome.push_back(tensor(history.at("loss")));
  outcome.push_back(model.predict(data.x));
  return outcome;
}

/// Whether `body` returns true in a forked child, which is stopped if it hangs.
bool holds_in_a_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    bool holds = false;
    error_of([&] { holds = body(); });
    _exit(holds ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace

TEST_CASE("eight threads that train at once get the bits that they get alone" *
          doctest::test_suite("threads")) {
  constexpr int users = 8;
  const ThreadCount threads(3);
  const Series shared(200);
  std::latch start(users);
  std::vector<std::future<Tensors>> together(users);
  for (int user = 0; user < users; ++user) {
    together[user] = std::async(std::launch::async, [&, user] {
      start.arrive_and_wait();
      return trained(series_classifier(user), shared);
    });
  }
  for (const auto& outcome : together) outcome.wait();
  for (int user = 0; user < users; ++user) {
    CHECK_ALL_SAME(together[user].get(), trained(series_classifier(user), shared));
  }
}

TEST_CASE("a forked child trains on as its parent does" * doctest::test_suite("fork")) {
  const ThreadCount threads(2);
  const Series data(200);
  const Model twin = series_classifier(1);
  trained(twin, data);
  const Tensors expected = trained(twin, data);

  const Model model = series_classifier(1);
  trained(model, data);
  // A sanitizer's heap may be locked by another thread at the fork, so none is left running.
  set_num_threads(1);
  set_num_threads(2);
  CHECK(holds_in_a_child([&] { return differences(trained(model, data), expected).empty(); }));
  CHECK_ALL_SAME(trained(model, data), expected);
}

TEST_CASE("a child that is forked while another thread trains can train too" *
          doctest::test_suite("unsanitized")) {
  const ThreadCount threads(2);
  const Series data(200);
  const Tensors expected = trained(series_classifier(1), data);
  std::atomic<bool> done = false;
  [[maybe_unused]] const auto busy = std::async(std::launch::async, [&] {
    while (!done) trained(series_classifier(2), data);
  });
  for (int round = 0; round < 20; ++round) {
    CHECK(holds_in_a_child(
        [&] { return differences(trained(series_classifier(1), data), expected).empty(); }));
  }
  done = true;
}

}  // namespace reel::testing
