#pragma once

namespace reel {

/// The number of cores that this process's affinity mask and its container's CPU quota allow.
int usable_cores();

}  // namespace reel
