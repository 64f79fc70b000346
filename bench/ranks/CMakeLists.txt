add_executable(reel_bench_ranks main.cpp ../training.cpp)
target_include_directories(reel_bench_ranks PRIVATE ..)
target_link_libraries(reel_bench_ranks PRIVATE reel::mpi reel_settings fmt::fmt)
