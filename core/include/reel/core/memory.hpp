#pragma once

#include <cstddef>

namespace reel {

/// What the pool behind all tensors holds.
struct MemoryStats {
  /// Bytes in tensors, in scratch space and in the threads' own small caches.
  size_t bytes_in_use = 0;
  /// Bytes kept for reuse. Never more than twice `peak_bytes_in_use`.
  size_t bytes_cached = 0;
  size_t peak_bytes_in_use = 0;
  /// How often the pool has asked the system for memory. Constant in a steady training loop.
  size_t system_allocations = 0;
};

MemoryStats memory_stats();
/// Returns the pool's cache, and the calling thread's, to the system, and restarts the peak.
void release_cached_memory();

}  // namespace reel
