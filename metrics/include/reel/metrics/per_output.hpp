#pragma once

#include <initializer_list>
#include <reel/core/tensor.hpp>
#include <reel/losses/batch.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace reel {

/// A tensor for each output of a model: `y`, `{labels, boxes}` or `{{"label", labels}, …}`. Where
/// one is optional, it may be undefined or, by name, left out.
class PerOutput {
 public:
  using Named = std::pair<std::string, Tensor>;

  PerOutput() = default;
  PerOutput(Tensor only) : size_(1), first_(std::move(only)) {}
  PerOutput(std::span<const Tensor> tensors);
  PerOutput(const Tensors& tensors) : PerOutput(std::span(tensors)) {}
  PerOutput(std::initializer_list<Tensor> tensors) : PerOutput(std::span(tensors)) {}
  /// Throws ValueError if a name is repeated.
  PerOutput(std::span<const Named> tensors);
  PerOutput(const std::vector<Named>& tensors) : PerOutput(std::span(tensors)) {}
  PerOutput(std::initializer_list<Named> tensors) : PerOutput(std::span(tensors)) {}

  size_t size() const { return size_; }
  const Tensor& operator[](size_t index) const { return index == 0 ? first_ : rest_[index - 1]; }
  /// Empty if the tensors go by position.
  const std::vector<std::string>& names() const { return names_; }

 private:
  void push_back(const Tensor& tensor);

  size_t size_ = 0;
  Tensor first_;  // kept apart, so that a single output needs no allocation
  Tensors rest_;
  std::vector<std::string> names_;
};

/// The optional arguments of a CompiledLoss or CompiledMetrics.
struct OutputExtras {
  PerOutput sample_weights{};
  PerOutput masks{};
  /// In the order of `y_pred`.
  std::vector<losses::Logits> logits{};
  /// Terms whose elements are added to the loss. Metrics take no notice of them.
  Tensors regularization{};
};

}  // namespace reel
