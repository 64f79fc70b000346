#include <reel/internal/atomic_file.hpp>
#include <reel/internal/csv_cell.hpp>
#include <reel/internal/element.hpp>
#include <reel/internal/reader.hpp>
#include <reel/io/csv.hpp>

namespace reel::io {

namespace {

void append_text(std::string& line, std::string_view text) {
  // Every delimiter that a reader might guess is quoted, not only the comma.
  line += csv_cell(text, ",;\t|");
  line += ',';
}

void append_numbers(std::string& line, const Tensor& numbers, int64_t row) {
  with_type(numbers.dtype(), [&]<class T>() {
    using Printed = std::conditional_t<std::is_integral_v<T>, int64_t,
                                       std::conditional_t<std::is_class_v<T>, float, T>>;
    const T* const start = numbers.data<T>() + row * numbers.strides()[0];
    for (int64_t i = 0; i < numbers.shape().product(1, numbers.rank()); ++i) {
      fmt::format_to(std::back_inserter(line), "{},",
                     convert<Printed>(start[i * numbers.strides()[-1]]));
    }
  });
}

int64_t rows_of(const CsvColumn& column) {
  if (!column.numbers.defined()) return static_cast<int64_t>(column.texts.size());
  const Shape& shape = column.numbers.shape();
  if (shape.rank() != 1 && (shape.rank() != 2 || shape[1] == 0)) {
    fail<ShapeError>("column {} must be [rows] or [rows, n], but got {}", excerpt(column.name),
                     shape);
  }
  return shape[0];
}

void append_names(std::string& line, const CsvColumn& column) {
  if (!column.numbers.defined() || column.numbers.shape().product(1, column.numbers.rank()) == 1) {
    return append_text(line, column.name);
  }
  for (int64_t i = 0; i < column.numbers.shape(1); ++i) {
    append_text(line, fmt::format("{}_{}", column.name, i));
  }
}

}  // namespace

void save_csv(const std::string& path, const std::vector<CsvColumn>& columns) {
  with_context(path, [&] {
    if (columns.empty()) fail<ValueError>("a CSV file needs at least one column");
    const int64_t rows = rows_of(columns[0]);
    std::string line;
    for (const CsvColumn& column : columns) {
      if (rows_of(column) != rows) {
        fail<ShapeError>("column {} has {} rows, but {} has {}", excerpt(column.name),
                         rows_of(column), excerpt(columns[0].name), rows);
      }
      append_names(line, column);
    }

    AtomicFile file(path);
    const auto end_line = [&] {
      line.back() = '\n';
      file.write(line);
      line.clear();
    };
    end_line();
    for (int64_t row = 0; row < rows; ++row) {
      for (const CsvColumn& column : columns) {
        if (column.numbers.defined()) {
          append_numbers(line, column.numbers, row);
        } else {
          append_text(line, column.texts[row]);
        }
      }
      end_line();
    }
    file.commit();
  });
}

}  // namespace reel::io
