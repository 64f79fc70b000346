#include "commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <reel/internal/descriptions.hpp>
#include <reel/internal/reader.hpp>
#include <reel/reel.hpp>

#include "model_files.hpp"
#include "predictions.hpp"

namespace reel::cli {

namespace {

namespace fs = std::filesystem;

/// The model with its compile settings; or without, if they cannot be loaded and `can_do_without`.
Model open_with_settings(const std::string& path, bool can_do_without) {
  try {
    return open_model(path);
  } catch (const FileError& error) {
    if (!can_do_without) throw;
    Model model = open_model(path, {.compile = false});
    fmt::print(stderr, "reel: leaving out the compile settings: {}\n", error.what());
    return model;
  }
}

void choose_learning_rate(const Optimizer& optimizer, std::optional<double> rate) {
  const bool has_run_out = optimizer.iterations() > 0 && optimizer.learning_rate() == 0;
  if (optimizer.has_schedule() && (rate || has_run_out)) {
    fail<ValueError>(
        "the model's learning rate follows a schedule, now at {:g}; start afresh with --optimizer",
        optimizer.learning_rate());
  }
  if (rate) optimizer.set_learning_rate(*rate);
}

/// The model, compiled with its own settings but for those that `arguments` give.
Model open_compiled(const Arguments& arguments, bool trains) {
  const bool has_enough = !arguments.loss.empty() && !(trains && arguments.optimizer.empty());
  Model model = open_with_settings(arguments.model, has_enough);
  if (!model.compiled() && arguments.loss.empty()) {
    fail<ValueError>("{}: the model was saved with no loss; give one with --loss", arguments.model);
  }
  CompileOptions options = model.compiled() ? model.compile_options() : CompileOptions();
  if (!arguments.optimizer.empty()) options.optimizer = arguments.optimizer;
  if (trains) choose_learning_rate(options.optimizer, arguments.learning_rate);
  if (arguments.loss.size() == 1) options.loss = Loss(arguments.loss[0]);
  if (arguments.loss.size() > 1)
    options.loss = std::vector<Loss>(arguments.loss.begin(), arguments.loss.end());
  if (!arguments.metrics.empty())
    options.metrics = Metrics(arguments.metrics.begin(), arguments.metrics.end());
  model.compile(options);
  return model;
}

void refuse_to_replace(const std::string& input, const std::string& output) {
  if (std::error_code absent;
      fs::is_regular_file(output, absent) && fs::equivalent(input, output, absent))
    fail<ValueError>("{}: is an input, which -o would replace", output);
}

/// The last step's loss comes before its update, and so says nothing of this.
void require_finite_weights(const Model& model) {
  for (const auto& [path, weight] : model.named_weights()) {
    if (!all(isfinite(weight.constant())).item<bool>())
      fail<ValueError>("training made {} infinite or NaN, so nothing is saved", path);
  }
}

std::string trained_name(fs::path model) {
  return model.replace_extension(".trained" + model.extension().string());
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
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + '\'';
}

}  // namespace

void summarize(const Arguments& arguments) {
  const Model model = open_with_settings(arguments.model, /*can_do_without=*/true);
  model.summary();
  const Signature signature(model);
  for (const End& end : signature.inputs)
    fmt::print("Input {}: {} {}\n", end.name, end.spec.dtype, detail::shape_text(end.spec.shape));
  for (const End& end : signature.outputs)
    fmt::print("Output {}: {} {}\n", end.name, end.spec.dtype, detail::shape_text(end.spec.shape));
  const Columns columns = columns_of(arguments.model);
  if (!columns.x.empty())
    fmt::print("Columns {} predict {}\n", io::excerpts(columns.x), io::excerpts(columns.y));
  if (!columns.classes.empty()) fmt::print("Classes {}\n", io::excerpts(columns.classes));
  if (!model.compiled()) return;
  const Optimizer& optimizer = model.optimizer();
  fmt::print("Optimizer {}: {} steps taken, learning rate {:g}\n", optimizer.name(),
             optimizer.iterations(), optimizer.learning_rate());
}

void fit(const Arguments& arguments) {
  random::seed(arguments.seed);
  const Model model = open_compiled(arguments, /*trains=*/true);
  // Each run that goes on from the last shuffles in its own way.
  random::seed(arguments.seed + model.optimizer().iterations());
  const std::string output =
      arguments.output.empty() ? trained_name(arguments.model) : arguments.output;
  for (const std::string& input : {arguments.data, arguments.validation_data})
    refuse_to_replace(input, output);
  check_can_save(model, output);

  const Signature signature(model);
  Columns columns = columns_of(arguments.model);
  const Batch data =
      read_data(arguments.data, signature, Targets::wanted, arguments.reading, columns);
  FitOptions options{.batch_size = arguments.batch_size,
                     .epochs = arguments.epochs,
                     .verbose = arguments.quiet ? 0 : 1,
                     .validation_split = arguments.validation_split,
                     .callbacks = {callbacks::TerminateOnNaN({.raise_error = true})},
                     .sample_weight = data.sample_weight};
  if (!arguments.validation_data.empty()) {
    Columns alike = columns;
    options.validation_data.tensors =
        read_data(arguments.validation_data, signature, Targets::wanted, arguments.reading, alike);
  }
  if (!arguments.logdir.empty()) {
    options.callbacks.push_back(callbacks::TensorBoard({.log_dir = run_folder(arguments)}));
    if (!arguments.quiet)
      fmt::print("watch with: tensorboard --logdir {}\n", shell_word(arguments.logdir));
  }
  if (!arguments.quiet && !columns.classes.empty()) {
    fmt::print("classes, in order: {}\n", io::excerpts(columns.classes));
  }
  model.fit(data.x, data.y, options);
  require_finite_weights(model);
  save_model(model, columns, output);
  if (!arguments.quiet) fmt::print("saved {}\n", output);
}

void evaluate(const Arguments& arguments) {
  const Model model = open_compiled(arguments, /*trains=*/false);
  Columns columns = columns_of(arguments.model);
  const Batch data =
      read_data(arguments.data, Signature(model), Targets::wanted, arguments.reading, columns);
  const bool shows_progress = !arguments.quiet && isatty(STDOUT_FILENO) == 1;
  const Logs logs = model.evaluate(data.x, data.y,
                                   {.batch_size = arguments.batch_size,
                                    .verbose = shows_progress ? 1 : 0,
                                    .sample_weight = data.sample_weight});
  for (size_t i = 0; i < logs.size(); ++i)
    fmt::print("{} {:g}\n", logs.names()[i], logs.values()[i]);
}

void predict(const Arguments& arguments) {
  for (const std::string& input : {arguments.model, arguments.data})
    refuse_to_replace(input, arguments.output);
  const Model model = open_model(arguments.model, {.compile = false});
  const Signature signature(model);
  Columns columns = columns_of(arguments.model);
  const Batch data =
      read_data(arguments.data, signature, Targets::unwanted, arguments.reading, columns);
  const bool prints = arguments.output.empty();
  const TensorGroup outputs = model.predict_outputs(
      data.x, {.batch_size = arguments.batch_size, .verbose = prints || arguments.quiet ? 0 : 1});
  write_predictions(prints ? "/dev/stdout" : arguments.output, signature, outputs,
                    arguments.reading.classes);
}

}  // namespace reel::cli
