#include "number.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

namespace reel::io::csv {

namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word(std::string_view cell, std::string_view lower_case) {
  return std::ranges::equal(cell, lower_case, [](char a, char b) { return to_lower(a) == b; });
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

bool take_thousands_separator(std::string_view& text, Notation notation) {
  // The last three are a no-break space, its narrow form and a typographic apostrophe.
  for (const char* separator : {" ", "'", "\u00A0", "\u202F", "\u2019"}) {
    if (take(text, separator)) return true;
  }
  return notation.grouped && take(text, notation.decimal == '.' ? "," : ".");
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || std::isnan(value)) return {};
  return value;
}

/// Respells "−1.234,5" as "-1234.5", and parses that.
std::optional<double> parse_local(std::string_view text, Notation notation) {
  std::string plain;
  if (take(text, "-") || take(text, "\u2212")) {
    plain += '-';
  } else if (take(text, "+") && text.starts_with('-')) {
    return std::nullopt;
  }
  size_t digits = leading_digits(text);
  const bool may_be_grouped = digits >= 1 && digits <= 3 && text[0] != '0';
  while (true) {
    plain += text.substr(0, digits);
    text.remove_prefix(digits);
    if (!may_be_grouped || text.empty() || text[0] == notation.decimal) break;
    if (!take_thousands_separator(text, notation)) break;
    digits = leading_digits(text);
    if (digits != 3) return std::nullopt;
  }
  if (take(text, {&notation.decimal, 1})) {
    plain += '.';
  } else if (text.starts_with('.')) {
    return std::nullopt;
  }
  return parse_plain(plain += text);
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, Notation notation) {
  if (notation.decimal == '.') {
    if (const std::optional<double> value = parse_plain(cell)) return value;
  }
  return parse_local(cell, notation);
}

bool is_number_in_any_notation(std::string_view cell) {
  return parse_number(cell, {'.', true}) || parse_number(cell, {',', true});
}

std::optional<double> parse_value(std::string_view cell, Notation notation) {
  if (const std::optional<double> value = parse_number(cell, notation)) return value;
  if (is_word(cell, "true")) return 1;
  if (is_word(cell, "false")) return 0;
  return std::nullopt;
}

bool is_missing(std::string_view cell) {
  for (const char* word : {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "?", "-"}) {
    if (is_word(cell, word)) return true;
  }
  return false;
}

}  // namespace reel::io::csv
