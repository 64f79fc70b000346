#pragma once

#include <reel/core/isa.hpp>

namespace reel::detail {

/// The Isa in use, as an integer, or -1 before the first call of `current_isa`.
extern int chosen_isa;

/// `current_isa()` at the cost of one load.
[[gnu::always_inline]] inline Isa active_isa() {
  const int chosen = __atomic_load_n(&chosen_isa, __ATOMIC_RELAXED);
  return chosen < 0 ? current_isa() : static_cast<Isa>(chosen);
}

}  // namespace reel::detail
