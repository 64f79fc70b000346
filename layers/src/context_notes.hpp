#pragma once

#include <reel/internal/pool.hpp>
#include <reel/layers/layer.hpp>
#include <vector>

namespace reel::detail {

/// Takes a list's memory from the tensors' pool, so that a step never calls the system's allocator.
template <class T>
struct PoolAllocator {
  using value_type = T;
  PoolAllocator() = default;
  template <class U>
  PoolAllocator(const PoolAllocator<U>& /*other*/) {}
  T* allocate(size_t count) { return static_cast<T*>(pool::allocate(count * sizeof(T))); }
  void deallocate(T* block, size_t count) { pool::deallocate(block, count * sizeof(T)); }
  bool operator==(const PoolAllocator&) const = default;
};

template <class T>
using PooledVector = std::vector<T, PoolAllocator<T>>;

/// The lists of a CallContext. They only grow during a call, and the latest entry counts.
struct ContextNotes {
  template <class T>
  struct Beside {
    uint64_t tensor_id;
    T value;
  };
  struct Update {
    Variable variable;
    Tensor value;
  };

  PooledVector<Beside<Tensor>> masks;
  PooledVector<Beside<Logits>> logits;
  PooledVector<Tensor> losses;
  PooledVector<Update> updates;

  static void* operator new(size_t bytes) { return pool::allocate(bytes); }
  static void operator delete(void* notes, size_t bytes) { pool::deallocate(notes, bytes); }
};

/// The innermost context of this thread, or null.
extern constinit thread_local CallContext* current_context;
/// The options of a call that gives none.
extern const CallOptions no_call_options;

}  // namespace reel::detail
