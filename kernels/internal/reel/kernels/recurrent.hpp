// Recurrent cells, and the kernels that run them over whole sequences.
//
// A cell's `advance` is a template: on vectors it is the fused kernel, and on tensors the
// step-by-step form that takes any activation. `x` and `r` are the input's and the state's
// products, one for each gate; `state` starts with h; `kept` is what `retreat` will need.
//
// `retreat` takes the gradient of the new state in `d_state`. It leaves there the part of the old
// state's gradient that does not pass through `r`, and fills `d_x` and `d_r`.
#pragma once

#include <reel/kernels/gemm.hpp>

namespace reel::kernels {

struct SimpleCell {
  static constexpr int gates = 1;
  static constexpr int states = 1;
  static constexpr int keeps = 1;
  /// In this many of the first gates, x and r enter only as their sum, and so have one gradient.
  static constexpr int summed_gates = 1;

  template <class V, class Squash, class Gate>
  [[gnu::always_inline]] static void advance(const V* x, const V* r, V* state, V* kept,
                                             const Squash& squash, const Gate& /*gate*/) {
    state[0] = kept[0] = squash(x[0] + r[0]);
  }
  template <class V>
  static void retreat(const V* kept, V /*old_h*/, V* d_state, V* d_x, V* d_r) {
    d_x[0] = d_r[0] = d_state[0] * (1 - kept[0] * kept[0]);
    d_state[0] = 0;
  }
};

struct LstmCell {
  static constexpr int gates = 4;
  static constexpr int states = 2;
  static constexpr int keeps = 6;
  static constexpr int summed_gates = 4;
  enum { input, forget, candidate, output, old_c, squashed_c };

  template <class V, class Squash, class Gate>
  [[gnu::always_inline]] static void advance(const V* x, const V* r, V* state, V* kept,
                                             const Squash& squash, const Gate& gate) {
    kept[input] = gate(x[input] + r[input]);
    kept[forget] = gate(x[forget] + r[forget]);
    kept[candidate] = squash(x[candidate] + r[candidate]);
    kept[output] = gate(x[output] + r[output]);
    kept[old_c] = state[1];
    state[1] = kept[forget] * state[1] + kept[input] * kept[candidate];
    kept[squashed_c] = squash(state[1]);
    state[0] = kept[output] * kept[squashed_c];
  }
  template <class V>
  static void retreat(const V* kept, V /*old_h*/, V* d_state, V* d_x, V* d_r) {
    const auto gate_slope = [&](int which) { return kept[which] * (1 - kept[which]); };
    const auto squash_slope = [&](int which) { return 1 - kept[which] * kept[which]; };
    const V d_c = d_state[1] + d_state[0] * kept[output] * squash_slope(squashed_c);
    d_x[input] = d_r[input] = d_c * kept[candidate] * gate_slope(input);
    d_x[forget] = d_r[forget] = d_c * kept[old_c] * gate_slope(forget);
    d_x[candidate] = d_r[candidate] = d_c * kept[input] * squash_slope(candidate);
    d_x[output] = d_r[output] = d_state[0] * kept[squashed_c] * gate_slope(output);
    d_state[0] = 0;
    d_state[1] = d_c * kept[forget];
  }
};

/// With the reset gate after the recurrent product.
struct GruCell {
  static constexpr int gates = 3;
  static constexpr int states = 1;
  static constexpr int keeps = 4;
  static constexpr int summed_gates = 2;
  enum { update, reset, candidate, before_reset };

  template <class V, class Squash, class Gate>
  [[gnu::always_inline]] static void advance(const V* x, const V* r, V* state, V* kept,
                                             const Squash& squash, const Gate& gate) {
    kept[update] = gate(x[update] + r[update]);
    kept[reset] = gate(x[reset] + r[reset]);
    kept[before_reset] = r[candidate];
    kept[candidate] = squash(x[candidate] + kept[reset] * r[candidate]);
    state[0] = kept[update] * state[0] + (1 - kept[update]) * kept[candidate];
  }
  template <class V>
  static void retreat(const V* kept, V old_h, V* d_state, V* d_x, V* d_r) {
    const V admitted = d_state[0] * (1 - kept[update]);
    d_x[update] = d_r[update] = admitted * kept[update] * (old_h - kept[candidate]);
    d_x[candidate] = admitted * (1 - kept[candidate] * kept[candidate]);
    d_r[candidate] = d_x[candidate] * kept[reset];
    d_x[reset] = d_r[reset] = d_r[candidate] * kept[before_reset] * (1 - kept[reset]);
    d_state[0] = d_state[0] * kept[update];
  }
};

/// What both passes share. All arrays are contiguous.
template <class T>
struct Sequences {
  /// [units, gates · units].
  Matrix<T> recurrent_kernel;
  /// [batch, steps], or null. A masked step carries the state over.
  const bool* mask;
  int64_t batch;
  int64_t steps;
  int64_t units;
};

/// Threads take whole sequences, so that they never wait for one another between steps.
template <class Cell, class T>
struct Recurrence {
  /// Each [batch, units]: the initial state on entry, and the final one on return.
  T* state[2];
  /// [batch, steps, units], or null: h after each step.
  T* sequence;
  /// [batch, steps, 1 + keeps, units], or null: h before each step, then what the cell keeps.
  T* history;
  /// [batch, steps] rows of gates · units: the inputs' products, with their bias. With a history
  /// they lie in it, after h, until what the cell keeps takes their place.
  const T* projected;
  int64_t projected_stride;
  /// [gates · units], or null.
  const T* recurrent_bias;
  Sequences<T> in;

  template <Isa>
  void run() const;
};

template <class Cell, class T>
struct RecurrenceGradient {
  /// The gradient of the final state on entry, and of the initial one on return.
  T* for_state[2];
  /// On return it holds the gradient of the inputs' products, where those once were, and then that
  /// of the state's products for the gates that are not summed.
  T* history;
  /// The gradient of `sequence`, or null.
  const T* upstream;
  Sequences<T> in;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
