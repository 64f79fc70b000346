#include <fmt/ranges.h>

#include <reel/internal/op.hpp>

namespace reel {

namespace {

Tensors copies_of(Inputs inputs) {
  Tensors copies;
  for (const Tensor* input : inputs) copies.push_back(*input);
  return copies;
}

bool is_converted(std::span<const Parameter> parameters, Inputs inputs, size_t i, DType dtype) {
  return inputs[i]->defined() && inputs[i]->dtype() != dtype &&
         !parameters[i < parameters.size() ? i : 0].keeps_dtype;
}

}  // namespace

detail::OpCall::OpCall(Inputs inputs) : Call(copies_of(inputs)) {}

Tensors detail::trace(const OpCall* call) {
  const std::shared_ptr<const Call> owner(call);
  const auto run = [&](TensorSpan inputs) { return call->run_without_values(inputs); };
  return outputs_of(owner, infer_specs(run, call->inputs()));
}

void detail::record(Recorder::RuleMaker make_rule, const void* op, Saves saves, Inputs inputs,
                    TensorSpan outputs) {
  if (outputs.empty() || !is_float(outputs[0].dtype())) return;
  for (Recorder* tape = hooks.recorders; tape != nullptr; tape = tape->next()) {
    tape->record(make_rule, op, saves, inputs, outputs);
  }
}

void detail::refuse_input(const Parameter& parameter, const Tensor& input) {
  if (!input.defined()) fail<ValueError>("{} is an undefined tensor", parameter.name);
  std::vector<std::string_view> allowed;
  for (const DType dtype : all_dtypes) {
    if (parameter.dtypes.contains(dtype)) allowed.push_back(to_string(dtype));
  }
  fail<DTypeError>("{} is {}, but must be one of {}", parameter.name, input.dtype(),
                   fmt::join(allowed, ", "));
}

bool detail::needs_widening(std::span<const Parameter> parameters, Inputs inputs, DType dtype) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_converted(parameters, inputs, i, dtype)) return true;
  }
  return false;
}

Tensors detail::widened(std::span<const Parameter> parameters, Inputs inputs, DType dtype) {
  Tensors wide = copies_of(inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_converted(parameters, inputs, i, dtype)) wide[i] = cast(wide[i], dtype);
  }
  return wide;
}

std::vector<const Tensor*> detail::addresses_of(TensorSpan tensors) {
  std::vector<const Tensor*> addresses;
  addresses.reserve(tensors.size());
  for (const Tensor& tensor : tensors) addresses.push_back(&tensor);
  return addresses;
}

}  // namespace reel
