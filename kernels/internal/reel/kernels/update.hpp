// The optimizers' update rules, and the one loop that applies them.
//
// A rule is called with vectors of a variable `w`, its gradient `g` and its `slots` of state, and
// changes them in place. A rule with `gives_direction` leaves in `g` something for a later pass.
#pragma once

#include <reel/kernels/launch.hpp>

namespace reel::kernels {

inline constexpr int most_slots = 3;

/// One variable's share of an update: contiguous arrays of `size` floats or doubles.
struct UpdateArrays {
  int64_t size;
  bool is_double;
  void* value;
  const void* gradient;
  void* slots[most_slots];
  void* direction;
  /// The gradient is multiplied by `scale` and then kept within ±`limit`, and the value loses the
  /// fraction `decay` of itself, before the rule sees them.
  double scale;
  double limit;
  double decay;
};

/// Applies `rule` to each element of each variable, in one pass on all threads. Subnormal numbers
/// count as 0, since moments decay into them and would then slow every step.
template <class Rule>
struct ApplyRule {
  Rule rule;
  const UpdateArrays* variables;
  int64_t count;

  template <Isa>
  void run() const;
};

namespace rules {

template <int count, bool directs = false>
struct Uses {
  static constexpr int slot_count = count;
  static constexpr bool gives_direction = directs;
};

/// Moves the running `average` towards `x`, keeping the fraction `rho` of it.
template <class V>
[[gnu::always_inline]] inline V track(V& average, V x, double rho) {
  return average = fma(x - average, V(1 - rho), average);
}

/// Only what all rules share: it decays the variable, and gives the clipped gradient.
struct Prepare : Uses<0, true> {
  template <class V>
  void operator()(V& /*w*/, V& /*g*/, V* /*slots*/) const {}
};

/// `w` is the moving average of `g`.
struct Average : Uses<0> {
  double momentum;
  template <class V>
  void operator()(V& w, V& g, V* /*slots*/) const {
    w = fma(w, V(momentum), g * (1 - momentum));
  }
};

struct Descent : Uses<0> {
  double rate;
  template <class V>
  void operator()(V& w, V& g, V* /*slots*/) const {
    w = fma(g, V(-rate), w);
  }
};

struct Momentum : Uses<1> {
  double rate;
  double momentum;
  bool nesterov;
  template <class V>
  void operator()(V& w, V& g, V* slots) const {
    const V step = g * -rate;
    slots[0] = fma(slots[0], V(momentum), step);
    w += nesterov ? fma(slots[0], V(momentum), step) : slots[0];
  }
};

template <bool has_momentum, bool centered>
struct RmsProp : Uses<1 + has_momentum + centered> {
  double rate;
  double rho;
  double momentum;
  double epsilon;
  template <class V>
  void operator()(V& w, V& g, V* slots) const {
    V variance = track(slots[0], g * g, rho);
    if constexpr (centered) {
      const V mean = track(slots[1 + has_momentum], g, rho);
      // Rounding can take the difference below zero when the gradient is steady.
      variance = maximum(variance - mean * mean, V(0));
    }
    V step = g * rate / sqrt(variance + epsilon);
    if constexpr (has_momentum) step = slots[1] = fma(slots[1], V(momentum), step);
    w -= step;
  }
};

/// What Adam and its relatives share. Their first two slots are the means of g and g².
struct Moments {
  double beta_1;
  double beta_2;
  double epsilon;
  template <class V>
  [[gnu::always_inline]] void operator()(V g, V* slots) const {
    track(slots[0], g, beta_1);
    track(slots[1], g * g, beta_2);
  }
};

template <bool amsgrad>
struct Adam : Uses<2 + amsgrad> {
  Moments moments;
  /// With both bias corrections.
  double rate;
  template <class V>
  void operator()(V& w, V& g, V* slots) const {
    moments(g, slots);
    if constexpr (amsgrad) slots[2] = maximum(slots[2], slots[1]);
    w -= slots[0] * rate / (sqrt(slots[1 + amsgrad]) + moments.epsilon);
  }
};

/// Nadam. Lamb's direction is the same with no weight on the gradient.
template <bool directs>
struct CorrectedAdam : Uses<2, directs> {
  Moments moments;
  double mean_weight;
  double gradient_weight;
  double square_weight;
  template <class V>
  void operator()(V& w, V& g, V* slots) const {
    moments(g, slots);
    g = fma(slots[0], V(mean_weight), g * gradient_weight) /
        (sqrt(slots[1] * square_weight) + moments.epsilon);
    if constexpr (!directs) w -= g;
  }
};

struct Adamax : Uses<2> {
  Moments moments;
  /// With the bias correction.
  double rate;
  template <class V>
  void operator()(V& w, V& g, V* slots) const {
    slots[1] = maximum(slots[1] * moments.beta_2, abs(g));
    w -= track(slots[0], g, moments.beta_1) * rate / (slots[1] + moments.epsilon);
  }
};

struct Adadelta : Uses<2> {
  double rate;
  double rho;
  double epsilon;
  template <class V>
  void operator()(V& w, V& g, V* slots) const {
    const V step = g * sqrt((slots[1] + epsilon) / (track(slots[0], g * g, rho) + epsilon));
    track(slots[1], step * step, rho);
    w = fma(step, V(-rate), w);
  }
};

struct Adagrad : Uses<1> {
  double rate;
  double epsilon;
  template <class V>
  void operator()(V& w, V& g, V* slots) const {
    slots[0] = fma(g, g, slots[0]);
    w -= g * rate / sqrt(slots[0] + epsilon);
  }
};

struct Ftrl : Uses<2> {
  double rate;
  double exponent;
  double l1;
  /// With beta's share.
  double l2;
  double shrinkage;
  template <class V>
  [[gnu::always_inline]] V inverse_rate(V accumulator) const {
    return (exponent == 0.5 ? sqrt(accumulator) : power(accumulator, V(exponent))) * (1 / rate);
  }
  template <class V>
  void operator()(V& w, V& g, V* slots) const {
    const V before = inverse_rate(slots[0]);
    slots[0] = fma(g, g, slots[0]);
    const V after = inverse_rate(slots[0]);
    const V linear = slots[1] += fma(w, before - after + 2 * shrinkage, g);
    const V excess = minimum(maximum(linear, V(-l1)), V(l1)) - linear;
    // An element that has had no gradient yet may have 0 for a divisor too.
    w = where(excess == 0, V(0), excess / (after + 2 * l2));
  }
};

struct Lion : Uses<1> {
  double rate;
  double beta_1;
  double beta_2;
  template <class V>
  void operator()(V& w, V& g, V* slots) const {
    V blend = slots[0];
    track(blend, g, beta_1);
    w -= where(abs(blend) > 0, copysign(V(rate), blend), blend);  // 0 and NaN stay themselves
    track(slots[0], g, beta_2);
  }
};

}  // namespace rules

}  // namespace reel::kernels
