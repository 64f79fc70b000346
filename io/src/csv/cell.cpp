#include <reel/internal/csv_cell.hpp>

#include "number.hpp"

namespace reel::io {

std::string csv_cell(std::string_view text, std::string_view delimiters) {
  constexpr size_t nowhere = std::string_view::npos;
  const size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_formula =
      first != nowhere && text.find_first_of("=+-@") == first && !csv::parse_number(text);
  const bool is_quoted = text.empty() || text.find_first_of(delimiters) != nowhere ||
                         text.find_first_of("\"\r\n") != nowhere;
  std::string cell = is_quoted ? "\"" : "";
  if (is_formula) cell += '\'';
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  if (is_quoted) cell += '"';
  return cell;
}

}  // namespace reel::io
