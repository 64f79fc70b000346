#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "support/testing.hpp"

using namespace reel;
using testing::ThreadCount;

namespace {

bool covers_each_index_once(int64_t count, int64_t grain) {
  std::vector<std::atomic<int>> visits(count);
  parallel_for(count, grain, [&](int64_t begin, int64_t end) {
    const bool is_on_grid = begin % grain == 0 && end == std::min(begin + grain, count);
    for (int64_t i = begin; i < end && is_on_grid; ++i) ++visits[i];
  });
  return std::ranges::all_of(visits, [](const auto& seen) { return seen == 1; });
}

}  // namespace

TEST_CASE("parallel_for makes the same ranges on any number of threads") {
  for (const int count : {1, 2, 5}) {
    const ThreadCount threads(count);
    for (int round = 0; round < 300; ++round) REQUIRE(covers_each_index_once(round, 1 + round % 7));
  }
}

TEST_CASE("a sleeping worker wakes to share the work") {
  const ThreadCount threads(2);
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> arrived = 0;
    std::thread::id ids[2];
    // Each range waits for the other, so this ends only if two threads take part.
    parallel_for(2, 1, [&](int64_t index, int64_t) {
      ids[index] = std::this_thread::get_id();
      for (++arrived; arrived < 2;) std::this_thread::yield();
    });
    CHECK(ids[0] != ids[1]);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST_CASE("parallel_for nests, and serves several callers at once") {
  const ThreadCount threads(3);
  std::atomic<int> failures = 0;
  std::vector<std::thread> callers(4);
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      parallel_for(50, 1,
                   [&](int64_t, int64_t) { failures += covers_each_index_once(20, 3) ? 0 : 1; });
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(failures == 0);
}

TEST_CASE("an exception in a range reaches the caller, and the pool goes on working") {
  const ThreadCount threads(3);
  const auto failing = [](int64_t begin, int64_t) {
    if (begin == 41) throw ValueError("range 41");
  };
  CHECK_ERROR("range 41", parallel_for(64, 1, failing));
  CHECK(covers_each_index_once(100, 1));
}

TEST_CASE("a forked child has a pool of its own" * doctest::test_suite("fork")) {
  const ThreadCount threads(2);
  REQUIRE(covers_each_index_once(100, 1));
  const pid_t child = fork();
  if (child == 0) _exit(sum(ones({1 << 20})).item<float>() == 1 << 20 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("an impossible number of threads is refused") {
  CHECK_ERROR("from 1 to 1024", set_num_threads(0));
}
