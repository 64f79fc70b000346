#pragma once

#include <optional>
#include <string_view>

namespace reel::io::csv {

/// Whatever the locale, which could otherwise change the bytes of UTF-8.
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

/// How a file writes its numbers.
struct Notation {
  char decimal = '.';
  /// Whether the other of '.' and ',' is known to separate thousands. Spaces and apostrophes may.
  bool grouped = false;
};

/// The number that is the whole of `cell`, if any. NaN is none.
std::optional<double> parse_number(std::string_view cell, Notation notation = {});
/// Whether `cell` is a number with one decimal mark or the other.
bool is_number_in_any_notation(std::string_view cell);
/// `parse_number`, also reading true as 1 and false as 0.
std::optional<double> parse_value(std::string_view cell, Notation notation);
/// Whether `cell` is empty, or one of the usual words for no value.
bool is_missing(std::string_view cell);

}  // namespace reel::io::csv
