#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace reel::io::csv {

/// Text split into rows of cells, with no quotes, no outer spaces and no empty rows.
class Grid {
 public:
  /// How many bytes may be read from the start of any cell, however short it is.
  static constexpr size_t padding = 8;

  /// Reuses the memory of `text`, and skips its first `start` bytes.
  Grid(std::string text, size_t start, char delimiter);

  size_t rows() const { return rows_.size() - 1; }
  size_t width(size_t row) const { return rows_[row + 1].first_cell - rows_[row].first_cell; }
  /// The width without the empty cells at the end.
  size_t used_width(size_t row) const;
  std::string_view cell(size_t row, size_t column) const {
    const Row& in = rows_[row];
    const uint32_t begin = column == 0 ? 0 : ends_[in.first_cell + column - 1];
    return {text_.data() + in.start + begin, ends_[in.first_cell + column] - begin};
  }
  /// Whether any cell of the row has `c` in it.
  bool holds(size_t row, char c) const {
    const size_t length = ends_[rows_[row + 1].first_cell - 1];
    return std::string_view(text_).substr(rows_[row].start, length).contains(c);
  }
  /// The line on which the row starts, counted from 1.
  int64_t line(size_t row) const { return rows_[row].line; }
  /// The line of a quote that is never closed, or 0.
  int64_t unclosed_quote() const { return unclosed_quote_; }

 private:
  struct Row {
    size_t start;
    size_t first_cell;
    int64_t line;
  };

  /// The cells' contents, end to end.
  std::string text_;
  /// Where each cell ends, from the start of its row.
  std::vector<uint32_t> ends_;
  /// With one more, to end the last.
  std::vector<Row> rows_;
  int64_t unclosed_quote_ = 0;
};

}  // namespace reel::io::csv
