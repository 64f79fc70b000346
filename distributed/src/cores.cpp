#include "cores.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <reel/core/threads.hpp>
#include <reel/internal/cores.hpp>
#include <vector>

namespace reel::mpi {

namespace {

/// For each core, 1 if this process may run on it. Without affinity, one entry stands for them all.
std::vector<int> allowed_cores() {
#ifdef __linux__
  std::vector<int> allowed(CPU_SETSIZE, 1);
  if (cpu_set_t mask; sched_getaffinity(0, sizeof mask, &mask) == 0) {
    for (int core = 0; core < CPU_SETSIZE; ++core) allowed[core] = CPU_ISSET(core, &mask) ? 1 : 0;
  }
  return allowed;
#else
  return {1};
#endif
}

/// The most ranks that may run on any one of this rank's cores. The launcher may have bound each
/// rank to cores of its own, several to a socket, or none at all.
int ranks_on_own_cores(MPI_Comm host) {
  const std::vector<int> allowed = allowed_cores();
  std::vector<int> ranks(allowed.size());
  MPI_Allreduce(allowed.data(), ranks.data(), static_cast<int>(ranks.size()), MPI_INT, MPI_SUM,
                host);
  int most = 1;
  for (size_t core = 0; core < ranks.size(); ++core)
    most = std::max(most, allowed[core] * ranks[core]);
  return most;
}

bool threads_were_chosen() {
  const char* chosen = std::getenv("REEL_NUM_THREADS");
  return (chosen != nullptr && *chosen != '\0') || num_threads() != usable_cores();
}

}  // namespace

void share_cores(MPI_Comm world) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  int ranks_on_host = 1;
  MPI_Comm_size(host, &ranks_on_host);
  const int by_affinity = usable_cores() / ranks_on_own_cores(host);
  MPI_Comm_free(&host);

  if (ranks_on_host == 1 || threads_were_chosen()) return;
  // A container's quota is for all the ranks in it, wherever they run.
  const double share = std::min<double>(by_affinity, cores_in_quota() / ranks_on_host);
  set_num_threads(std::max(1, static_cast<int>(share)));
}

}  // namespace reel::mpi
