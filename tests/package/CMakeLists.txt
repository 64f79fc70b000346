# Installs this build, then builds and runs a user's project against the installed package.
if(NOT CMAKE_CROSSCOMPILING)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
  add_test(NAME package.install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  if(TARGET reel::mpi)
    set(components mpi)
    add_test(NAME package.mpi COMMAND ${PROJECT_SOURCE_DIR}/tools/launch.sh 2 ${CMAKE_CURRENT_BINARY_DIR}/user/ranks)
    set_tests_properties(package.mpi PROPERTIES FIXTURES_REQUIRED user_built TIMEOUT 60
                         ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
  endif()
  add_test(NAME package.find_package
           COMMAND ${CMAKE_CTEST_COMMAND}
                   --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/user ${CMAKE_CURRENT_BINARY_DIR}/user
                   --build-generator ${CMAKE_GENERATOR}
                   --build-options "-DCMAKE_PREFIX_PATH=${prefix}" -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                                   "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}" -DCOMPONENTS=${components}
                   --test-command regression)
  set_tests_properties(package.install PROPERTIES FIXTURES_SETUP installed)
  set_tests_properties(package.find_package PROPERTIES FIXTURES_REQUIRED installed FIXTURES_SETUP user_built)
endif()

# Never built here; this puts the user's file before clang-tidy.
add_executable(package_user EXCLUDE_FROM_ALL user/regression.cpp)
target_link_libraries(package_user PRIVATE reel)
