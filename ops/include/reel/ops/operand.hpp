#pragma once

#include <reel/core/scalar.hpp>
#include <reel/core/variable.hpp>
#include <type_traits>
#include <utility>

namespace reel {

/// An argument of an elementwise op: a tensor, a variable or a C++ number. Callers never name it.
///
/// A number is weakly typed (see Scalar). A temporary tensor is taken over, so that the op can
/// write its result where the temporary was.
class Operand {
 public:
  Operand(const Tensor& tensor) : lent_(&tensor) {}
  Operand(Tensor&& tensor) : owned_(std::move(tensor)) {}
  Operand(const Variable& variable) : owned_(variable.value()) {}
  Operand(Scalar number) : number_(number), is_number_(true) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T number) : Operand(Scalar(number)) {}
  Operand(Operand&&) = default;

  /// Gives a number the dtype that it takes beside `other`.
  void meet(const Operand& other) {
    if (is_number_)
      materialize(other.is_number_ ? number_.dtype() : number_.dtype_beside(other.dtype()));
  }
  /// A number that has met nothing takes its own default dtype.
  const Tensor& tensor() {
    if (is_number_) materialize(number_.dtype());
    return lent_ != nullptr ? *lent_ : owned_;
  }
  /// The tensor if this operand owns it, and an undefined one if it is the caller's.
  Tensor& owned() { return owned_; }

 private:
  DType dtype() const { return (lent_ != nullptr ? *lent_ : owned_).dtype(); }
  void materialize(DType dtype);

  const Tensor* lent_ = nullptr;
  Tensor owned_;
  Scalar number_;
  bool is_number_ = false;
};

}  // namespace reel
