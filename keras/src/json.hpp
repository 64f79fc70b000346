// JSON as Python writes it, and small helpers for reading what Keras put in it.
#pragma once

#include <reel/core/config.hpp>
#include <reel/internal/descriptions.hpp>

namespace reel::keras {

using detail::member;

/// These also take and give Infinity, -Infinity and NaN.
Config parse_json(std::string_view text);
std::string dump_json(const Config& value);

/// Its "class_name", or "".
std::string_view class_of(const Config& value);
/// Whether `value` is null, false or 0, as an option is that asks for nothing.
bool is_off(const Config& value);
/// An object's indices, in order of key: the order in which Keras flattens a dict.
std::vector<size_t> sorted_by_key(const Config& object);
/// Whether `word` is among `words`, which are separated by spaces.
bool is_among(std::string_view word, std::string_view words);

}  // namespace reel::keras
