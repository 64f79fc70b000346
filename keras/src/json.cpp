#include "json.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace reel::keras {

namespace {

/// Python's spelling, and Config's.
constexpr std::pair<std::string_view, std::string_view> non_finite[] = {
    {"Infinity", "\"inf\""}, {"-Infinity", "\"-inf\""}, {"NaN", "\"nan\""}};

}  // namespace

Config parse_json(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  for (bool in_string = false; !text.empty();) {
    std::string_view read = text.substr(0, in_string && text[0] == '\\' ? 2 : 1);
    std::string_view written = read;
    if (read == "\"") in_string = !in_string;
    for (const auto& spellings : non_finite) {
      if (!in_string && text.starts_with(spellings.first)) std::tie(read, written) = spellings;
    }
    strict += written;
    text.remove_prefix(read.size());
  }
  return Config::parse(strict);
}

std::string dump_json(const Config& value) {
  if (!value.is_list() && !value.is_object()) {
    std::string text = value.dump();
    for (const auto& [python, ours] : non_finite) {
      if (value.is_number() && text == ours) text = python;
    }
    return text;
  }
  const std::vector<Config>& items = value.is_list() ? value.as_list() : value.values();
  std::string text(1, value.is_list() ? '[' : '{');
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += ", ";
    if (value.is_object()) text += Config(value.keys()[i]).dump() + ": ";
    text += dump_json(items[i]);
  }
  return text + (value.is_list() ? ']' : '}');
}

std::string_view class_of(const Config& value) {
  const Config& name = member(value, "class_name");
  return name.is_string() ? std::string_view(name.as_string()) : "";
}

bool is_off(const Config& value) { return value.is_null() || value == false || value == 0; }

std::vector<size_t> sorted_by_key(const Config& object) {
  std::vector<size_t> order(object.keys().size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, [&](size_t a, size_t b) { return object.keys()[a] < object.keys()[b]; });
  return order;
}

bool is_among(std::string_view word, std::string_view words) {
  for (size_t start = 0, end = 0; end < words.size(); start = end + 1) {
    end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == word) return true;
  }
  return false;
}

}  // namespace reel::keras
