if(NOT TARGET reel::mpi OR CMAKE_CROSSCOMPILING)
  return()
endif()

add_library(distributed_fixtures STATIC ../training/fixtures.cpp)
target_link_libraries(distributed_fixtures PUBLIC reel_test_support reel::mpi)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(distributed_test ${sources} ranks.cpp)
target_link_libraries(distributed_test PRIVATE distributed_fixtures)
add_executable(distributed_endings endings.cpp)
target_link_libraries(distributed_endings PRIVATE distributed_fixtures MPI::MPI_CXX)
set_target_properties(distributed_test distributed_endings PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(launch ${PROJECT_SOURCE_DIR}/tools/launch.sh)
# The ranks may outnumber the cores. The launcher stops a job that hangs before CTest stops it.
# Open MPI never frees much of what it allocates, in plugins that a suppression cannot name.
function(add_job_test name ranks)
  add_test(NAME distributed.${name} COMMAND ${ARGN})
  set_tests_properties(distributed.${name} PROPERTIES TIMEOUT 150 PROCESSORS ${ranks} ENVIRONMENT
    "OMPI_MCA_mpi_yield_when_idle=1;OMPI_MCA_odls_base_sigkill_timeout=0;MPIEXEC_TIMEOUT=120;REEL_NUM_THREADS=;ASAN_OPTIONS=detect_leaks=0")
endfunction()

foreach(ranks 2 3)
  add_job_test(ranks_${ranks} ${ranks} ${launch} ${ranks} $<TARGET_FILE:distributed_test>)
endforeach()

# add_ending(NAME RANKS succeeds|fails REGEX...): the job ends so, and prints a match for each regex.
function(add_ending name ranks outcome)
  add_job_test(${name} ${ranks} ${CMAKE_COMMAND} -DLAUNCH=${launch} -DRANKS=${ranks}
    -DPROGRAM=$<TARGET_FILE:distributed_endings> -DENDING=${name} -DOUTCOME=${outcome}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check_ending.cmake -- ${ARGN})
endfunction()

add_ending(last_throws 3 fails "error: bad batch" "rank 2 exited while rank 0 was still at work")
add_ending(chief_throws 2 fails "error: bad batch" "rank 0 exited while rank 1 was still at work")
add_ending(uncaught 2 fails "bad batch" "rank 1 .*signal 6")
add_ending(killed 3 fails "rank 2 .*signal 9")
add_ending(quits 2 fails "rank 1 exited while rank 0 was still at work")
add_ending(carries_on 3 fails "rank 0 is summing while rank 2 is broadcasting")
add_ending(other_model 2 fails "rank 1 is broadcasting other tensors")
add_ending(backward_throws 2 fails "rank 1 failed within an exchange: .*bad gradient")
add_ending(stuck 2 fails "rank 0 has waited 2 s for the others")
add_ending(own_mpi 2 succeeds "the chosen threads remain" "MPI_Finalize has been called")
add_ending(one_rank 1 succeeds "trained on 1 rank, with no strategy")
