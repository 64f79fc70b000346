#pragma once

#include <pthread.h>

namespace reel {

/// The number of cores that this process's affinity mask and its container's CPU quota allow.
int usable_cores();

/// The core that the calling thread is on, or -1 if the system does not say.
int current_core();

/// Moves a thread to another core if it runs or waits on `core`. It stays free to run on any.
void move_off_core(pthread_t thread, int core);

/// The tightest quota of this process's control group and its ancestors; infinite if there is none.
double cores_in_quota();

}  // namespace reel
