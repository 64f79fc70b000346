# Defines LibHDF5::LibHDF5: HDF5's serial C library. CMake's own FindHDF5
# would make every user's project enable the C language.
find_path(LibHDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
find_library(LibHDF5_LIBRARY NAMES hdf5_serial hdf5 NAMES_PER_DIR)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibHDF5
  REQUIRED_VARS LibHDF5_LIBRARY LibHDF5_INCLUDE_DIR)

if(LibHDF5_FOUND AND NOT TARGET LibHDF5::LibHDF5)
  add_library(LibHDF5::LibHDF5 INTERFACE IMPORTED GLOBAL)
  target_include_directories(LibHDF5::LibHDF5 INTERFACE ${LibHDF5_INCLUDE_DIR})
  target_link_libraries(LibHDF5::LibHDF5 INTERFACE ${LibHDF5_LIBRARY})
endif()
