find_package(doctest REQUIRED)
find_package(xtensor REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(reel_test_support STATIC ${support_sources})
target_include_directories(reel_test_support PUBLIC .)
target_link_libraries(reel_test_support PUBLIC reel reel_settings reel_internal_headers
                                               doctest::doctest fmt::fmt Threads::Threads)
target_compile_definitions(reel_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# The library is what must be optimised; the tests compile three times as fast without.
target_compile_options(reel_test_support PUBLIC -O0)

reel_precompile(reel_test_headers LINKS reel_test_support
                HEADERS <algorithm> <cmath> <reel/reel.hpp> <support/testing.hpp>)

# qemu 7.2 itself aborts when a forked child starts a thread.
set(without_forks --test-suite-exclude=fork)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(emulator_limits ${without_forks})
endif()

# reel_add_test(NAME [library...]) builds the current folder's *.cpp as NAME_test, and runs it with
# each instruction set. One that the processor lacks is reported as skipped.
function(reel_add_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE reel_test_support ${ARGN})
  target_precompile_headers(${name}_test REUSE_FROM reel_test_headers)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  foreach(isa IN LISTS reel_isas)
    add_test(NAME ${name}.${isa} COMMAND ${name}_test ${emulator_limits})
    set_tests_properties(${name}.${isa} PROPERTIES ENVIRONMENT REEL_ISA=${isa} SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
