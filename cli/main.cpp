#include <CLI/CLI.hpp>
#include <cstdio>

#include "commands.hpp"

using namespace reel::cli;

namespace {

void add_list(CLI::App& command, const std::string& flag, Names& list, const std::string& help) {
  command.add_option(flag, list, help)->delimiter(',')->allow_extra_args(false);
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help,
                      Arguments& arguments) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("MODEL", arguments.model, "A .keras file, or a checkpoint of reel's")
      ->required();
  return command;
}

void add_data(CLI::App& command, Arguments& arguments) {
  DataOptions& reading = arguments.reading;
  command.add_option("DATA", arguments.data, "A .npz, .npy, .safetensors or CSV file")->required();
  add_list(command, "--x", reading.x, "The arrays or columns that are the inputs, in order");
  add_list(command, "--y", reading.y, "Those that are the targets");
  add_list(command, "--ignore", reading.ignore, "Columns that are neither");
  add_list(command, "--classes", reading.classes, "The names of the classes, in order");
  command.add_option("--missing", reading.missing, "The value for an input's empty cells");
  command.add_option("--delimiter", reading.csv.delimiter, "The CSV file's delimiter, if unclear");
  command.add_option("--decimal", reading.csv.decimal, "The CSV file's decimal mark, if unclear");
  command.add_option("--header-line", reading.csv.header_line,
                     "The line that names the columns, if unclear; 0 for none");
  command.add_option("--batch-size", arguments.batch_size, "Samples in each step")
      ->capture_default_str();
  command.add_flag("-q,--quiet", arguments.quiet, "Show no progress");
}

void add_objective(CLI::App& command, Arguments& arguments) {
  command.add_option("--sample-weight", arguments.reading.sample_weight,
                     "The array or column of weights");
  add_list(command, "--loss", arguments.loss,
           "In place of the model's: one, or one for each output");
  add_list(command, "--metrics", arguments.metrics, "In place of the model's");
}

void add_training(CLI::App& command, Arguments& arguments) {
  command.add_option("-o,--output", arguments.output,
                     "Where to save; by default NAME.trained.keras for NAME.keras");
  command.add_option("--epochs", arguments.epochs, "Passes over the data")->capture_default_str();
  command.add_option("--optimizer", arguments.optimizer, "A new one, in place of the model's");
  command.add_option("--learning-rate", arguments.learning_rate, "In place of the optimizer's");
  CLI::Option* split = command.add_option("--validation-split", arguments.validation_split,
                                          "The last fraction of DATA, to validate on");
  command.add_option("--validation-data", arguments.validation_data, "A file to validate on")
      ->excludes(split);
  command.add_option("--logdir", arguments.logdir, "For TensorBoard; \"\" for no logs")
      ->capture_default_str();
  command.add_option("--seed", arguments.seed, "For shuffling")->capture_default_str();
}

}  // namespace

int main(int argc, char** argv) try {
  Arguments arguments;
  CLI::App app("Inspects, trains and runs saved models.", "reel");
  app.set_version_flag("--version", "reel " REEL_VERSION);
  app.require_subcommand(1);

  add_command(app, "summary", "List the layers, inputs and outputs", arguments).callback([&] {
    summarize(arguments);
  });

  CLI::App& fitting = add_command(app, "fit", "Go on training, and save the result", arguments);
  add_data(fitting, arguments);
  add_objective(fitting, arguments);
  add_training(fitting, arguments);
  fitting.callback([&] { fit(arguments); });

  CLI::App& evaluating = add_command(app, "evaluate", "Print the loss and the metrics", arguments);
  add_data(evaluating, arguments);
  add_objective(evaluating, arguments);
  evaluating.callback([&] { evaluate(arguments); });

  CLI::App& predicting = add_command(app, "predict", "Write the model's outputs", arguments);
  add_data(predicting, arguments);
  predicting.add_option("-o,--output", arguments.output,
                        "A file of any kind that DATA can be; by default CSV is printed");
  predicting.callback([&] { predict(arguments); });

  CLI11_PARSE(app, argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "reel: %s\n", error.what());
  return 1;
}
