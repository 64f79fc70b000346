find_package(CLI11 REQUIRED)

# Each NAME.cpp is the target sample_NAME and the program samples/NAME; `samples` builds them all.
add_custom_target(samples)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(sample_${name} ${source})
  set_target_properties(sample_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(sample_${name} PRIVATE reel::reel reel_settings CLI11::CLI11 fmt::fmt)
  add_dependencies(samples sample_${name})
endforeach()
