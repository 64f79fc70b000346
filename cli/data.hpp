// Matching the arrays or columns of a file to a model's inputs and outputs.
#pragma once

#include <reel/io/csv.hpp>

#include "signature.hpp"

namespace reel::cli {

struct DataOptions {
  /// Arrays or columns.
  Names x;
  Names y;
  /// Columns that are neither.
  Names ignore;
  std::string sample_weight;
  /// The classes of a column, in order.
  Names classes;
  std::optional<double> missing;
  io::CsvOptions csv;
};

/// How a table was read for a model, so that the next one is read alike, whatever the order of its
/// columns and whichever classes it holds. Empty if there has been none.
struct Columns {
  Names x{};
  Names y{};
  Names classes{};
  REEL_OPTIONS(x, y, classes)
};

enum class Targets { wanted, unwanted };

/// From a .npz, .npy or .safetensors file, or else from CSV. For CSV, `columns` stands in for what
/// `options` leaves out, and then becomes how this file was read.
Batch read_data(const std::string& path, const Signature& model, Targets targets,
                const DataOptions& options, Columns& columns);

}  // namespace reel::cli
