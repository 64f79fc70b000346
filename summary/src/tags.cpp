#include "tags.hpp"

#include <algorithm>
#include <bit>
#include <clocale>
#include <cwctype>
#include <reel/internal/reader.hpp>

namespace reel::summary {

namespace {

constexpr char32_t not_utf8 = ~char32_t{0};

struct Character {
  char32_t code;
  std::string_view bytes;
};

/// Removes the first character from `text`, or one byte if that starts none.
Character take_character(std::string_view& text) {
  const auto take = [&](char32_t code, size_t length) {
    const Character taken{code, text.substr(0, length)};
    text.remove_prefix(length);
    return taken;
  };
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return take(lead, 1);
  if (length == 1 || length > 4 || length > text.size()) return take(not_utf8, 1);
  char32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return take(not_utf8, 1);
    code = code << 6 | (text[i] & 0x3F);
  }
  constexpr char32_t smallest[] = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  if (code < smallest[length - 2] || code > 0x10FFFF || is_surrogate) return take(not_utf8, 1);
  return take(code, length);
}

constexpr bool is_plain(char32_t c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '-' && c <= '9') || c == '_';
}

bool is_allowed(char32_t code) {
  if (code < 0x80 || code == not_utf8) return is_plain(code);
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return unicode == nullptr || iswalnum_l(code, unicode) != 0;
}

}  // namespace

std::string clean(std::string_view name) {
  while (name.starts_with('/')) name.remove_prefix(1);
  if (std::ranges::all_of(name, is_plain)) return std::string(name);
  std::string cleaned;
  while (!name.empty()) {
    const Character next = take_character(name);
    cleaned += is_allowed(next.code) ? next.bytes : "_";
  }
  return cleaned;
}

std::string make_tag(std::string_view name, std::string_view family, std::string_view scope) {
  std::string own = clean(name);
  while (own.ends_with('/')) own.pop_back();
  if (own.empty()) fail<ValueError>("a summary needs a name, but got {}", io::excerpt(name));
  if (family.empty() && scope.empty()) return own;
  const std::string group = as_prefix(family);
  return fmt::format("{0}{1}{0}{2}", group, scope, own);
}

std::string as_prefix(std::string_view name) {
  std::string prefix = clean(name);
  if (!prefix.empty() && !prefix.ends_with('/')) prefix += '/';
  return prefix;
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    const Character next = take_character(text);
    valid += next.code == not_utf8 ? "\xEF\xBF\xBD" : next.bytes;
  }
  return valid;
}

}  // namespace reel::summary
