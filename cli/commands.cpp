#include "commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <reel/internal/reader.hpp>
#include <reel/reel.hpp>

#include "model_files.hpp"

namespace reel::cli {

namespace {

namespace fs = std::filesystem;

/// The model, compiled with its own settings but for those that `arguments` give.
Model open_compiled(const Arguments& arguments) {
  const bool replaces_all = !arguments.optimizer.empty() && !arguments.loss.empty();
  Model model = open_model(arguments.model, {.compile = !replaces_all});
  if (!model.compiled() && arguments.loss.empty()) {
    fail<ValueError>("{}: the model was saved with no loss; give one with --loss", arguments.model);
  }
  CompileOptions options = model.compiled() ? model.compile_options() : CompileOptions();
  if (!arguments.optimizer.empty()) options.optimizer = arguments.optimizer;
  if (arguments.learning_rate) options.optimizer.set_learning_rate(*arguments.learning_rate);
  if (arguments.loss.size() == 1) options.loss = Loss(arguments.loss[0]);
  if (arguments.loss.size() > 1)
    options.loss = std::vector<Loss>(arguments.loss.begin(), arguments.loss.end());
  if (!arguments.metrics.empty())
    options.metrics = Metrics(arguments.metrics.begin(), arguments.metrics.end());
  model.compile(options);
  return model;
}

/// "logs/model-20270102-104500", so that runs do not draw over each other.
std::string run_folder(const Arguments& arguments) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  char time[32];
  std::strftime(time, sizeof(time), "-%Y%m%d-%H%M%S", localtime_r(&now, &local));
  return fs::path(arguments.logdir) / (fs::path(arguments.model).stem().string() + time);
}

/// `word` as a shell reads it back.
std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
  };
  if (std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + '\'';
}

}  // namespace

void summarize(const Arguments& arguments) {
  const Model model = open_model(arguments.model);
  model.summary();
  const Signature signature(model);
  for (const End& end : signature.inputs)
    fmt::print("Input {}: {} {}\n", end.name, end.spec.dtype, end.spec.shape);
  for (const End& end : signature.outputs)
    fmt::print("Output {}: {} {}\n", end.name, end.spec.dtype, end.spec.shape);
  if (!model.compiled()) return;
  const Optimizer& optimizer = model.optimizer();
  fmt::print("Optimizer {}: {} steps taken, learning rate {:g}\n", optimizer.name(),
             optimizer.iterations(), optimizer.learning_rate());
}

void fit(Arguments arguments) {
  random::seed(arguments.seed);
  const Model model = open_compiled(arguments);
  // Each run that goes on from the last shuffles in its own way.
  random::seed(arguments.seed + model.optimizer().iterations());
  if (arguments.output.empty()) {
    const fs::path from = arguments.model;
    arguments.output = fs::path(from).replace_extension(".trained" + from.extension().string());
  }
  check_can_save(model, arguments.output);

  const Signature signature(model);
  const Batch data = read_data(arguments.data, signature, Targets::wanted, arguments.reading);
  FitOptions options{.batch_size = arguments.batch_size,
                     .epochs = arguments.epochs,
                     .verbose = arguments.quiet ? 0 : 1,
                     .validation_split = arguments.validation_split,
                     .callbacks = {callbacks::TerminateOnNaN({.raise_error = true})},
                     .sample_weight = data.sample_weight};
  if (!arguments.validation_data.empty()) {
    options.validation_data.tensors =
        read_data(arguments.validation_data, signature, Targets::wanted, arguments.reading);
  }
  if (!arguments.logdir.empty()) {
    options.callbacks.push_back(callbacks::TensorBoard({.log_dir = run_folder(arguments)}));
    if (!arguments.quiet)
      fmt::print("watch with: tensorboard --logdir {}\n", shell_word(arguments.logdir));
  }
  if (!arguments.quiet && !arguments.reading.classes.empty()) {
    fmt::print("classes, in order: {}\n", io::excerpts(arguments.reading.classes));
  }
  model.fit(data.x, data.y, options);
  save_model(model, arguments.output);
  if (!arguments.quiet) fmt::print("saved {}\n", arguments.output);
}

void evaluate(Arguments arguments) {
  const Model model = open_compiled(arguments);
  const Batch data =
      read_data(arguments.data, Signature(model), Targets::wanted, arguments.reading);
  const bool shows_progress = !arguments.quiet && isatty(STDOUT_FILENO) == 1;
  const Logs logs = model.evaluate(data.x, data.y,
                                   {.batch_size = arguments.batch_size,
                                    .verbose = shows_progress ? 1 : 0,
                                    .sample_weight = data.sample_weight});
  for (size_t i = 0; i < logs.size(); ++i)
    fmt::print("{} {:g}\n", logs.names()[i], logs.values()[i]);
}

void predict(Arguments arguments) {
  const Model model = open_model(arguments.model, {.compile = false});
  const Signature signature(model);
  const Batch data = read_data(arguments.data, signature, Targets::unwanted, arguments.reading);
  const bool prints = arguments.output.empty();
  const TensorGroup outputs = model.predict_outputs(
      data.x, {.batch_size = arguments.batch_size, .verbose = prints || arguments.quiet ? 0 : 1});
  write_predictions(prints ? "/dev/stdout" : arguments.output, signature, outputs,
                    arguments.reading.classes);
}

}  // namespace reel::cli
