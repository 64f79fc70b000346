# The optional component reel::keras. It is built wherever HDF5 is found.
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(LibHDF5)
if(NOT LibHDF5_FOUND)
  message(STATUS "Leaving out reel::keras, which needs HDF5")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(reel_keras ${sources})
add_library(reel::keras ALIAS reel_keras)
set_target_properties(reel_keras PROPERTIES
  EXPORT_NAME keras POSITION_INDEPENDENT_CODE ON INSTALL_RPATH $ORIGIN
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(reel_keras PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(reel_keras PUBLIC reel PRIVATE
  fmt::fmt LibHDF5::LibHDF5 $<BUILD_INTERFACE:reel_settings> $<BUILD_INTERFACE:reel_internal_headers>)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/reel)
install(TARGETS reel_keras EXPORT reel-keras-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT reel-keras-targets NAMESPACE reel:: DESTINATION ${package_folder})
install(FILES ${PROJECT_SOURCE_DIR}/cmake/FindLibHDF5.cmake DESTINATION ${package_folder})
