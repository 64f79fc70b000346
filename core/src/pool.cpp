// Blocks come in size classes, four to each doubling. Small ones are cached by the thread that
// frees them, with no lock; the rest, and the overflow, wait in one shared cache.
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <reel/core/memory.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/pool.hpp>

#include "poison.hpp"

namespace reel::pool {

namespace {

constexpr int class_of(size_t bytes) {
  const size_t lines_before_last = (std::max<size_t>(bytes, 1) - 1) / alignment;
  if (lines_before_last < 8) return static_cast<int>(lines_before_last);
  const int shift = static_cast<int>(std::bit_width(lines_before_last)) - 3;
  return 4 * shift + static_cast<int>(lines_before_last >> shift);
}

constexpr size_t bytes_of(int size_class) {
  if (size_class < 8) return (size_class + 1) * alignment;
  return (static_cast<size_t>(size_class % 4 + 5) << (size_class / 4 - 1)) * alignment;
}

constexpr size_t largest_block = size_t{1} << 60;
constexpr int class_count = class_of(largest_block) + 1;
constexpr int small_class_count = class_of(size_t{40} << 10) + 1;
constexpr size_t thread_cache_bytes_per_class = size_t{256} << 10;
constexpr size_t huge_page = size_t{2} << 20;

/// Free blocks, linked through their first bytes. The last one freed, still in cache, goes first.
class FreeList {
 public:
  bool empty() const { return top_ == nullptr; }
  void push(void* block) { *static_cast<void**>(block) = std::exchange(top_, block); }
  void* pop() { return std::exchange(top_, *static_cast<void**>(top_)); }

 private:
  void* top_ = nullptr;
};

class SharedCache {
 public:
  /// Never destroyed, since static tensors may outlive it.
  static SharedCache& instance() {
    static SharedCache* const cache = [] {
      const auto unlock = [] { instance().mutex_.unlock(); };
      pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
      return new SharedCache;
    }();
    return *cache;
  }

  void* take(size_t wanted) {
    const int size_class = class_of(wanted);
    const size_t bytes = bytes_of(size_class);
    const std::scoped_lock lock(mutex_);
    last_wanted_[size_class] = ++clock_;
    void* block = nullptr;
    if (lists_[size_class].empty()) {
      block = from_system(bytes, wanted);
    } else {
      block = lists_[size_class].pop();
      stats_.bytes_cached -= bytes;
    }
    stats_.bytes_in_use += bytes;
    stats_.peak_bytes_in_use = std::max(stats_.peak_bytes_in_use, stats_.bytes_in_use);
    return block;
  }

  void put(void* block, int size_class) {
    const std::scoped_lock lock(mutex_);
    lists_[size_class].push(block);
    stats_.bytes_in_use -= bytes_of(size_class);
    stats_.bytes_cached += bytes_of(size_class);
    // One step's blocks of all classes can add up to more than are ever in use at one time.
    trim_to(2 * stats_.peak_bytes_in_use);
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    trim_to(0);
    stats_.peak_bytes_in_use = stats_.bytes_in_use;
  }

  MemoryStats stats() {
    const std::scoped_lock lock(mutex_);
    return stats_;
  }

 private:
  void* from_system(size_t bytes, [[maybe_unused]] size_t wanted) {
    const size_t boundary = bytes >= huge_page ? huge_page : alignment;
    void* block = nullptr;
    if (posix_memalign(&block, boundary, bytes) != 0) {
      trim_to(0);
      if (posix_memalign(&block, boundary, bytes) != 0) {
        fail<MemoryError>("out of memory: cannot allocate {} bytes beside the {} in use", bytes,
                          stats_.bytes_in_use);
      }
    }
#ifdef MADV_HUGEPAGE
    // Only pages that will be filled: touching one byte of a huge page makes all of it resident.
    if (wanted >= huge_page) madvise(block, wanted / huge_page * huge_page, MADV_HUGEPAGE);
#endif
    ++stats_.system_allocations;
    return block;
  }

  /// Frees blocks of the classes that have gone unwanted longest.
  void trim_to(size_t limit) {
    while (stats_.bytes_cached > limit) {
      int stalest = -1;
      for (int i = 0; i < class_count; ++i) {
        if (lists_[i].empty()) continue;
        if (stalest < 0 || last_wanted_[i] < last_wanted_[stalest]) stalest = i;
      }
      while (stats_.bytes_cached > limit && !lists_[stalest].empty()) {
        std::free(lists_[stalest].pop());
        stats_.bytes_cached -= bytes_of(stalest);
      }
    }
  }

  std::mutex mutex_;
  std::array<FreeList, class_count> lists_{};
  std::array<uint64_t, class_count> last_wanted_{};
  uint64_t clock_ = 0;
  MemoryStats stats_;
};

/// Trivial, so that reaching it costs no check. `room` is zero before the thread's first free and
/// after its end, which sends those frees down the slow path.
struct ThreadCache {
  struct Shelf {
    FreeList blocks;
    size_t room = 0;
  };
  std::array<Shelf, small_class_count> shelves{};
  bool opened = false;

  void set_room(size_t bytes_per_class) {
    for (int i = 0; i < small_class_count; ++i) {
      while (!shelves[i].blocks.empty()) SharedCache::instance().put(shelves[i].blocks.pop(), i);
      shelves[i].room = bytes_per_class / bytes_of(i);
    }
  }
};

constinit thread_local ThreadCache thread_cache;

struct ThreadCacheLifetime {
  ThreadCacheLifetime() { thread_cache.set_room(thread_cache_bytes_per_class); }
  ~ThreadCacheLifetime() { thread_cache.set_room(0); }
};

[[gnu::noinline]] void* allocate_shared(size_t bytes) {
  if (bytes > largest_block) fail<MemoryError>("out of memory: cannot allocate {} bytes", bytes);
  return SharedCache::instance().take(bytes);
}

[[gnu::noinline]] void deallocate_shared(void* block, int size_class) {
  if (!std::exchange(thread_cache.opened, true)) {
    static thread_local const ThreadCacheLifetime lifetime;
  }
  SharedCache::instance().put(block, size_class);
}

}  // namespace

void* allocate(size_t bytes) {
  const int size_class = class_of(bytes);
  void* block = nullptr;
  if (size_class < small_class_count && !thread_cache.shelves[size_class].blocks.empty()) {
    ++thread_cache.shelves[size_class].room;
    block = thread_cache.shelves[size_class].blocks.pop();
  } else {
    block = allocate_shared(bytes);
  }
  ASAN_POISON_MEMORY_REGION(block, bytes_of(size_class));
  ASAN_UNPOISON_MEMORY_REGION(block, bytes);
  return block;
}

void deallocate(void* block, size_t bytes) noexcept {
  const int size_class = class_of(bytes);
  ASAN_POISON_MEMORY_REGION(block, bytes_of(size_class));
  ASAN_UNPOISON_MEMORY_REGION(block, sizeof(void*));
  if (size_class < small_class_count && thread_cache.shelves[size_class].room > 0) {
    --thread_cache.shelves[size_class].room;
    thread_cache.shelves[size_class].blocks.push(block);
  } else {
    deallocate_shared(block, size_class);
  }
}

}  // namespace reel::pool

namespace reel {

MemoryStats memory_stats() { return pool::SharedCache::instance().stats(); }

void release_cached_memory() {
  if (pool::thread_cache.opened) pool::thread_cache.set_room(pool::thread_cache_bytes_per_class);
  pool::SharedCache::instance().clear();
}

}  // namespace reel
