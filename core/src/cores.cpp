#include <sched.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <reel/internal/cores.hpp>
#include <string>
#include <thread>

namespace reel {

namespace {

int cores_in_affinity_mask() {
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

/// A quota of "max" or -1, or none at all, is no limit.
double quota_in_cores(std::istream& quota_source, std::istream& period_source) {
  double quota = 0;
  double period = 0;
  const bool limited = quota_source >> quota && period_source >> period && quota > 0 && period > 0;
  return limited ? quota / period : HUGE_VAL;
}

}  // namespace

// Either version of control groups may be in use.
double cores_in_quota() {
  const std::filesystem::path root = "/sys/fs/cgroup";
  std::ifstream old_quota(root / "cpu/cpu.cfs_quota_us");
  std::ifstream old_period(root / "cpu/cpu.cfs_period_us");
  double cores = quota_in_cores(old_quota, old_period);

  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(3);; group = group.parent_path()) {
      std::ifstream limit(root / group.relative_path() / "cpu.max");
      cores = std::min(cores, quota_in_cores(limit, limit));
      if (!group.has_relative_path()) break;
    }
  }
  return cores;
}

#ifdef __linux__
int current_core() { return sched_getcpu(); }

void move_off_core(pthread_t thread, int core) {
  cpu_set_t allowed;
  if (core < 0 || pthread_getaffinity_np(thread, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
    pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}
#else
int current_core() { return -1; }
void move_off_core(pthread_t /*thread*/, int /*core*/) {}
#endif

int usable_cores() {
  const double cores = std::min<double>(cores_in_affinity_mask(), std::ceil(cores_in_quota()));
  return std::max(1, static_cast<int>(cores));
}

}  // namespace reel
