#!/usr/bin/env bash
# usage: launch.sh RANKS PROGRAM [ARGUMENT...]
# Starts a job on this host alone, with Open MPI, whoever the user is and however few the cores.
set -euo pipefail

# Shared memory between the ranks, and loopback to the launcher.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=127.0.0.0/8
# Containers often forbid one process to read another's memory.
export OMPI_MCA_btl_vader_single_copy_mechanism=none
# mpirun gives each rank a terminal, even when its own output goes to a file.
[[ -t 1 ]] || export TERM=dumb
# Unbound, so that each rank can use its whole share of the cores.
exec mpirun --allow-run-as-root --oversubscribe --bind-to none -n "$@"
