#pragma once

#include <memory>
#include <optional>
#include <reel/core/tensor.hpp>
#include <reel/io/source.hpp>
#include <string>
#include <vector>

namespace reel::io {

/// What is left out is worked out from the file.
struct CsvOptions {
  /// By default a comma, semicolon, tab or bar.
  std::optional<char> delimiter{};
  /// '.' or ','.
  std::optional<char> decimal{};
  /// The line that names the columns, counted from 1; what is above it is skipped. 0 says that
  /// there is none, and the columns are then called "0", "1" and so on.
  std::optional<int64_t> header_line{};
};

struct NumberOptions {
  DType dtype = DType::float32;
  /// Stands in for a cell that is empty or has a word such as "NA". Without it that is an error.
  std::optional<double> missing{};
};

struct Labels {
  /// For each row, an index into `classes`: int32 of [rows].
  Tensor ids;
  std::vector<std::string> classes;
};

/// The cells of a CSV file, by column name. Copies share them.
///
/// A column that is not there is a ValueError that lists those that are. A bad cell is a FileError
/// that names its line and column.
class Table {
 public:
  const std::vector<std::string>& columns() const;
  int64_t rows() const;
  /// The names of all other columns, leaving out any with no name, such as a data frame's index.
  std::vector<std::string> columns_except(const std::vector<std::string>& names) const;

  /// These columns, as [rows, columns]. True and false count as 1 and 0.
  Tensor matrix(const std::vector<std::string>& names, const NumberOptions& options = {}) const;
  /// One column, as [rows].
  Tensor numbers(const std::string& name, const NumberOptions& options = {}) const;
  /// A column of class names. By default the classes are those found, sorted: by value if all are
  /// numbers. Pass those of the training data to number another file the same way.
  Labels labels(const std::string& name, const std::vector<std::string>& classes = {}) const;
  /// A column as it was written, less quotes and outer spaces.
  std::vector<std::string> texts(const std::string& name) const;
  /// Whether most of the cells that are not missing are numbers, so that a slip of the keyboard
  /// does not make a column of numbers one of text.
  bool is_numeric(const std::string& name) const;

 private:
  struct Content;
  explicit Table(std::shared_ptr<const Content> content) : content_(std::move(content)) {}
  friend Table load_csv(const Source& source, const CsvOptions& options);

  std::shared_ptr<const Content> content_;
};

/// Reads UTF-8 text, gzipped or not. Quotes, a byte-order mark, any line ending, decimal commas,
/// empty rows and a title above the header make no difference.
Table load_csv(const Source& source, const CsvOptions& options = {});

/// What `save_csv` writes: `{"price", prices}` or `{"species", names}`.
struct CsvColumn {
  /// `values` is [rows], or [rows, n] for the columns "name_0", "name_1" and so on.
  CsvColumn(std::string heading, Tensor values)
      : name(std::move(heading)), numbers(std::move(values)) {}
  CsvColumn(std::string heading, std::vector<std::string> values)
      : name(std::move(heading)), texts(std::move(values)) {}

  std::string name;
  Tensor numbers;
  std::vector<std::string> texts;
};

/// Writes a header and rows, with commas. Numbers read back exactly. Text that a spreadsheet would
/// run as a formula gets an apostrophe before it.
void save_csv(const std::string& path, const std::vector<CsvColumn>& columns);

}  // namespace reel::io
