#include "../../training/src/thread_choice.hpp"

#include <reel/internal/serial_scope.hpp>

#include "support/testing.hpp"

using namespace reel;

namespace {

/// How many of 512 steps run on one thread, if each way takes these microseconds.
int serial_steps(detail::ThreadChoice& choice, int shared, int serial) {
  int count = 0;
  for (int step = 0; step < 512; ++step) {
    count += choice.is_serial() ? 1 : 0;
    choice.finish(std::chrono::microseconds(choice.is_serial() ? serial : shared));
  }
  return count;
}

}  // namespace

TEST_CASE("short steps follow whichever of one thread and all is faster at the time") {
  detail::ThreadChoice choice;
  CHECK(serial_steps(choice, 170, 80) == 504);
  CHECK(serial_steps(choice, 70, 80) == 8);
  CHECK(serial_steps(choice, 5000, 1) == 0);
}

TEST_CASE("one thread is seldom tried while all are far ahead, but at once when they fall back") {
  detail::ThreadChoice choice;
  CHECK(serial_steps(choice, 50, 80) == 8);
  CHECK(serial_steps(choice, 50, 80) == 0);
  CHECK(serial_steps(choice, 90, 80) == 504);
  // The batches have shrunk, so one thread's last time misleads, though not for long.
  int rounds = 0;
  while (rounds < 100 && serial_steps(choice, 12, 10) == 0) ++rounds;
  CHECK(rounds < 16);
}

TEST_CASE("a serial scope holds for its own length") {
  const testing::ThreadCount threads(3);
  {
    const SerialScope outer(true);
    const SerialScope inner(false);
    CHECK(num_threads() == 1);
  }
  CHECK(num_threads() == 3);
}
