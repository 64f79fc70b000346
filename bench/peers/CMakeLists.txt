# A project of its own, so that nothing of libtorch's reaches reel's build.
cmake_minimum_required(VERSION 4.4)
project(reel_peers CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Not find_package(Torch), which would want protobuf's development files too.
find_path(torch_headers ATen/ATen.h REQUIRED)
find_library(torch_cpu torch_cpu REQUIRED)
find_library(c10 c10 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(libtorch_bench ${sources})
target_compile_features(libtorch_bench PRIVATE cxx_std_23)
target_include_directories(libtorch_bench SYSTEM PRIVATE ${torch_headers} ${torch_headers}/torch/csrc/api/include)
target_link_libraries(libtorch_bench PRIVATE ${torch_cpu} ${c10})
# libtorch's own newer C++ runtime, found at run time beside it, defines what the system's lacks.
target_link_options(libtorch_bench PRIVATE LINKER:--allow-shlib-undefined)
