# reel_add_component(NAME LINKS library...)
#
# Builds the current folder's include/ and src/ as reel::NAME: a library of its own, which uses
# reel, and which reel never uses. reel-config.cmake.in says what its users must find to link it.
function(reel_add_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS")
  set(target reel_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(${target} ${sources})
  add_library(reel::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PUBLIC reel PRIVATE
    fmt::fmt ${arg_LINKS} $<BUILD_INTERFACE:reel_settings> $<BUILD_INTERFACE:reel_internal_headers>)

  install(TARGETS ${target} EXPORT reel-${name}-targets)
  install(DIRECTORY include/ TYPE INCLUDE)
  install(EXPORT reel-${name}-targets NAMESPACE reel:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/reel)
endfunction()
