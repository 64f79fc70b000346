#include "grid.hpp"

#include <algorithm>
#include <cstring>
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
  std::vector<uint32_t> plain_ends{};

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
      if (*from == '"') {
        ++from;
        if (*from != '"') return;
      }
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

  void copy_row(std::vector<uint32_t>& ends) {
    const char* const start = to;
    const size_t plain = std::strcspn(from, delimiter == '\t' ? "\n\r\" \xC2" : "\n\r\" \xC2\t");
    if (from[plain] == '\n' || from[plain] == '\r') {
      // With no quote or space to heed, cells of any lengths cost no mispredicted branch.
      plain_ends.resize(std::max(plain_ends.size(), plain + 1));
      uint32_t* cell_end = plain_ends.data();
      char* const row = to;
      size_t length = 0;
      const char separator = delimiter;
      for (const char c : std::string_view(from, plain)) {
        row[length] = c;
        *cell_end = length;
        cell_end += c == separator ? 1 : 0;
        length += c == separator ? 0 : 1;
      }
      ends.insert(ends.end(), plain_ends.data(), cell_end);
      from += plain;
      to += length;
    }
    for (bool more = true; more;) {
      more = copy_cell();
      ends.push_back(to - start);
    }
  }
};

}  // namespace

Grid::Grid(std::string text, size_t start, char delimiter) : text_(std::move(text)) {
  text_.append(padding, '\n');
  char* const first = text_.data();
  Scanner scanner{first + start, first + text_.size(), first, delimiter};
  ends_.reserve(
      std::ranges::count_if(text_, [=](char c) { return (c == delimiter) | (c == '\n'); }));
  while (scanner.from < scanner.end) {
    const Row row{static_cast<size_t>(scanner.to - first), ends_.size(), scanner.line};
    scanner.copy_row(ends_);
    const size_t length = scanner.to - first - row.start;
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
