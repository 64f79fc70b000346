#pragma once

#include <reel/core/config.hpp>
#include <span>

#include "target.hpp"

namespace reel::fuzz {

/// `json` with one value removed, repeated or replaced: by an extreme, by another of its own, or by
/// one from `donors` that has the same key. Empty if it is malformed.
std::string mutate_json(std::string_view json, Random& random, std::span<const Config> donors = {});

}  // namespace reel::fuzz
