#pragma once

#include <string>
#include <string_view>

namespace reel::io {

/// A cell that neither a spreadsheet nor a reader that splits at any of `delimiters` takes for
/// anything but this text.
std::string csv_cell(std::string_view text, std::string_view delimiters);

}  // namespace reel::io
