# The reel command. Without reel::keras it works on reel's own checkpoints.
find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(reel_cli ${sources})
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(reel_cli PROPERTIES OUTPUT_NAME reel INSTALL_RPATH $ORIGIN/${bin_to_lib})
target_link_libraries(reel_cli PRIVATE reel reel_settings reel_internal_headers CLI11::CLI11 fmt::fmt
                                       $<TARGET_NAME_IF_EXISTS:reel_keras>)
target_compile_definitions(reel_cli PRIVATE REEL_VERSION="${PROJECT_VERSION}"
                                            REEL_HAS_KERAS=$<TARGET_EXISTS:reel_keras>)
install(TARGETS reel_cli)
