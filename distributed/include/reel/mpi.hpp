// Data-parallel training over MPI. Link reel::mpi, and start the program with mpirun.
#pragma once

#include <cstdint>
#include <reel/training/replicas.hpp>

namespace reel::mpi {

/// These must be the same on all ranks.
struct Options {
  /// Tensors travel together in buckets of up to this size. A larger tensor travels alone.
  int64_t bucket_bytes = 4 << 20;
  /// Whether each bucket of gradients sets off as soon as it is full, while the backward pass goes
  /// on. `./run bench --ranks N` times it both ways.
  bool overlap = false;
  /// The job ends if a rank has waited this many seconds for the others. It may be infinite.
  double timeout = 1800;
};

/// All the ranks of the job: `model.compile({…, .strategy = mpi::world()})`. With one rank, it is
/// that process alone. Throws ValueError for an option that is not positive.
///
/// The first call, which all ranks make, joins the job. It starts MPI, and stops it at exit, unless
/// the program has started it. It divides each host's cores among the ranks there, unless the
/// number of threads has been chosen, and gives the calling thread rank 0's random generator.
///
/// If a rank then exits, or makes another exchange than the others do, the job ends with a message.
/// One thread at a time may exchange.
Replicas world(const Options& options = {});

}  // namespace reel::mpi
