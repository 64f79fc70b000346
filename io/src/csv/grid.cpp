#include "grid.hpp"

#include <algorithm>
#include <reel/internal/fail.hpp>

namespace reel::io::csv {

namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";

/// Copies cells towards the start of the text that holds them, which ends with a line feed.
struct Scanner {
  const char* from;
  const char* end;
  char* to;
  char delimiter;
  int64_t line = 1;
  int64_t unclosed_quote = 0;

  bool is_space(char c) const { return (c == ' ' || c == '\t') && c != delimiter; }
  bool ends_line() const { return *from == '\n' || (*from == '\r' && from[1] != '\n'); }

  void skip_spaces() {
    while (true) {
      if (is_space(*from)) {
        ++from;
      } else if (from[0] == no_break_space[0] && from[1] == no_break_space[1]) {
        from += 2;
      } else {
        return;
      }
    }
  }

  void copy_quoted() {
    const int64_t first_line = line;
    ++from;
    skip_spaces();
    for (; from < end - 1; ++from) {
      if (*from == '"' && *++from != '"') return;
      line += ends_line() ? 1 : 0;
      if (*from != '\r' || from[1] != '\n') *to++ = *from;
    }
    unclosed_quote = first_line;
  }

  void drop_spaces_back_to(const char* start) {
    while (to > start) {
      if (is_space(to[-1])) {
        --to;
      } else if (to[-1] == no_break_space[1] && to - 1 > start && to[-2] == no_break_space[0]) {
        to -= 2;
      } else {
        return;
      }
    }
  }

  /// Returns whether the row has another cell.
  bool copy_cell() {
    const char* const start = to;
    skip_spaces();
    if (*from == '"') copy_quoted();
    char next = 0;
    while ((next = *from++) != delimiter && next != '\n' && next != '\r') *to++ = next;
    drop_spaces_back_to(start);
    if (next == delimiter) return true;
    if (next == '\r' && *from == '\n') ++from;
    ++line;
    return false;
  }
};

}  // namespace

Grid::Grid(std::string text, size_t start, char delimiter) : text_(std::move(text)) {
  if (!text_.ends_with('\n')) text_ += '\n';
  char* const first = text_.data();
  Scanner scanner{first + start, first + text_.size(), first, delimiter};
  ends_.reserve(std::count_if(text_.begin(), text_.end(),
                              [=](char c) { return (c == delimiter) | (c == '\n'); }));
  while (scanner.from < scanner.end) {
    const Row row{static_cast<size_t>(scanner.to - first), ends_.size(), scanner.line};
    size_t length = 0;
    for (bool more = true; more;) {
      more = scanner.copy_cell();
      length = scanner.to - first - row.start;
      ends_.push_back(length);
    }
    if (length > UINT32_MAX) fail<FileError>("line {} is longer than 4 GiB", row.line);
    if (length == 0) {
      ends_.resize(row.first_cell);
    } else {
      rows_.push_back(row);
    }
  }
  rows_.push_back({0, ends_.size(), scanner.line});
  unclosed_quote_ = scanner.unclosed_quote;
}

size_t Grid::used_width(size_t row) const {
  size_t count = width(row);
  while (cell(row, count - 1).empty()) --count;
  return count;
}

}  // namespace reel::io::csv
