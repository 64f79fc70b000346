# The settings that all of reel's own code is compiled with. None of them reaches users.
add_library(reel_settings INTERFACE)
target_compile_features(reel_settings INTERFACE cxx_std_23)
target_compile_options(reel_settings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -ffunction-sections -fdata-sections
  $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>
  $<$<BOOL:${REEL_WARNINGS_AS_ERRORS}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # For doctest's __COUNTER__ and <ciso646>. Given only to the tests, they would precede -Wpedantic.
  target_compile_options(reel_settings INTERFACE -Wno-c2y-extensions -Wno-cpp)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # GCC would clear small structs with `rep stos`, which takes as long to start as a small op takes.
  target_compile_options(reel_settings INTERFACE -mstringop-strategy=libcall)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # These notes are about linking with code from before GCC 10.
  target_compile_options(reel_settings INTERFACE -Wno-psabi)
endif()

# reel_precompile(NAME HEADERS header... LINKS library...)
#
# Parses these headers once, for targets that link the same libraries to REUSE_FROM. Reading them
# takes longer than compiling most of our files.
function(reel_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LINKS")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${arg_LINKS})
  target_precompile_headers(${name} PRIVATE ${arg_HEADERS})
endfunction()

reel_precompile(reel_common_headers LINKS reel_settings fmt::fmt Threads::Threads HEADERS
  <algorithm> <array> <cmath> <functional> <map> <memory> <optional> <span> <string> <vector>
  <fmt/format.h> <fmt/ranges.h>)
set_target_properties(reel_common_headers PROPERTIES POSITION_INDEPENDENT_CODE ON)

# Makes `target` an object library whose code goes into the reel library.
function(reel_add_objects target)
  add_library(${target} OBJECT ${ARGN})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(${target} PRIVATE reel_settings)
  target_sources(reel PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# reel_add_module(NAME [USES module...] [LINKS library...] [HEADER_LIBRARIES library...])
#
# Builds the current folder as the object library reel_NAME, from
#   include/   the public headers, which are installed;
#   internal/  headers for the modules that use this one;
#   src/       everything private.
# A module sees the headers of those it USES and no others, so a wrong-way include does not compile.
function(reel_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS;HEADER_LIBRARIES")
  set(folder ${CMAKE_CURRENT_SOURCE_DIR})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  list(TRANSFORM arg_USES PREPEND reel_)

  reel_add_objects(reel_${name} ${sources})
  target_precompile_headers(reel_${name} REUSE_FROM reel_common_headers)
  target_include_directories(reel_${name} PRIVATE src)
  target_link_libraries(reel_${name} PUBLIC ${arg_USES} ${arg_LINKS} PRIVATE ${arg_HEADER_LIBRARIES})
  target_link_libraries(reel PRIVATE ${arg_LINKS})
  if(EXISTS ${folder}/internal)
    target_include_directories(reel_${name} PUBLIC internal)
    target_include_directories(reel_internal_headers INTERFACE ${folder}/internal)
  endif()
  if(EXISTS ${folder}/include)
    target_include_directories(reel_${name} PUBLIC include)
    target_include_directories(reel PUBLIC $<BUILD_INTERFACE:${folder}/include>)
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()

# Every module's internal/ folder, for the tests and the optional components.
add_library(reel_internal_headers INTERFACE)
