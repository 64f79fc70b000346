// The losses of one target t and one prediction p, each with its slope in p.
//
// As in unary_functions.hpp, the formulas are templates: with V a vector they are the kernels, and
// with V a Tensor they are the differentiable forms.
#pragma once

#include <numbers>
#include <reel/kernels/binary_functions.hpp>
#include <reel/kernels/softmax.hpp>

// NOLINTBEGIN(performance-unnecessary-value-param): V is most often a vector in a register.
namespace reel::kernels::loss {

/// Keras's guard against dividing by 0 or taking its logarithm.
inline constexpr double epsilon = 1e-7;
/// These stand in for 0 under a logarithm, and for infinity beside a factor of 0.
inline constexpr double tiny = 1e-37;
inline constexpr double huge = 1e30;

/// The slope of Function as a function of its own, for a one-pass kernel.
template <class Function>
struct SlopeOf : OnFloats<Function::cost> {
  Function function;
  template <class V>
  V value(V t, V p) const {
    return function.slope(t, p);
  }
};

// One formula to a line reads better than four lines to a formula.
// clang-format off

template <class V> V clipped(V x, double low, double high) { return minimum(maximum(x, low), high); }
template <class V> V probability(V p) { return clipped(p, epsilon, 1 - epsilon); }
/// `slope`, or 0 where clipping has moved p to c.
template <class V> V unless_clipped(V p, V c, V slope) { return where(abs(p - c) > 0, 0, slope); }
/// factor · x for x >= 0, and exactly 0 for a factor of 0.
template <class V> V times(V factor, V x) { return factor * where(factor == 0, minimum(x, huge), x); }
template <class V> V raised(V x, double gamma) { return gamma == 2 ? x * x : exp(gamma * log(maximum(x, tiny))); }

struct Product : OnFloats<1> {
  template <class V> static V value(V t, V p) { return t * p; }
  template <class V> static V slope(V t, V /*p*/) { return t; }
};
struct SquaredPrediction : OnFloats<1> {
  template <class V> static V value(V /*t*/, V p) { return p * p; }
  template <class V> static V slope(V /*t*/, V p) { return p + p; }
};
struct SquaredError : OnFloats<1> {
  template <class V> static V value(V t, V p) { return Square::value<V>(p - t); }
  template <class V> static V slope(V t, V p) { return 2 * (p - t); }
};
struct AbsoluteError : OnFloats<1> {
  template <class V> static V value(V t, V p) { return abs(p - t); }
  template <class V> static V slope(V t, V p) { return sign(p - t); }
};
struct RelativeError : OnFloats<2> {
  template <class V> static V value(V t, V p) { return abs(p - t) / maximum(abs(t), epsilon); }
  template <class V> static V slope(V t, V p) { return sign(p - t) / maximum(abs(t), epsilon); }
};
struct SquaredLogError : OnFloats<8> {
  template <class V> static V error(V t, V p) { return log1p(maximum(p, epsilon)) - log1p(maximum(t, epsilon)); }
  template <class V> static V value(V t, V p) { return Square::value(error(t, p)); }
  template <class V> static V slope(V t, V p) { return where(p < epsilon, 0, 2 * error(t, p) / (1 + p)); }
};
struct Huber : OnFloats<2> {
  double delta;
  template <class V> V value(V t, V p) const { const V near = slope(t, p); return near * (p - t - 0.5 * near); }
  template <class V> V slope(V t, V p) const { return clipped<V>(p - t, -delta, delta); }
};
struct LogCosh : OnFloats<8> {
  // This form neither overflows for large errors nor rounds small ones away.
  template <class V> static V value(V t, V p) { const V e = abs(p - t); return e + log1p(0.5 * expm1(-2 * e)); }
  template <class V> static V slope(V t, V p) { return tanh(p - t); }
};

struct Hinge : OnFloats<2> {
  template <class V> static V side(V t) { return where(t == 0, -1, t); }
  template <class V> static V value(V t, V p) { return maximum(1 - side(t) * p, 0); }
  template <class V> static V slope(V t, V p) { return -0.5 * side(t) * (1 + sign(1 - side(t) * p)); }
};
struct SquaredHinge : OnFloats<2> {
  template <class V> static V value(V t, V p) { return Square::value(Hinge::value(t, p)); }
  template <class V> static V slope(V t, V p) { return -2 * Hinge::side(t) * Hinge::value(t, p); }
};

struct KLDivergence : OnFloats<6> {
  template <class V> static V unit(V x) { return clipped(x, epsilon, 1); }
  template <class V> static V value(V t, V p) { return unit(t) * log(unit(t) / unit(p)); }
  template <class V> static V slope(V t, V p) { return unless_clipped<V>(p, unit(p), -unit(t) / unit(p)); }
};
struct Poisson : OnFloats<4> {
  template <class V> static V value(V t, V p) { return p - t * log(p + epsilon); }
  template <class V> static V slope(V t, V p) { return 1 - t / (p + epsilon); }
};
struct LogPoisson : OnFloats<4> {
  bool full;
  /// Stirling's approximation of log(t!).
  template <class V> static V stirling(V t) { return (t + 0.5) * log(t) - t + half_log_two_pi; }
  template <class V> V value(V t, V p) const {
    const V loss = exp(p) - t * where(t == 0, maximum(p, -huge), p);
    return full ? loss + where(t > 1, stirling<V>(maximum(t, 1)), 0) : loss;
  }
  template <class V> static V slope(V t, V p) { return exp(p) - t; }
  static constexpr double half_log_two_pi = 0.9189385332046727;
};

/// One class's part of a categorical cross-entropy.
struct Surprise : OnFloats<4> {
  template <class V> static V value(V t, V p) { return -t * log(probability(p)); }
  template <class V> static V slope(V t, V p) { return unless_clipped<V>(p, probability(p), -t / probability(p)); }
};
/// The focal form of that, given the logarithm l of the probability.
struct FocalSurprise : OnFloats<8> {
  double gamma;
  template <class V> V value(V t, V l) const { return raised<V>(-expm1(l), gamma) * times<V>(t, -l); }
  template <class V> V slope(V t, V l) const {
    const V miss = -expm1(l);
    return -t * raised(miss, gamma) * (1 - gamma * (maximum(l, -huge) * exp(l) / maximum(miss, tiny)));
  }
};

// Binary cross-entropy. `miss` is the probability given to the wrong answer.
struct OnProbability : OnFloats<8> {
  template <class V> static V value(V t, V p) { return (t - 1) * log1p(-probability(p)) + Surprise::value(t, p); }
  template <class V> static V slope(V t, V p) { const V c = probability(p); return unless_clipped<V>(p, c, (c - t) / (c * (1 - c))); }
  template <class V> static V miss(V t, V p) { return t * (1 - p) + (1 - t) * p; }
  template <class V> static V miss_slope(V t, V /*p*/) { return 1 - 2 * t; }
};
struct OnLogit : OnFloats<8> {
  template <class V> static V value(V t, V x) {
    // Tensors have an op for it, whose gradients are right at the formula's corners too.
    if constexpr (requires { sigmoid_cross_entropy_with_logits(t, x); }) return sigmoid_cross_entropy_with_logits(t, x);
    else return SigmoidCrossEntropy::value(t, x);
  }
  template <class V> static V slope(V t, V x) { return SigmoidCrossEntropySlope::value(t, x); }
  template <class V> static V miss(V t, V x) { return t * sigmoid(-x) + (1 - t) * sigmoid(x); }
  template <class V> static V miss_slope(V t, V x) { return (1 - 2 * t) * sigmoid(x) * sigmoid(-x); }
};
template <class Entropy>
struct Focal : OnFloats<16> {
  double gamma;
  /// The weights of the two classes.
  double positive;
  double negative;
  template <class V> V weight(V t, V miss) const { return (negative + t * (positive - negative)) * raised(miss, gamma); }
  template <class V> V value(V t, V p) const { return weight(t, Entropy::miss(t, p)) * Entropy::value(t, p); }
  template <class V> V slope(V t, V p) const {
    const V miss = Entropy::miss(t, p);
    const V rate = where(miss < tiny, 0, Entropy::miss_slope(t, p) / maximum(miss, tiny));
    return weight(t, miss) * (Entropy::slope(t, p) + gamma * (rate * Entropy::value(t, p)));
  }
};
template <class Function>
struct Smoothed : OnFloats<Function::cost> {
  Function function;
  double smoothing;
  template <class V> V target(V t) const { return t * (1 - smoothing) + 0.5 * smoothing; }
  template <class V> V value(V t, V p) const { return function.value(target(t), p); }
  template <class V> V slope(V t, V p) const { return function.slope(target(t), p); }
};

// clang-format on

}  // namespace reel::kernels::loss
// NOLINTEND(performance-unnecessary-value-param)
