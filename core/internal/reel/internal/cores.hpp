#pragma once

namespace reel {

/// The number of cores that this process's affinity mask and its container's CPU quota allow.
int usable_cores();

/// The core that the calling thread is on, or -1 if the system does not say.
int current_core();

/// Moves the calling thread to another core if it is on `core`. It stays free to run on any.
void leave_core(int core);
/// The tightest quota of this process's control group and its ancestors; infinite if there is none.
double cores_in_quota();

}  // namespace reel
