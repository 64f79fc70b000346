#pragma once

#include <functional>
#include <memory>
#include <reel/core/config.hpp>
#include <reel/core/tensor.hpp>
#include <span>
#include <string_view>

namespace reel {

/// An op or layer applied to placeholders. Each output refers to its call, and the call to its
/// inputs, so a functional model finds its graph by walking back from its outputs.
class Call {
 public:
  explicit Call(Tensors inputs) : inputs_(std::move(inputs)) {}
  virtual ~Call() = default;

  /// Placeholders, constants, and undefined tensors for absent arguments.
  const Tensors& inputs() const { return inputs_; }
  /// The op's or layer's name.
  virtual std::string_view name() const = 0;
  /// The arguments that are not tensors.
  virtual Config attributes() const = 0;
  /// Makes the same call on other inputs.
  virtual Tensors run(std::span<const Tensor> inputs) const = 0;

 private:
  Tensors inputs_;
};

/// The shapes and dtypes that `function` gives for `inputs`, of which some are placeholders.
///
/// `function` never sees an unknown size. It runs twice with different sizes standing in, and a
/// size of the result is unknown if it then differs.
std::vector<Spec> infer_specs(const std::function<Tensors(std::span<const Tensor>)>& function,
                              std::span<const Tensor> inputs);

/// Placeholders for the outputs of `call`.
Tensors outputs_of(const std::shared_ptr<const Call>& call, std::span<const Spec> specs);

}  // namespace reel
