cmake_minimum_required(VERSION 4.4)
project(reel VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Eager tensors, a gradient tape and Keras's training loop for C++23")

if((CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "reel needs GCC 16 or Clang 22, or later, but ${CMAKE_CXX_COMPILER} is "
                      "version ${CMAKE_CXX_COMPILER_VERSION}. environment.yml lists a toolchain.")
endif()

option(REEL_BUILD_KERAS "Build reel::keras, where HDF5 is found" ON)
option(REEL_BUILD_MPI "Build reel::mpi, where MPI is found" ON)
option(REEL_BUILD_CLI "Build the reel command" ${PROJECT_IS_TOP_LEVEL})
option(REEL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(REEL_BUILD_SAMPLES "Build the sample trainers" ${PROJECT_IS_TOP_LEVEL})
option(REEL_BUILD_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(REEL_EMULATE_AVX512 "Test the 16-lane kernels on any x86-64, through xsimd 13 or later" OFF)
option(REEL_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(xsimd REQUIRED)
find_package(ZLIB REQUIRED)

include(cmake/modules.cmake)
include(cmake/components.cmake)

add_library(reel)
add_library(reel::reel ALIAS reel)
set_target_properties(reel PROPERTIES
  LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(reel PUBLIC cxx_std_23)
target_include_directories(reel PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(NOT BUILD_SHARED_LIBS)
  # A program keeps only the ops and kernels that it calls.
  target_link_options(reel INTERFACE $<IF:$<PLATFORM_ID:Darwin>,LINKER:-dead_strip,LINKER:--gc-sections>)
endif()

# Each folder depends only on those before it.
add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(ops)
add_subdirectory(autograd)
add_subdirectory(losses)
add_subdirectory(metrics)
add_subdirectory(optimizers)
add_subdirectory(layers)
add_subdirectory(io)
add_subdirectory(summary)
add_subdirectory(training)

if(REEL_BUILD_KERAS)
  add_subdirectory(keras)
endif()
if(REEL_BUILD_MPI)
  add_subdirectory(distributed)
endif()
if(REEL_BUILD_CLI)
  add_subdirectory(cli)
endif()

include(cmake/install.cmake)
include(cmake/package.cmake)

if(REEL_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(REEL_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(REEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/interop)
endif()
