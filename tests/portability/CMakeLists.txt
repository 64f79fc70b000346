# No code compiled for a newer instruction set may be reachable on an older processor.
foreach(isa IN LISTS reel_isas)
  add_test(NAME portability.symbols.${isa}
           COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa}
                   "-DOBJECTS=$<TARGET_OBJECTS:reel_kernels_${isa}>"
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake)
endforeach()

find_program(qemu qemu-x86_64)
if(qemu AND "sse2" IN_LIST reel_isas AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # The first x86-64 processor: it has SSE2 and nothing later.
  set(oldest ${qemu} -cpu Opteron_G1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpmachine OUTPUT_VARIABLE machine)
  if(machine MATCHES conda)
    # conda-forge's C runtime needs SSE4.2.
    set(oldest ${qemu} -cpu Nehalem)
  endif()
  foreach(suite IN ITEMS core networks)
    add_test(NAME portability.no_avx.${suite}
             COMMAND ${oldest} $<TARGET_FILE:${suite}_test> ${without_forks})
  endforeach()
  file(GLOB recorded ${PROJECT_SOURCE_DIR}/tests/cases/recorded/*.jsonl)
  add_test(NAME portability.no_avx.cases COMMAND ${oldest} $<TARGET_FILE:run_cases> ${recorded})
endif()
