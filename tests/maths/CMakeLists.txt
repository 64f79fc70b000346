add_library(reel_ulps STATIC ulps/functions.cpp ulps/measure.cpp)
target_link_libraries(reel_ulps PUBLIC reel reel_settings fmt::fmt)

reel_add_test(maths reel_ulps)

add_executable(print_accuracy ulps/print_accuracy.cpp)
target_link_libraries(print_accuracy PRIVATE reel_ulps)
set_target_properties(print_accuracy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
