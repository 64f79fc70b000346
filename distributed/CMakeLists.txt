# The optional component reel::mpi. It is built wherever MPI is found.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 COMPONENTS CXX GLOBAL)
if(NOT MPI_FOUND)
  message(STATUS "Leaving out reel::mpi, which needs MPI")
  return()
endif()

reel_add_component(mpi LINKS MPI::MPI_CXX)
