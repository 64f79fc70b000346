# Runs one of endings.cpp, and checks how the job ends. The regexes follow `--`.
execute_process(COMMAND ${LAUNCH} ${RANKS} ${PROGRAM} ${ENDING}
                RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
message("${output}")

if(output MATCHES "time limit")
  message(FATAL_ERROR "The job hung")
elseif(status EQUAL 0 AND OUTCOME STREQUAL "fails" OR NOT status EQUAL 0 AND OUTCOME STREQUAL "succeeds")
  message(FATAL_ERROR "Expected a job that ${OUTCOME}, but its status is ${status}")
endif()

math(EXPR index "${CMAKE_ARGC} - 1")
while(NOT CMAKE_ARGV${index} STREQUAL "--")
  if(NOT output MATCHES "${CMAKE_ARGV${index}}")
    message(FATAL_ERROR "The job did not print \"${CMAKE_ARGV${index}}\"")
  endif()
  math(EXPR index "${index} - 1")
endwhile()
