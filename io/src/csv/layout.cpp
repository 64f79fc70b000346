#include "layout.hpp"

#include <algorithm>
#include <map>
#include <reel/internal/fail.hpp>

namespace reel::io::csv {

namespace {

constexpr size_t sample_rows = 200;

struct Mode {
  size_t width = 0;
  size_t rows = 0;
};

/// The commonest `width` among the first rows; of two as common, the wider.
Mode commonest(const Grid& grid, size_t (Grid::*width)(size_t) const) {
  std::map<size_t, size_t> counts;
  for (size_t row = 0; row < std::min(grid.rows(), sample_rows); ++row) {
    ++counts[(grid.*width)(row)];
  }
  Mode mode;
  for (const auto& [cells, rows] : counts) {
    if (rows >= mode.rows) mode = {cells, rows};
  }
  return mode;
}

/// Whether a row is data, whatever its place. A data frame's default names, 0, 1, 2 …, are not.
bool has_only_numbers(const Grid& grid, size_t row) {
  size_t filled = 0;
  bool counts_up = true;
  for (size_t column = 0; column < grid.width(row); ++column) {
    const std::string_view cell = grid.cell(row, column);
    if (cell.empty()) continue;
    if (!is_number_in_any_notation(cell)) return false;
    counts_up = counts_up && cell == fmt::to_string(filled);
    ++filled;
  }
  return !(counts_up && row == 0 && filled > 1);
}

}  // namespace

char find_delimiter(std::string_view text) {
  size_t length = 0;
  for (size_t lines = 0; length < text.size() && lines < sample_rows; ++length) {
    const auto is_break = [&](size_t i) { return text[i] == '\n' || text[i] == '\r'; };
    if (is_break(length) && length > 0 && !is_break(length - 1)) ++lines;
  }
  const std::string_view sample = text.substr(0, length);

  char best = ',';
  size_t most_rows = 0;
  // A comma loses a tie, since it also occurs within numbers and names.
  for (const char candidate : {'\t', ';', '|', ','}) {
    if (!sample.contains(candidate)) continue;
    const Mode mode = commonest(Grid(std::string(sample), 0, candidate), &Grid::width);
    if (mode.width > 1 && mode.rows > most_rows) {
      best = candidate;
      most_rows = mode.rows;
    }
  }
  return best;
}

size_t find_header(const Grid& grid) {
  // A title is narrower than the data, even where a spreadsheet has padded it with empty cells.
  const size_t widest = commonest(grid, &Grid::width).width;
  const size_t narrowest = commonest(grid, &Grid::used_width).width;
  for (size_t row = 0; row < std::min(grid.rows(), sample_rows); ++row) {
    const size_t used = grid.used_width(row);
    if (used < narrowest) continue;
    if (has_only_numbers(grid, row)) {
      if (row > 0) return row - 1;
      fail<FileError>(
          "line {} has numbers where the columns' names should be; if there are no "
          "names, set header_line to 0, and if these are they, to {}",
          grid.line(row), grid.line(row));
    }
    const bool is_lone = used == 1 && row + 1 < grid.rows() && grid.used_width(row + 1) > 1;
    if (used <= widest && !(is_lone && widest > 1)) return row;
  }
  return 0;
}

Notation find_notation(const Grid& grid, size_t first_row, char delimiter) {
  constexpr int enough = 1000;
  int points = 0;
  int commas = 0;
  for (size_t row = first_row; row < grid.rows() && points + commas < enough; ++row) {
    if (!grid.holds(row, '.') && !grid.holds(row, ',')) continue;
    for (size_t column = 0; column < grid.width(row); ++column) {
      const bool with_point = parse_number(grid.cell(row, column), {'.', true}).has_value();
      const bool with_comma = parse_number(grid.cell(row, column), {',', true}).has_value();
      if (with_point != with_comma) ++(with_point ? points : commas);
    }
  }
  if (points == commas) return {delimiter == ';' ? ',' : '.', false};
  // Where cells disagree, "1,234" could be either, and is not guessed at.
  return {points > commas ? '.' : ',', points == 0 || commas == 0};
}

}  // namespace reel::io::csv
