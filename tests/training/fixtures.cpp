#include "fixtures.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <reel/internal/file.hpp>
#include <sstream>

namespace reel::testing {

void RunningMean::build(const Shape& input) {
  average = add_weight("average", {input[-1]},
                       {.initializer = initializers::Zeros(), .trainable = false});
}

Tensor RunningMean::call(const Tensor& x, CallContext& context) const {
  if (context.training() && !context.is_tracing())
    context.update(average, 0.9 * average + 0.1 * mean(x, 0));
  return x + average;
}

CompileOptions classifying() {
  return {.optimizer = optimizers::Adam({.learning_rate = 0.03}),
          .loss = losses::SparseCategoricalCrossentropy({.from_logits = true}),
          .metrics = {"accuracy"}};
}

Model classifier(const CompileOptions& options, uint64_t seed) {
  random::seed(seed);
  Model model = Sequential(
      {Input({4}), layers::Dense(8, {.activation = activations::tanh}), layers::Dense(3)});
  model.compile(options);
  return model;
}

Model noisy_classifier(const CompileOptions& options, uint64_t seed) {
  random::seed(seed);
  Model model = Sequential(
      {Input({4}), layers::Dense(8), RunningMean(), layers::Dropout(0.2), layers::Dense(3)});
  model.compile(options);
  return model;
}

Model line(double rate) {
  Model model = Sequential(
      {Input({1}),
       layers::Dense(1, {.use_bias = false, .kernel_initializer = initializers::Zeros()})});
  model.compile({.optimizer = optimizers::SGD({.learning_rate = rate}), .loss = "mse"});
  return model;
}

double weight_of(const Model& line) { return line.weights()[0].item<double>(); }

Tensors state_of(const Model& model) {
  Tensors state = model.get_weights();
  for (const NamedVariable& part : model.named_state()) state.push_back(part.variable.constant());
  for (const Tensor& part : model.optimizer().state()) state.push_back(part);
  return state;
}

std::string differences(const Tensors& actual, const Tensors& expected, double rtol) {
  if (actual.size() != expected.size()) return "the numbers of tensors differ";
  for (size_t i = 0; i < actual.size(); ++i) {
    const std::string why = difference(actual[i], expected[i], rtol);
    if (!why.empty()) return "tensor " + std::to_string(i) + ": " + why;
  }
  return "";
}

std::string read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

namespace {

void with_output_to(const std::string& path, const std::function<void()>& body,
                    int stream = STDOUT_FILENO) {
  struct Redirection {
    int redirected;
    io::File original{dup(redirected)};
    ~Redirection() { dup2(original.descriptor(), redirected); }
  };
  std::fflush(stdout);
  const Redirection undo{stream};
  dup2(io::File::open(path, O_WRONLY | O_CREAT | O_NOCTTY).descriptor(), stream);
  body();
}

std::string written_to(int stream, const std::function<void()>& body) {
  const TemporaryFolder folder;
  with_output_to(folder / "output", body, stream);
  return read_text(folder / "output");
}

}  // namespace

std::string errors_of(const std::function<void()>& body) { return written_to(STDERR_FILENO, body); }

std::string output_of(const std::function<void()>& body, bool terminal) {
  if (!terminal) return written_to(STDOUT_FILENO, body);
  setenv("TERM", "xterm", /*overwrite=*/1);
  const io::File screen(posix_openpt(O_RDWR | O_NOCTTY));
  REQUIRE((grantpt(screen.descriptor()) == 0 && unlockpt(screen.descriptor()) == 0));
  with_output_to(ptsname(screen.descriptor()), body);
  std::string text;
  for (char letter = 0; read(screen.descriptor(), &letter, 1) == 1;) text += letter;
  return text;
}

}  // namespace reel::testing
