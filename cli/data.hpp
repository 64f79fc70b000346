// Matching the arrays or columns of a file to a model's inputs and outputs.
#pragma once

#include <reel/io/csv.hpp>
#include <reel/training/model.hpp>

namespace reel::cli {

struct DataOptions {
  /// Arrays or columns. Reading a table fills `x` in, so that the next is read by the same names.
  std::vector<std::string> x;
  std::vector<std::string> y;
  /// Columns that are neither.
  std::vector<std::string> ignore;
  std::string sample_weight;
  /// The classes of a column of text, in order. Reading fills them in if they are not given.
  std::vector<std::string> classes;
  std::optional<double> missing;
  io::CsvOptions csv;
};

/// An input or output of a model.
struct End {
  std::string name;
  Spec spec;
  /// For an output, whether its loss takes class numbers, as opposed to a value for each class.
  bool is_sparse = false;

  /// The number of elements in one sample, or `unknown`.
  int64_t width() const;
};

struct Signature {
  explicit Signature(const Model& model);

  std::vector<End> inputs;
  std::vector<End> outputs;
};

enum class Targets { wanted, unwanted };

/// From a .npz, .npy or .safetensors file, or else from CSV.
Batch read_data(const std::string& path, const Signature& model, Targets targets,
                DataOptions& options);

/// By the same rule. With `classes`, a CSV file also gets the likeliest one for each row.
void write_predictions(const std::string& path, const Signature& model, const TensorGroup& outputs,
                       const std::vector<std::string>& classes);

}  // namespace reel::cli
