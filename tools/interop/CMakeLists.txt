# reel's side of `./run interop`. They are no part of `all`.
add_executable(interop_formats EXCLUDE_FROM_ALL formats.cpp)
target_link_libraries(interop_formats PRIVATE reel reel_settings)

if(TARGET reel::keras)
  add_executable(interop_keras EXCLUDE_FROM_ALL keras_files.cpp)
  target_link_libraries(interop_keras PRIVATE reel::keras reel_settings)
endif()
