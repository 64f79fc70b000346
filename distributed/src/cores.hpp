#pragma once

#include <mpi.h>

namespace reel::mpi {

/// Sets this rank's number of threads to its share of the host's cores, unless the user has chosen
/// one. All the ranks of `world` call it.
void share_cores(MPI_Comm world);

}  // namespace reel::mpi
