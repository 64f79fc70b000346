reel_add_test(training)
target_compile_definitions(training_test PRIVATE REEL_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
