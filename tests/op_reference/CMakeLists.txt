add_executable(op_reference main.cpp)
target_link_libraries(op_reference PRIVATE reel reel_settings fmt::fmt)

set(page ${CMAKE_CURRENT_BINARY_DIR}/ops.md)
set(headers ${PROJECT_SOURCE_DIR}/ops/include/reel/ops)
add_test(NAME op_reference.generates COMMAND op_reference ${headers} ${page})
set_tests_properties(op_reference.generates PROPERTIES FIXTURES_SETUP op_reference)
add_test(NAME op_reference.is_current_or_build_update_op_reference
         COMMAND ${CMAKE_COMMAND} -E compare_files ${page} ${PROJECT_SOURCE_DIR}/docs/ops.md)
set_tests_properties(op_reference.is_current_or_build_update_op_reference
                     PROPERTIES FIXTURES_REQUIRED op_reference)

add_custom_target(update_op_reference
  COMMAND op_reference ${headers} ${PROJECT_SOURCE_DIR}/docs/ops.md)
