#pragma once

#include <initializer_list>
#include <memory>
#include <reel/core/variable.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace reel {

/// The tensors for a model's inputs or outputs: `x`, `{a, b}`, or `{{"image", a}, {"age", b}}`.
/// An undefined tensor in a list stands for an absent one.
class TensorGroup {
 public:
  TensorGroup() = default;
  TensorGroup(Tensor only) : only_(std::move(only)) {}
  TensorGroup(const Variable& only) : only_(only.constant()) {}
  TensorGroup(std::initializer_list<Tensor> by_position) : TensorGroup(Tensors(by_position)) {}
  TensorGroup(std::initializer_list<std::pair<std::string, Tensor>> by_name);
  /// `names` is empty, or holds a different name for each tensor.
  TensorGroup(Tensors tensors, std::vector<std::string> names = {});

  std::span<const Tensor> all() const {
    if (several_) return several_->tensors;
    return {&only_, only_.defined() ? 1U : 0U};
  }
  /// Empty if the tensors go by position.
  std::span<const std::string> names() const {
    return several_ ? several_->names : std::span<const std::string>();
  }
  size_t size() const { return all().size(); }
  bool empty() const { return all().empty(); }

  // Each of these throws ValueError if there is no such tensor.
  const Tensor& operator[](int index) const;
  const Tensor& operator[](std::string_view name) const;
  /// The tensor of a group that holds exactly one.
  const Tensor& only() const;

  /// A group with the same names, of `function(tensor)` for each tensor that is defined.
  template <class Function>
  TensorGroup map(const Function& function) const {
    if (!several_) return only_.defined() ? TensorGroup(function(only_)) : TensorGroup();
    Tensors results = several_->tensors;
    for (Tensor& tensor : results) {
      if (tensor.defined()) tensor = function(tensor);
    }
    return {std::move(results), several_->names};
  }

 private:
  struct Several {
    Tensors tensors;
    std::vector<std::string> names;
  };

  // One unnamed tensor, the usual case, allocates nothing.
  Tensor only_;
  std::shared_ptr<const Several> several_;
};

/// Inputs with their targets and weights. In a Dataset that is not yet batched, it is one sample.
struct Batch {
  TensorGroup x{};
  TensorGroup y{};
  TensorGroup sample_weight{};

  /// The number of samples. Throws ShapeError unless all the tensors have that first size.
  int64_t size() const;
  /// The samples in [begin, end), without a copy.
  Batch slice(int64_t begin, int64_t end) const;

  /// The batch of `function(tensor)` for each tensor.
  template <class Function>
  Batch map(const Function& function) const {
    return {x.map(function), y.map(function), sample_weight.map(function)};
  }
};

}  // namespace reel
