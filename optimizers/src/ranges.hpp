#pragma once

#include <reel/internal/option_ranges.hpp>

/// `require_range` of `options.member`, under the member's own name.
#define REEL_REQUIRE(options, member, range) ::reel::require_##range(#member, (options).member)
