# src/ is compiled once for each instruction set. Nothing here is installed.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(isas sse2 avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(isas neon64)
else()
  message(FATAL_ERROR "reel runs on x86-64 and AArch64, not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()
set(avx2_flags -mavx2 -mfma -mf16c)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl
                 -mprefer-vector-width=512)
if(REEL_EMULATE_AVX512)
  set(avx512_flags -DXSIMD_WITH_EMULATED=1 -Wno-psabi)
  target_compile_definitions(reel_core PRIVATE REEL_EMULATE_AVX512)
endif()

add_library(reel_kernels INTERFACE)
target_include_directories(reel_kernels INTERFACE internal)
target_link_libraries(reel_kernels INTERFACE reel_core)
target_include_directories(reel_internal_headers INTERFACE internal)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
foreach(isa IN LISTS isas)
  set(target reel_kernels_${isa})
  reel_add_objects(${target} ${sources})
  target_include_directories(${target} PRIVATE src)
  target_link_libraries(${target} PRIVATE reel_kernels xsimd)
  target_precompile_headers(${target} PRIVATE <xsimd/xsimd.hpp>)
  # Renaming xsimd's namespace keeps the linker from sharing its inline functions between sets.
  target_compile_definitions(${target} PRIVATE REEL_TARGET=${isa} xsimd=xsimd_${isa} NDEBUG)
  # Optimised in every build type. The two maths flags only drop errno and traps; results keep
  # their bits. Moves of raw elements cross types, hence no strict aliasing; integers wrap.
  target_compile_options(${target} PRIVATE ${${isa}_flags} -O2 -ftree-vectorize -fno-math-errno
    -fno-trapping-math -fno-strict-aliasing -fwrapv
    # A fuzzer learns nothing from the branches of a kernel, and counting them is slow.
    $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link>
    # GCC cannot see that the vectors which a short row leaves unset are never read.
    $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic -Wno-maybe-uninitialized>)
endforeach()
# GCC interleaves the vectors that map_loop.hpp puts abreast only if asked. It slows other kernels.
set(is_avx2 $<STREQUAL:$<TARGET_PROPERTY:NAME>,reel_kernels_avx2>)
set_source_files_properties(src/unary.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<AND:$<CXX_COMPILER_ID:GNU>,${is_avx2}>:-fschedule-insns;-fsched-pressure>")
set(reel_isas ${isas} PARENT_SCOPE)
