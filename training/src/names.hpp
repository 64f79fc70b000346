// The names in logs, and looking them up.
#pragma once

#include <reel/internal/names.hpp>

namespace reel::detail {

/// What comes before a metric's name in the logs of validation.
inline constexpr std::string_view validation_prefix = "val_";

}  // namespace reel::detail
