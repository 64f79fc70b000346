#pragma once

#include <atomic>
#include <cstdint>

namespace reel {

/// A number, never 0, that no other call in this process returns. Threads reserve them in batches.
inline uint64_t new_id() {
  constexpr uint64_t batch = 1 << 20;
  static constinit std::atomic<uint64_t> reserved{batch};
  static constinit thread_local uint64_t next = 0;
  if (next % batch == 0) next = reserved.fetch_add(batch, std::memory_order_relaxed);
  return next++;
}

}  // namespace reel
