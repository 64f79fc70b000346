if(TARGET reel::keras)
  reel_add_test(keras reel::keras LibHDF5::LibHDF5)
endif()
