if(TARGET samples)
  # Once, and not for each instruction set: the other suites cover those.
  add_executable(samples_test samples_test.cpp)
  target_link_libraries(samples_test PRIVATE reel_test_support ZLIB::ZLIB)
  target_compile_definitions(samples_test PRIVATE REEL_SAMPLES="${PROJECT_BINARY_DIR}/samples")
  set_target_properties(samples_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(samples_test samples)
  add_test(NAME samples COMMAND samples_test)
endif()
