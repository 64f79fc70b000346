#pragma once

#include <reel/core/config.hpp>

namespace reel::fuzz {

/// Objects of one member, {KIND: config}: what reel writes for the layers, ops, losses, metrics,
/// optimizers and schedules of the recorded cases, and for some whole models.
const std::vector<Config>& config_seeds();

}  // namespace reel::fuzz
