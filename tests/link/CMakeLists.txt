# AddressSanitizer registers every global, which keeps alive all that they point to.
if(BUILD_SHARED_LIBS OR CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  return()
endif()

foreach(program by_function by_name)
  add_executable(link_${program} ${program}.cpp)
  target_link_libraries(link_${program} PRIVATE reel reel_settings)
  add_test(NAME link.${program} COMMAND link_${program})
endforeach()

add_test(NAME link.carries_only_what_it_calls
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DBY_FUNCTION=$<TARGET_FILE:link_by_function>
          -DBY_NAME=$<TARGET_FILE:link_by_name> -P ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake)
