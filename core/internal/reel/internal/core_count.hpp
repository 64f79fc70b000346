#pragma once

namespace reel {

/// The number of cores that this process's affinity mask and its container's CPU quota allow.
int usable_cores();
/// The tightest quota of this process's control group and its ancestors; infinite if there is none.
double cores_in_quota();

}  // namespace reel
