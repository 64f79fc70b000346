// A kernel is a plain struct of pointers and sizes with a member `template <Isa> run() const`.
// It is declared in this folder, and defined and instantiated once per instruction set in src/.
#pragma once

#include <cstdint>
#include <reel/internal/active_isa.hpp>

namespace reel::kernels {

/// Runs `kernel` with the instruction set in use. Each kernel gets its own copy of this small
/// switch, so the linker drops the kernels that a program never launches.
template <class Kernel>
auto launch(const Kernel& kernel) {
#if defined(__x86_64__)
  const Isa isa = detail::active_isa();
  if (isa == Isa::avx512) return kernel.template run<Isa::avx512>();
  if (isa == Isa::avx2) return kernel.template run<Isa::avx2>();
  return kernel.template run<Isa::sse2>();
#else
  return kernel.template run<Isa::neon64>();
#endif
}

/// Elements of cheap work, such as additions, that are worth a task of their own.
inline constexpr int64_t task_elements = 1 << 14;

[[gnu::always_inline]] constexpr int64_t divide_up(int64_t count, int64_t size) {
  return (count + size - 1) / size;
}
[[gnu::always_inline]] constexpr int64_t round_up(int64_t count, int64_t size) {
  return divide_up(count, size) * size;
}
// In place of std::min and std::max, whose copies the instruction sets could end up sharing.
[[gnu::always_inline]] constexpr int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
[[gnu::always_inline]] constexpr int64_t greater_of(int64_t a, int64_t b) { return a < b ? b : a; }

/// How many items of `elements_each` cheap elements make one task: the grain for `parallel_for`.
[[gnu::always_inline]] constexpr int64_t grain_for(int64_t elements_each) {
  return divide_up(task_elements, greater_of(elements_each, 1));
}

}  // namespace reel::kernels
