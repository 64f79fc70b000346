#pragma once

#include "model_base.hpp"

namespace reel::detail {

class SequentialModel final : public ModelBase {
 public:
  using ModelBase::ModelBase;

  /// `self` is the handle of this object.
  void append(const Layer& self, std::span<const Sequential::Item> items);
  const std::vector<Layer>& steps() const { return steps_; }
  /// Undefined unless the model starts with an Input.
  const Tensor& input() const { return input_; }

  TensorPack call_many(std::span<const Tensor> inputs, CallContext& context) const override;
  std::string class_name() const override { return "Sequential"; }
  Config options() const override;

 private:
  void start_with(const Tensor& input);

  std::vector<Layer> steps_;
  Tensor input_;
  /// Placeholders for the last layer's results, once they are needed.
  TensorPack end_;
};

}  // namespace reel::detail
