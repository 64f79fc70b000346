#include <fmt/ranges.h>

#include <cstdlib>
#include <reel/core/isa.hpp>
#include <reel/internal/active_isa.hpp>
#include <reel/internal/fail.hpp>
#include <utility>

namespace reel {

constinit int detail::chosen_isa = -1;

namespace {

Isa supported_isa_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Isa isa : supported_isas()) {
    if (names.emplace_back(to_string(isa)) == name) return isa;
  }
  fail<ValueError>("this processor cannot run \"{}\": it has {}", name, fmt::join(names, ", "));
}

}  // namespace

std::string_view to_string(Isa isa) {
  constexpr std::string_view names[] = {"sse2", "avx2", "avx512", "neon64"};
  return names[std::to_underlying(isa)];
}

std::vector<Isa> supported_isas() {
#if defined(REEL_EMULATE_AVX512)
  return {Isa::sse2, Isa::avx512};
#elif defined(__x86_64__)
  // Unlike xsimd 8's detection, these builtins also ask whether the system saves the registers.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("f16c"))
    return {Isa::sse2};
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    return {Isa::sse2, Isa::avx2, Isa::avx512};
  }
  return {Isa::sse2, Isa::avx2};
#else
  return {Isa::neon64};
#endif
}

Isa current_isa() {
  if (__atomic_load_n(&detail::chosen_isa, __ATOMIC_RELAXED) < 0) {
    const char* forced = std::getenv("REEL_ISA");
    set_isa(forced == nullptr || *forced == '\0'
                ? supported_isas().back()
                : with_context("REEL_ISA", [&] { return supported_isa_named(forced); }));
  }
  return static_cast<Isa>(__atomic_load_n(&detail::chosen_isa, __ATOMIC_RELAXED));
}

void set_isa(Isa isa) {
  const Isa supported = supported_isa_named(to_string(isa));
  __atomic_store_n(&detail::chosen_isa, static_cast<int>(supported), __ATOMIC_RELAXED);
}

}  // namespace reel
