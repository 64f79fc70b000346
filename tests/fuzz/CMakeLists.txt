file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(reel_fuzz_targets STATIC ${sources})
# The event files' target needs the writer's checksums.
target_include_directories(reel_fuzz_targets PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/summary/src)
target_compile_definitions(reel_fuzz_targets PRIVATE REEL_RECORDED_CASES="${PROJECT_SOURCE_DIR}/tests/cases/recorded")
target_link_libraries(reel_fuzz_targets PUBLIC reel_test_support ZLIB::ZLIB)

add_executable(fuzz_test seeds_test.cpp)
target_link_libraries(fuzz_test PRIVATE reel_fuzz_targets)
set_target_properties(fuzz_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME fuzz.seeds COMMAND fuzz_test)

# Every build compiles libFuzzer's entry points; one with its coverage also links them.
add_library(reel_fuzz_entry OBJECT fuzzer.cpp)
target_link_libraries(reel_fuzz_entry PUBLIC reel_fuzz_targets)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  # The harness's own branches teach the fuzzer nothing, and counting them is slow.
  target_compile_options(reel_fuzz_targets PRIVATE -fno-sanitize=fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE reel_fuzz_entry)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
