// Learns to predict one column of your CSV file from the others. A column of text gives a
// classifier, and a column of numbers a regressor.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <reel/reel.hpp>

using namespace reel;
using Names = std::vector<std::string>;

namespace {

/// A column of the training file: numbers if it has no categories.
struct Feature {
  std::string name;
  Names categories;
};

/// A label that only one row has is often another one, misspelled.
void warn_of_lone_labels(const std::string& column, const io::Labels& labels) {
  const Tensor rows = segment_sum(ones_like(labels.ids), labels.ids, std::ssize(labels.classes));
  for (int id = 0; id < std::ssize(labels.classes); ++id) {
    if (rows(id).item<int>() > 1) continue;
    fmt::print(stderr, "warning: only one row has \"{}\" as its \"{}\"\n", labels.classes[id],
               column);
  }
}

std::vector<Feature> find_features(const io::Table& table, const Names& columns) {
  constexpr size_t most_categories = 100;
  std::vector<Feature> features;
  for (const std::string& name : columns) {
    features.push_back({name, table.is_numeric(name) ? Names() : table.labels(name).classes});
    const size_t count = features.back().categories.size();
    if (count > most_categories) {
      throw ValueError(
          fmt::format("\"{}\" has {} different texts; leave it out with --ignore", name, count));
    }
    if (count == 0) continue;
    fmt::print("\"{}\" is text, with {} categories\n", name, count);
    warn_of_lone_labels(name, table.labels(name));
  }
  if (features.empty()) throw ValueError("there is no column left to learn from");
  return features;
}

/// [rows, width], with an input of its own for each category.
Tensor encode(const io::Table& table, const std::vector<Feature>& features,
              std::optional<double> missing) {
  if (table.rows() == 0) throw ValueError("a file has no rows below its header");
  Tensors parts;
  for (const auto& [name, categories] : features) {
    parts.push_back(categories.empty()
                        ? table.matrix({name}, {.missing = missing})
                        : one_hot(table.labels(name, categories).ids, std::ssize(categories)));
  }
  return concatenate(parts, 1);
}

/// Columns come in any units, so the model begins by standardizing them.
Model make_model(const Tensor& x, int64_t outputs) {
  const layers::Normalization standardize;
  standardize.adapt(x);
  return Sequential({standardize, layers::Dense(64, {.activation = "relu"}),
                     layers::Dense(64, {.activation = "relu"}), layers::Dense(outputs)});
}

/// Trains on the first four fifths, until the loss on the rest stops falling. Returns the metric
/// there.
double train(const Model& model, const Tensor& x, const Tensor& y, int epochs) {
  const Slice first{0, x.shape(0) * 4 / 5};
  const Slice rest{first.stop};
  model.fit(
      x(first), y(first),
      {.epochs = epochs,
       .verbose = 0,
       .validation_data = {x(rest), y(rest)},
       .callbacks = {callbacks::EarlyStopping({.patience = 20, .restore_best_weights = true})}});
  return model.evaluate(x(rest), y(rest), {.verbose = 0}).values().back();
}

std::vector<io::CsvColumn> classify(const Tensor& x, const io::Labels& labels, const Tensor& wanted,
                                    int epochs) {
  const Model model = make_model(x, std::ssize(labels.classes));
  model.compile({.optimizer = optimizers::Adam({.learning_rate = 0.003}),
                 .loss = losses::SparseCategoricalCrossentropy({.from_logits = true}),
                 .metrics = {metrics::SparseCategoricalAccuracy()}});
  fmt::print("validation accuracy {:.4f}\n", train(model, x, labels.ids, epochs));

  const Tensor probabilities = softmax(model.predict(wanted));
  Names names;
  for (const int id : argmax(probabilities, 1).to_vector<int>())
    names.push_back(labels.classes[id]);
  return {{"prediction", names}, {"probability", max(probabilities, 1)}};
}

std::vector<io::CsvColumn> regress(const Tensor& x, const Tensor& y, const Tensor& wanted,
                                   int epochs) {
  const Model model = make_model(x, 1);
  model.compile({.optimizer = optimizers::Adam({.learning_rate = 0.003}),
                 .loss = losses::MeanSquaredError(),
                 .metrics = {metrics::MeanAbsoluteError()}});
  const Tensor centre = mean(y);
  const double spread = std::max(stddev(y).item<double>(), 1e-12);
  fmt::print("validation mean absolute error {:.4g}\n",
             spread * train(model, x, (y - centre) / spread, epochs));
  return {{"prediction", model.predict(wanted) * spread + centre}};
}

}  // namespace

int main(int argc, char** argv) try {
  std::string path;
  std::string target;
  std::string new_rows;
  std::string output = "predictions.csv";
  Names ignored;
  std::optional<double> missing;
  io::CsvOptions dialect;
  bool as_classes = false;
  int epochs = 200;

  CLI::App app("Trains a classifier or a regressor on a CSV file, and writes its predictions.");
  app.add_option("FILE", path, "A table whose header names its columns")->required();
  app.add_option("--target", target, "The column to predict; by default the last");
  app.add_option("--ignore", ignored, "Columns to leave out, such as ids")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--classify", as_classes, "Take a target of numbers as classes");
  app.add_option("--missing", missing, "The value for a number that is missing");
  app.add_option("--decimal", dialect.decimal, "The decimal mark, if unclear");
  app.add_option("--header-line", dialect.header_line, "The header's line, if unclear; 0 for none");
  app.add_option("--predict", new_rows, "A table of rows to predict; by default FILE");
  app.add_option("--output", output, "Where to write the predictions")->capture_default_str();
  app.add_option("--epochs", epochs, "The most passes over the data")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  for (const std::string& input : {path, new_rows}) {
    if (std::error_code absent; std::filesystem::equivalent(input, output, absent))
      throw ValueError(output + " is an input; give another --output");
  }
  const io::Table table = io::load_csv(path, dialect);
  if (table.rows() < 5) throw ValueError(path + ": there must be at least 5 rows to learn from");
  if (target.empty()) target = table.columns().back();
  ignored.push_back(target);
  const std::vector<Feature> features = find_features(table, table.columns_except(ignored));
  const Tensor x = encode(table, features, missing);
  const Tensor wanted =
      new_rows.empty() ? x : encode(io::load_csv(new_rows, dialect), features, missing);
  fmt::print("learning \"{}\" from {} columns and {} rows\n", target, features.size(),
             table.rows());

  // Files are often sorted, and the rows that validate must be like the others.
  random::seed(1);
  const Tensor order = random::shuffle(arange(table.rows()));
  if (as_classes || !table.is_numeric(target)) {
    io::Labels labels = table.labels(target);
    warn_of_lone_labels(target, labels);
    labels.ids = take(labels.ids, order, 0);
    io::save_csv(output, classify(take(x, order, 0), labels, wanted, epochs));
  } else {
    const Tensor y = take(table.numbers(target), order, 0);
    io::save_csv(output, regress(take(x, order, 0), y, wanted, epochs));
  }
  fmt::print("wrote {} predictions to {}\n", wanted.shape(0), output);
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
