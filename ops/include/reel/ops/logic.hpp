// Comparisons and logic, element by element, with broadcasting. A number is true unless it is 0.
#pragma once

#include <reel/ops/operand.hpp>

namespace reel {

/// x1 == x2.
Tensor equal(Operand x1, Operand x2);
/// x1 != x2.
Tensor not_equal(Operand x1, Operand x2);
/// x1 < x2.
Tensor less(Operand x1, Operand x2);
/// x1 <= x2.
Tensor less_equal(Operand x1, Operand x2);
/// x1 > x2.
Tensor greater(Operand x1, Operand x2);
/// x1 >= x2.
Tensor greater_equal(Operand x1, Operand x2);
/// Whether both are true.
Tensor logical_and(Operand x1, Operand x2);
/// Whether either is true.
Tensor logical_or(Operand x1, Operand x2);
/// Whether just one is true.
Tensor logical_xor(Operand x1, Operand x2);
/// Whether x is false.
Tensor logical_not(Operand x);

/// x1 where `condition` is true, and x2 elsewhere. The element not chosen gets a gradient of 0.
Tensor where(const Tensor& condition, Operand x1, Operand x2);

inline Tensor operator==(Operand x1, Operand x2) { return equal(std::move(x1), std::move(x2)); }
inline Tensor operator!=(Operand x1, Operand x2) { return not_equal(std::move(x1), std::move(x2)); }
inline Tensor operator<(Operand x1, Operand x2) { return less(std::move(x1), std::move(x2)); }
inline Tensor operator<=(Operand x1, Operand x2) {
  return less_equal(std::move(x1), std::move(x2));
}
inline Tensor operator>(Operand x1, Operand x2) { return greater(std::move(x1), std::move(x2)); }
inline Tensor operator>=(Operand x1, Operand x2) {
  return greater_equal(std::move(x1), std::move(x2));
}
inline Tensor operator&(Operand x1, Operand x2) {
  return logical_and(std::move(x1), std::move(x2));
}
inline Tensor operator|(Operand x1, Operand x2) { return logical_or(std::move(x1), std::move(x2)); }
inline Tensor operator^(Operand x1, Operand x2) {
  return logical_xor(std::move(x1), std::move(x2));
}
inline Tensor operator!(Operand x) { return logical_not(std::move(x)); }

}  // namespace reel
