#pragma once

#include <reel/internal/recording.hpp>

namespace reel::detail {

/// What `Backward::give_through` does: runs `unfused` under a tape of its own, and differentiates
/// it.
void give_through(Backward& pass, const Backward::Unfused& unfused);

}  // namespace reel::detail
