#pragma once

#include <cstddef>
#include <cstdint>

namespace reel::pool {

/// Every block starts on a cache line, which suits the widest vectors too.
inline constexpr size_t alignment = 64;

/// An uninitialised block. Throws MemoryError if the system has none to give.
void* allocate(size_t bytes);
/// Takes back, on any thread, a block that was allocated with the same `bytes`.
void deallocate(void* block, size_t bytes) noexcept;

/// Uninitialised working space for the length of a scope.
template <class T>
class Scratch {
 public:
  // Always inlined, so that kernels of different instruction sets share no copy of these.
  [[gnu::always_inline]] explicit Scratch(int64_t count)
      : bytes_(static_cast<size_t>(count) * sizeof(T)), data_(static_cast<T*>(allocate(bytes_))) {}
  [[gnu::always_inline]] ~Scratch() { deallocate(data_, bytes_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[gnu::always_inline]] T* data() const { return data_; }
  [[gnu::always_inline]] T& operator[](int64_t index) const { return data_[index]; }

 private:
  size_t bytes_;
  T* data_;
};

}  // namespace reel::pool
