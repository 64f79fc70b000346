find_package(CLI11 REQUIRED)

# Each NAME.cpp is the target sample_NAME and the program samples/NAME; `samples` builds them all.
add_custom_target(samples)
function(add_sample name source)
  add_executable(sample_${name} ${source})
  set_target_properties(sample_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(sample_${name} PRIVATE reel::reel reel_settings CLI11::CLI11 fmt::fmt)
  add_dependencies(samples sample_${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_sample(${name} ${source})
endforeach()

if(TARGET reel::mpi)
  add_sample(train_mpi train.cpp)
  target_link_libraries(sample_train_mpi PRIVATE reel::mpi)
  target_compile_definitions(sample_train_mpi PRIVATE WITH_MPI)
endif()
