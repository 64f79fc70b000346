// Attention, a block of targets at a time, so that no [targets, sources] matrix is ever stored.
#pragma once

#include <reel/kernels/gemm.hpp>

namespace reel::kernels {

/// One matrix for each batch entry and head, in any layout. `first.data` is null if it is absent.
template <class T>
struct Heads {
  Matrix<T> first;
  int64_t batch_stride;
  int64_t head_stride;

  [[gnu::always_inline]] Matrix<T> at(int64_t entry, int64_t head) const {
    return {first.data + entry * batch_stride + head * head_stride, first.row_stride,
            first.column_stride};
  }
};

template <class T>
struct AttentionInputs {
  Heads<T> query;  // [targets, depth]
  Heads<T> key;    // [sources, depth]
  Heads<T> value;  // [sources, value_depth]
  Heads<T> bias;   // [targets, sources]
  Heads<bool> mask;
  int64_t batch;
  int64_t heads;
  int64_t key_heads;
  int64_t targets;
  int64_t sources;
  int64_t depth;
  int64_t value_depth;
  T scale;
  bool is_causal;
};

/// Results are contiguous, as [batch, targets or sources, heads, depth].
template <class T>
struct Attention {
  T* out;
  AttentionInputs<T> in;

  template <Isa>
  void run() const;
};

/// Computes each block's softmax again rather than storing it.
template <class T>
struct AttentionGradient {
  T* for_query;
  T* for_key;
  T* for_value;
  Heads<T> upstream;
  AttentionInputs<T> in;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
