# The optional component reel::keras. It is built wherever HDF5 is found.
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(LibHDF5)
if(NOT LibHDF5_FOUND)
  message(STATUS "Leaving out reel::keras, which needs HDF5")
  return()
endif()

reel_add_component(keras LINKS LibHDF5::LibHDF5)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/FindLibHDF5.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/reel)
