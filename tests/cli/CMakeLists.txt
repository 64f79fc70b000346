if(TARGET reel_cli AND TARGET sample_csv AND NOT CMAKE_CROSSCOMPILING)
  # Once, and not for each instruction set: the other suites cover those.
  add_executable(cli_test cli_test.cpp)
  target_link_libraries(cli_test PRIVATE reel_test_support)
  target_compile_definitions(cli_test PRIVATE REEL_COMMAND="$<TARGET_FILE:reel_cli>"
    REEL_CSV_SAMPLE="$<TARGET_FILE:sample_csv>" REEL_HAS_KERAS=$<TARGET_EXISTS:reel_keras>)
  set_target_properties(cli_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(cli_test reel_cli sample_csv)
  add_test(NAME cli COMMAND cli_test)
endif()
