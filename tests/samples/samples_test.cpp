// Runs each sample briefly, as a user would, on small generated data.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include <fstream>
#include <reel/summary/reader.hpp>
#include <sstream>

#include "support/testing.hpp"

using namespace reel;
using testing::TemporaryFolder;
namespace fs = std::filesystem;

namespace {

struct Result {
  /// -1 if a signal ended it.
  int status;
  std::string output;
  std::string errors;

  std::string last_line() const { return output.substr(output.rfind('\n', output.size() - 2) + 1); }
  /// The number that follows `words` on the last line.
  double number_after(const std::string& words) const {
    REQUIRE_MESSAGE(last_line().starts_with(words), output, errors);
    return std::stod(last_line().substr(words.size()));
  }
};

std::string take_text(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  fs::remove(path);
  return text.str();
}

/// Runs `command`, a sample and its arguments, in `folder`.
Result run(const TemporaryFolder& folder, std::vector<std::string> command) {
  command[0] = fs::path(REEL_SAMPLES) / command[0];
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    if (chdir(folder.path().c_str()) == 0) {
      dup2(creat("output", 0600), STDOUT_FILENO);
      dup2(creat("errors", 0600), STDERR_FILENO);
      execv(arguments[0], arguments.data());
    }
    _exit(127);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, take_text(folder / "output"),
          take_text(folder / "errors")};
}

void write_idx(const fs::path& path, const Tensor& values) {
  std::vector<uint8_t> bytes{0, 0, 8, static_cast<uint8_t>(values.rank())};
  for (const int64_t size : values.shape()) {
    for (const int shift : {24, 16, 8, 0}) bytes.push_back(static_cast<uint8_t>(size >> shift));
  }
  for (const uint8_t value : values.to_vector<uint8_t>()) bytes.push_back(value);
  gzFile file = gzopen(path.c_str(), path.extension() == ".gz" ? "wb" : "wbT");
  REQUIRE(gzwrite(file, bytes.data(), bytes.size()) == std::ssize(bytes));
  gzclose(file);
}

/// Noisy pictures in which the class says which row is bright. Half of the files are gzipped.
void write_pictures(const TemporaryFolder& folder) {
  random::seed(1);
  const auto write = [&](const std::string& prefix, int count, const std::string& suffix) {
    const Tensor labels = random::randint({count}, 0, 10);
    const Tensor stripes = 200 * expand_dims(one_hot(labels * 3, 28), -1);
    write_idx(folder / (prefix + "-images-idx3-ubyte" + suffix),
              stripes + 50 * random::uniform({count, 28, 28}));
    write_idx(folder / (prefix + "-labels-idx1-ubyte" + suffix), labels);
  };
  write("train", 400, ".gz");
  write("t10k", 50, "");
}

}  // namespace

#define CHECK_CONTAINS(text, words) CHECK_MESSAGE((text).contains(words), "got: ", text)

TEST_CASE("every sample explains itself") {
  const TemporaryFolder folder;
  for (const char* name : {"train", "convnet", "transformer", "forecast", "pinn", "two_heads"}) {
    const Result help = run(folder, {name, "--help"});
    CHECK(help.status == 0);
    CHECK_CONTAINS(help.output, "--seed");
  }
}

TEST_CASE("train learns, logs for TensorBoard and ends with its accuracy") {
  const TemporaryFolder folder;
  write_pictures(folder);
  const Result result = run(folder, {"train", "--data", ".", "--epochs", "4", "--save", "model"});
  CHECK(result.status == 0);
  CHECK(result.number_after("test accuracy ") > 0.9);
  CHECK(result.last_line().size() == std::string("test accuracy 0.8931\n").size());
  CHECK_CONTAINS(result.output, "tensorboard --logdir '");
  CHECK(summary::read_scalars(folder / "logs/run-1/validation", "epoch_accuracy").events.size() ==
        4);
  CHECK(fs::exists(folder / "model"));
}

#ifdef REEL_LAUNCH
TEST_CASE("train on two ranks prints and logs once, in plain lines") {
  const TemporaryFolder folder;
  write_pictures(folder);
  const std::string program = REEL_SAMPLES "/train_mpi";
  const Result result = run(folder, {REEL_LAUNCH, "2", program, "--data", ".", "--epochs", "4"});
  CHECK(result.status == 0);
  CHECK(result.number_after("test accuracy ") > 0.9);
  CHECK(result.output.find("test accuracy") == result.output.rfind("test accuracy"));
  CHECK(!result.output.contains('\r'));
  CHECK(fs::exists(folder / "logs/run-1"));
  CHECK(!fs::exists(folder / "logs/run-2"));
}
#endif

TEST_CASE("train says what is wrong with its data") {
  const TemporaryFolder folder;
  const auto complaint = [&] {
    const Result result = run(folder, {"train", "--data", ".", "--no-logs"});
    CHECK(result.status == 1);
    return result.errors;
  };
  CHECK_CONTAINS(complaint(), "neither train-images-idx3-ubyte nor");
  write_pictures(folder);
  write_idx(folder / "train-labels-idx1-ubyte.gz", full({400}, 12));
  CHECK_CONTAINS(complaint(), "12");
  write_idx(folder / "train-labels-idx1-ubyte.gz", zeros({399}));
  CHECK_CONTAINS(complaint(), "their labels [399]");
  fs::resize_file(folder / "train-images-idx3-ubyte.gz", 5000);
  CHECK_CONTAINS(complaint(), "train-images-idx3-ubyte.gz: ");
  CHECK(!fs::exists(folder / "logs"));
}

TEST_CASE("convnet learns") {
  const TemporaryFolder folder;
  write_pictures(folder);
  CHECK(run(folder, {"convnet", "--data", ".", "--epochs", "3"}).number_after("test accuracy ") >
        0.9);
}

TEST_CASE("transformer learns a text by heart") {
  const TemporaryFolder folder;
  std::string text;
  for (int i = 0; i < 20; ++i) text += "ein schöner Tag, ";
  std::ofstream(folder / "text") << text;
  const Result result = run(folder, {"transformer", "text", "--epochs", "1", "--steps", "200",
                                     "--context", "8", "--width", "32", "--blocks", "1", "--prompt",
                                     "ein", "--length", "29", "--temperature", "0.1"});
  CHECK(result.last_line() == "ein schöner Tag, ein schöner Tag\n");
  CHECK_CONTAINS(run(folder, {"transformer", "text", "--context", "400"}).errors,
                 "has 340 characters");
}

TEST_CASE("forecast beats repeating the last value") {
  const Result result = run(TemporaryFolder(), {"forecast", "--hours", "1000", "--epochs", "3"});
  CHECK(result.status == 0);
  CHECK(result.number_after("mean absolute error ") < 0.4);
}

TEST_CASE("pinn comes close to the exact solution, and fails when it does not") {
  const TemporaryFolder folder;
  CHECK(run(folder, {"pinn", "--steps", "1500", "--tolerance", "0.05"}).status == 0);
  CHECK(run(folder, {"pinn", "--steps", "1"}).status == 1);
}

TEST_CASE("two_heads learns both of its tasks") {
  const Result result = run(TemporaryFolder(), {"two_heads", "--epochs", "1"});
  CHECK(result.number_after("  unseen:  figure_accuracy ") > 0.9);
  CHECK(std::stod(result.last_line().substr(result.last_line().rfind(' '))) > 0.2);
}
