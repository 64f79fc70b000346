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
  COMMAND ${python} -B -m tools.interop.formats $<TARGET_FILE:interop_formats>
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM USES_TERMINAL)

if(TARGET reel::keras)
  add_executable(interop_keras EXCLUDE_FROM_ALL keras_files.cpp)
  target_link_libraries(interop_keras PRIVATE reel::keras reel_settings)
  add_custom_command(TARGET interop POST_BUILD
    COMMAND ${python} -B -m tools.interop.keras_files $<TARGET_FILE:interop_keras>
    VERBATIM)
  add_dependencies(interop interop_keras)
endif()
