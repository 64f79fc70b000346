// The functions of two numbers. Their gradients are with the ops.
#pragma once

#include <reel/kernels/unary_functions.hpp>

namespace reel::kernels {

template <int relative_cost, bool integers>
struct Binary {
  static constexpr int arity = 2;
  static constexpr int cost = relative_cost;
  static constexpr bool takes_integers = integers;
};
template <int cost>
using OnNumbers = Binary<cost, true>;
template <int cost>
using OnFloats = Binary<cost, false>;
struct Comparison : OnNumbers<1>, Predicate {};

// One formula to a line reads better than four lines to a formula.
// clang-format off

struct Add : OnNumbers<1> { template <class V> static V value(V a, V b) { return a + b; } };
struct Subtract : OnNumbers<1> { template <class V> static V value(V a, V b) { return a - b; } };
struct Multiply : OnNumbers<1> { template <class V> static V value(V a, V b) { return a * b; } };
struct Maximum : OnNumbers<1> { template <class V> static V value(V a, V b) { return maximum(a, b); } };
struct Minimum : OnNumbers<1> { template <class V> static V value(V a, V b) { return minimum(a, b); } };
struct Power : OnNumbers<12> { template <class V> static V value(V a, V b) { return power(a, b); } };
struct Mod : OnNumbers<4> { template <class V> static V value(V a, V b) { return mod(a, b); } };
struct FloorDivide : OnNumbers<4> { template <class V> static V value(V a, V b) { return floor_divide(a, b); } };

struct Divide : OnFloats<1> { template <class V> static V value(V a, V b) { return a / b; } };
struct DivideNoNan : OnFloats<1> { template <class V> static V value(V a, V b) { return where(b == 0, 0, a / b); } };
struct Arctan2 : OnFloats<8> { template <class V> static V value(V a, V b) { return arctan2(a, b); } };
struct LogAddExp : OnFloats<8> {
  // Equal infinities would otherwise have NaN for a difference.
  template <class V> static V value(V a, V b) { return maximum(a, b) + log1p(exp(where(a == b, 0, -abs(a - b)))); }
};

struct Equal : Comparison { template <class T> static bool value(T a, T b) { return a == b; } };
struct NotEqual : Comparison { template <class T> static bool value(T a, T b) { return a != b; } };
struct Less : Comparison { template <class T> static bool value(T a, T b) { return a < b; } };
struct LessEqual : Comparison { template <class T> static bool value(T a, T b) { return a <= b; } };
struct Greater : Comparison { template <class T> static bool value(T a, T b) { return a > b; } };
struct GreaterEqual : Comparison { template <class T> static bool value(T a, T b) { return a >= b; } };

// clang-format on

}  // namespace reel::kernels

// The lists of (function, op name) that instantiate the kernels.
// clang-format off
#define REEL_BINARY_NUMBER_FUNCTIONS(X)                                                           \
  X(Add, add) X(Subtract, subtract) X(Multiply, multiply) X(Maximum, maximum) X(Minimum, minimum) \
  X(Power, power) X(Mod, mod) X(FloorDivide, floor_divide)
#define REEL_BINARY_FLOAT_FUNCTIONS(X)                                                            \
  X(Divide, divide) X(DivideNoNan, divide_no_nan) X(Arctan2, arctan2) X(LogAddExp, logaddexp)
#define REEL_COMPARISONS(X)                                                                       \
  X(Equal, equal) X(NotEqual, not_equal) X(Less, less) X(LessEqual, less_equal)                   \
  X(Greater, greater) X(GreaterEqual, greater_equal)
// clang-format on
