file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(reel_bench ${sources})
target_link_libraries(reel_bench PRIVATE reel reel_settings)

if(TARGET reel::mpi)
  add_subdirectory(ranks)
endif()
