# A user's project. With -DREEL_SOURCE=DIR it builds reel as a subfolder instead of finding it.
cmake_minimum_required(VERSION 3.25)
project(user CXX)

if(REEL_SOURCE)
  add_subdirectory(${REEL_SOURCE} reel EXCLUDE_FROM_ALL)
else()
  find_package(reel REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(regression regression.cpp)
target_link_libraries(regression PRIVATE reel::reel)
target_compile_options(regression PRIVATE -Wall -Wextra -Wpedantic -Werror)

if("mpi" IN_LIST COMPONENTS)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks PRIVATE reel::mpi)
endif()
