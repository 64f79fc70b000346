// The instruction set that this copy of the kernels is for.
//
// All that kernels define lies in a namespace named after it, or has it as a template argument:
// the linker would otherwise keep one copy of an inline function, perhaps the AVX one, for all.
// For the same reason kernels use no containers, algorithms or formatting from other libraries.
#pragma once

#include <reel/core/threads.hpp>
#include <reel/internal/pool.hpp>
#include <reel/kernels/launch.hpp>
#include <xsimd/xsimd.hpp>

namespace reel::kernels::inline REEL_TARGET {

inline constexpr Isa target = Isa::REEL_TARGET;

#if XSIMD_WITH_EMULATED
using Arch = xsimd::emulated<512>;
#elif defined(__AVX512F__)
using Arch = xsimd::avx512bw;
#elif defined(__AVX2__)
using Arch = xsimd::fma3<xsimd::avx2>;
#elif defined(__x86_64__)
using Arch = xsimd::sse2;
#else
using Arch = xsimd::neon64;
#endif

inline constexpr int vector_registers = target == Isa::avx512 || target == Isa::neon64 ? 32 : 16;

using pool::Scratch;

}  // namespace reel::kernels::inline REEL_TARGET

/// Instantiates a kernel for this instruction set.
#define REEL_INSTANTIATE(...) template void __VA_ARGS__::run<target>() const;
/// The same for Kernel<float> and Kernel<double>.
#define REEL_INSTANTIATE_FLOATS(Kernel) \
  REEL_INSTANTIATE(Kernel<float>)       \
  REEL_INSTANTIATE(Kernel<double>)

/// Unrolls the next loop, of a constant count, in full, so that its arrays live in registers.
#define REEL_UNROLL _Pragma("GCC unroll 32")
