#pragma once

#include <string>
#include <string_view>

namespace reel::summary {

/// `name` with no leading slashes, and "_" for each character that a tag cannot have.
std::string clean(std::string_view name);
/// The same, ending with a slash unless it is empty.
std::string as_prefix(std::string_view name);
/// The tag for `name` within `scope`, which `as_prefix` gave. Throws
/// ValueError if no name is left.
std::string make_tag(std::string_view name, std::string_view family = {},
                     std::string_view scope = {});
/// `text` with U+FFFD for each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

}  // namespace reel::summary
