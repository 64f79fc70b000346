# `interop` proves the file formats against Python's readers and writers. It is no part of `all`.
set(REEL_PYTHON "" CACHE STRING "The Python for `interop`; by default $REEL_PYTHON when it is built")

add_executable(interop_formats EXCLUDE_FROM_ALL formats.cpp)
target_link_libraries(interop_formats PRIVATE reel reel_settings)

if(REEL_PYTHON)
  set(python ${REEL_PYTHON})
else()
  set(python sh -c [[exec "${REEL_PYTHON:?name a Python with TensorBoard and Keras}" "$@"]] interop)
endif()
add_custom_target(interop
  COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/formats.py $<TARGET_FILE:interop_formats>
  VERBATIM USES_TERMINAL)
