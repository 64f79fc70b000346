#include <reel/mpi.hpp>

int main() { return reel::mpi::world().sum(1) == 2 ? 0 : 1; }
