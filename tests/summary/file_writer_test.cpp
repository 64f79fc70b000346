#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <reel/internal/reader.hpp>
#include <reel/summary.hpp>
#include <set>
#include <support/testing.hpp>
#include <thread>

using namespace reel;
using namespace reel::testing;
using summary::FileWriter;
using summary::read_scalars;

namespace {

std::string contents(const std::string& path) { return io::open(path)->read_rest(); }

/// Whether `count` scalars reach the file with no flush.
bool arrive(const FileWriter& writer, size_t count) {
  for (int attempt = 0; attempt < 3000; ++attempt) {
    if (read_scalars(writer.path(), "x").events.size() == count) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

/// Makes writes beyond `bytes` fail, as on a full disk, for one scope.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit lowered{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lowered);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

}  // namespace

TEST_CASE("a new file holds the version record, framed as TensorFlow frames it") {
  const TemporaryFolder folder;
  const FileWriter writer(folder / "a/b", {.filename_suffix = ".mine"});
  CHECK(writer.path().contains("a/b/events.out.tfevents."));
  CHECK(writer.path().ends_with(".mine"));
  const std::string bytes = contents(writer.path());
  CHECK(bytes.substr(0, 12) == std::string("\x18\0\0\0\0\0\0\0\xa3\x7f\x4b\x22", 12));
  CHECK(bytes.substr(23, 13) == "brain.Event:2");
}

TEST_CASE("scalars read back after destruction, NaN included") {
  const TemporaryFolder folder;
  {
    const FileWriter writer(folder.path());
    writer.scalar("x", 1.5, -1);
    writer.text("x", "not a scalar", 0);
    writer.histogram("x", ones({1}), 0);
    writer.add_summary(summary::merge({summary::scalar("y", 7), summary::scalar("x", NAN)}), 1);
    writer.scalar("x", tensor(INFINITY), int64_t{1} << 40);
  }
  const summary::Scalars read = read_scalars(folder.path(), "x");
  CHECK(read.damage.empty());
  REQUIRE(read.events.size() == 3);
  CHECK(read.events[0].step == -1);
  CHECK(read.events[0].value == 1.5);
  CHECK(std::abs(read.events[0].wall_time - static_cast<double>(std::time(nullptr))) < 600);
  CHECK(std::isnan(read.events[1].value));
  CHECK(read.events[2].step == int64_t{1} << 40);
  CHECK(read.events[2].value == INFINITY);
}

TEST_CASE("events are written on flush, on a full queue and on the timer") {
  const TemporaryFolder folder;
  const FileWriter writer(folder.path(), {.max_queue = 3, .flush_secs = INFINITY});
  writer.scalar("x", 1, 0);
  CHECK(read_scalars(writer.path(), "x").events.empty());
  writer.flush();
  CHECK(read_scalars(writer.path(), "x").events.size() == 1);
  for (int step = 1; step < 4; ++step) writer.scalar("x", 1, step);
  CHECK(arrive(writer, 4));

  const FileWriter timed(folder.path(), {.flush_secs = 0.02});
  timed.scalar("x", 1, 0);
  CHECK(arrive(timed, 1));
  timed.close();
  CHECK_ERROR("closed", timed.scalar("x", 1, 1));
}

TEST_CASE("threads share a writer, and writers share a folder") {
  const TemporaryFolder folder;
  const FileWriter shared(folder.path());
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      FileWriter(folder.path()).scalar("x", 0, -1 - thread);
      for (int i = 0; i < 500; ++i) shared.scalar("x", 0, thread * 500 + i);
      shared.flush();
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::set<int64_t> steps;
  for (const auto& event : read_scalars(folder.path(), "x").events) steps.insert(event.step);
  CHECK(steps.size() == 2004);
}

TEST_CASE("a write error reaches the caller, and stays") {
  const TemporaryFolder folder;
  const FileWriter writer(folder.path());
  const std::string message = error_of([&] {
    const FileSizeLimit limit(100);
    writer.text("x", std::string(1000, 'a'), 0);
    writer.flush();
  });
  CHECK(message == writer.path() + ": cannot write: File too large");
  CHECK_THROWS_AS(writer.scalar("x", 1, 1), FileError);
  CHECK_THROWS_AS(writer.close(), FileError);
}

TEST_CASE("a damaged file gives its whole records, and says so") {
  const TemporaryFolder folder;
  const FileWriter writer(folder.path());
  const size_t start = contents(writer.path()).size();
  for (int step = 1; step <= 3; ++step) writer.scalar("x", step, step);
  writer.close();
  const std::string bytes = contents(writer.path());
  const size_t record = (bytes.size() - start) / 3;
  for (size_t at = start; at < bytes.size(); ++at) {
    const auto cut = read_scalars(io::Source::memory(std::string_view(bytes).substr(0, at)), "x");
    CHECK(cut.events.size() == (at - start) / record);
    CHECK(cut.damage.empty() == ((at - start) % record == 0));

    std::string flipped = bytes;
    flipped[at] ^= 0x40;
    const auto corrupt = read_scalars(io::Source::memory(flipped), "x");
    CHECK(corrupt.events.size() == (at - start) / record);
    CHECK(corrupt.damage.contains("checksum"));
  }
}

TEST_CASE("bad options and places are refused") {
  const TemporaryFolder folder;
  CHECK_ERROR("max_queue", FileWriter(folder.path(), {.max_queue = 0}));
  CHECK_ERROR("flush_secs", FileWriter(folder.path(), {.flush_secs = NAN}));
  CHECK_ERROR("slash", FileWriter(folder.path(), {.filename_suffix = "/../x"}));
  CHECK_ERROR("no event file", read_scalars(folder.path(), "x"));
  const FileWriter writer(folder.path());
  CHECK_ERROR("cannot create the folder", FileWriter(writer.path() + "/logs"));
  const summary::Graph loop{{{.name = "a", .op = "b", .inputs = {{0, 0}}}}};
  CHECK_ERROR("no earlier node", writer.add_graph(loop));
}

TEST_CASE("a forked child is refused its parent's writer, and can let go of it") {
  const TemporaryFolder folder;
  std::optional<FileWriter> writer(std::in_place, folder.path());
  const summary::Summary loss = summary::scalar("loss", 1);
  writer->add_summary(loss, 1);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const std::string error = error_of([&] { writer->flush(); });
    writer.reset();
    _exit(error.ends_with("a forked child needs a FileWriter of its own") ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  writer->add_summary(loss, 2);
  writer->close();
  CHECK(read_scalars(writer->path(), "loss").events.size() == 2);
}
