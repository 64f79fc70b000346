#pragma once

#include <string_view>
#include <vector>

namespace reel {

/// An instruction set for which the kernels are compiled.
enum class Isa { sse2, avx2, avx512, neon64 };

/// "sse2", "avx2", "avx512" or "neon64".
std::string_view to_string(Isa isa);
/// The instruction sets that this processor and its operating system support, the best last.
std::vector<Isa> supported_isas();
/// The instruction set in use: the one that the environment's REEL_ISA names, or else the best.
Isa current_isa();
/// Makes all threads use `isa`; call it while no op is running. Throws if it is not supported.
void set_isa(Isa isa);

}  // namespace reel
