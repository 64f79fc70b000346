file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(endurance_test ${sources} ../training/fixtures.cpp)
target_link_libraries(endurance_test PRIVATE reel_test_support)
target_precompile_headers(endurance_test REUSE_FROM reel_test_headers)
set_target_properties(endurance_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(suites memory out_of_memory threads)
set(steps 10000)
# An emulator is too slow for the long tests, and qemu 7.2 aborts when a forked child starts a thread.
if(NOT CMAKE_CROSSCOMPILING)
  list(APPEND suites fork)
  # ThreadSanitizer would need several times the memory of the large tensors.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
    list(APPEND suites large)
  endif()
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    list(APPEND suites unsanitized)
    set(steps $<IF:$<CONFIG:Debug>,${steps},1000000>)
  endif()
endif()
set_source_files_properties(memory_test.cpp PROPERTIES COMPILE_DEFINITIONS REEL_TRAINING_STEPS=${steps})

# Once, and not for each instruction set. Each suite has a process, and so a heap, of its own.
foreach(suite IN LISTS suites)
  add_test(NAME endurance.${suite} COMMAND endurance_test --test-suite=${suite})
  set_tests_properties(endurance.${suite} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200)
endforeach()
