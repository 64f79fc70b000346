# A user's project. Given REEL_URL and REEL_COMMIT, it fetches and builds reel instead of finding it.
cmake_minimum_required(VERSION 4.4)
project(user CXX)

if(REEL_URL)
  include(FetchContent)
  FetchContent_Declare(reel GIT_REPOSITORY ${REEL_URL} GIT_TAG ${REEL_COMMIT})
  FetchContent_MakeAvailable(reel)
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
