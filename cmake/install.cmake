include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/reel)
install(TARGETS reel EXPORT reel-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT reel-targets NAMESPACE reel:: DESTINATION ${package_folder})

configure_package_config_file(cmake/reel-config.cmake.in reel-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(reel-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/reel-config.cmake ${PROJECT_BINARY_DIR}/reel-config-version.cmake
              cmake/FindLibZip.cmake
        DESTINATION ${package_folder})

# All that an installation needs built.
add_custom_target(reel_installable)
foreach(target reel reel_keras reel_mpi reel_cli)
  if(TARGET ${target})
    add_dependencies(reel_installable ${target})
  endif()
endforeach()
