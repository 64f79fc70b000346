# Both programs compute sum(exp(x)). The one that calls by name must hold every symbol below, which
# shows that a missing one was dropped and not merely renamed.
cmake_minimum_required(VERSION 4.4)

set(called "Map<reel::kernels::Exp," "kernels::Reduce<")
set(not_called
  "reel::schemas(" "::Matmul" "reel::take(" "kernels::Gather::"
  "kernels::RandomDrop<"
  # These share their object files with what is called.
  "Map<reel::kernels::Arcsin," "::L2Loss")

foreach(program BY_FUNCTION BY_NAME)
  execute_process(COMMAND ${NM} -C ${${program}} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  foreach(symbol IN LISTS called not_called)
    string(FIND "${symbols}" "${symbol}" position)
    list(FIND called "${symbol}" index)
    if(program STREQUAL "BY_FUNCTION" AND index EQUAL -1)
      if(position GREATER -1)
        message(SEND_ERROR "${BY_FUNCTION} carries ${symbol}, which it never calls")
      endif()
    elseif(position EQUAL -1)
      message(SEND_ERROR "${${program}} lacks ${symbol}")
    endif()
  endforeach()
endforeach()
