#pragma once

#include <initializer_list>
#include <reel/core/variable.hpp>
#include <span>
#include <utility>

namespace reel {

/// One tensor, or a list of them, written `x` or `{a, b}`. One costs no allocation.
class TensorPack {
 public:
  TensorPack() = default;
  /// An undefined tensor gives an empty pack.
  TensorPack(Tensor only) : only_(std::move(only)) {}
  TensorPack(const Variable& only) : only_(only.value()) {}
  TensorPack(std::initializer_list<Tensor> several) : several_(several) {}
  TensorPack(Tensors several) : several_(std::move(several)) {}
  explicit TensorPack(std::span<const Tensor> tensors) {
    if (tensors.size() == 1 && tensors[0].defined()) {
      only_ = tensors[0];
    } else {
      several_.assign(tensors.begin(), tensors.end());
    }
  }

  size_t size() const { return only_.defined() ? 1 : several_.size(); }
  bool empty() const { return size() == 0; }
  const Tensor* begin() const { return only_.defined() ? &only_ : several_.data(); }
  const Tensor* end() const { return begin() + size(); }
  Tensor* begin() { return only_.defined() ? &only_ : several_.data(); }
  Tensor* end() { return begin() + size(); }
  /// Throws ValueError if there is no such tensor.
  const Tensor& operator[](size_t index) const {
    if (index >= size()) refuse_index(index);
    return begin()[index];
  }
  operator Tensors() const { return {begin(), end()}; }

 private:
  [[noreturn]] void refuse_index(size_t index) const;

  Tensor only_;
  Tensors several_;
};

/// The tensors that a layer is called on: one, `{a, b}`, or any list. Callers never name it. It
/// refers to them, and so lasts only for the call.
class LayerInputs : public std::span<const Tensor> {
 public:
  LayerInputs(const Tensor& only) : span(&only, 1) {}
  LayerInputs(std::initializer_list<Tensor> several) : span(several.begin(), several.size()) {}
  LayerInputs(const Tensors& several) : span(several) {}
  LayerInputs(const TensorPack& several) : span(several.begin(), several.size()) {}
  LayerInputs(span several) : span(several) {}
};

}  // namespace reel
