// A model's inputs: their placeholders, their descriptions, and fitting data to them.
#pragma once

#include <reel/core/call.hpp>
#include <reel/layers/models.hpp>

namespace reel::detail {

/// The origin of an Input.
class InputCall final : public Call {
 public:
  explicit InputCall(std::string name) : Call({}), name_(std::move(name)) {}
  /// Empty unless the user gave one.
  std::string_view name() const override { return name_; }
  Config attributes() const override { return Config::object(); }
  Tensors run(std::span<const Tensor> inputs) const override;

 private:
  std::string name_;
};

/// The name that the user gave an Input, or else "".
std::string given_name(const Tensor& input);
/// {"name", "batch_shape", "dtype"} of a model's input, and a new Input from that.
Config describe_input(const Spec& spec, const std::string& name);
Tensor input_from(const Config& description);

/// x in the dtype of the placeholder `expected`, and with a last axis of size 1 added or removed to
/// match it. Throws ShapeError, naming the input, if the shapes still differ, and ValueError if an
/// integer dtype cannot hold its values.
Tensor conformed(const Tensor& x, const Tensor& expected, std::string_view name,
                 CallContext& context);

}  // namespace reel::detail
