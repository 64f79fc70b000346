#include <algorithm>
#include <cmath>
#include <reel/autograd/check.hpp>
#include <reel/core/generator.hpp>
#include <reel/internal/fail.hpp>
#include <reel/ops.hpp>

#include "finally.hpp"

namespace reel {

namespace {

using Function = std::function<TensorList(const Tensors&)>;

void validate(const GradientCheckOptions& options) {
  if (options.order >= 1 && options.most_elements >= 1 && options.step > 0) return;
  fail<ValueError>("check_gradients: order {}, step {} and most_elements {} must be positive",
                   options.order, options.step, options.most_elements);
}

Tensors floats_among(std::span<const Tensor> tensors) {
  Tensors floats;
  std::ranges::copy_if(tensors, std::back_inserter(floats),
                       [](const Tensor& x) { return x.defined() && is_float(x.dtype()); });
  return floats;
}

/// Calls `function` with the default generator as it is now, and leaves the generator so.
template <class... Args>
Tensors float_outputs(const std::function<TensorList(Args...)>& function, Args... args) {
  const random::Generator before = random::default_generator();
  const detail::Finally rewind([&] { random::default_generator() = before; });
  Tensors outputs = floats_among(function(args...).all());
  if (outputs.empty()) fail<DTypeError>("check_gradients: the function gives no float tensor");
  return outputs;
}

/// Fixed weights of either sign and near 1 in size, so that no output's error can hide.
Tensors weights_for(const Tensors& outputs) {
  random::Generator generator;
  Tensors weights;
  for (const Tensor& output : outputs) {
    std::vector<double> values(output.size());
    for (double& value : values) {
      value = static_cast<double>(static_cast<int64_t>(generator.bits())) * 0x1p-63;
      value += std::copysign(0.5, value);
    }
    weights.push_back(tensor(values, output.shape()));
  }
  return weights;
}

/// Σ weight · (above - below). Elements that did not move add nothing, even if they are infinite.
double weighted_change(const Tensors& weights, const Tensors& above, const Tensors& below) {
  double total = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    total += sum(where(above[i] == below[i], 0, above[i] - below[i]) * weights[i]).item<double>();
  }
  return total;
}

/// `count` indices below `size`: one from each of as many equal stretches.
std::vector<int64_t> spread_indices(int64_t size, int64_t count) {
  random::Generator generator;
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = i * size / count;
    indices.push_back(first + generator.bits() % ((i + 1) * size / count - first));
  }
  return indices;
}

/// Why `gradient` is not that of Σ weights · outputs_at(x), or "" if it is.
std::string disagreement(const std::function<Tensors(const Tensor&)>& outputs_at, const Tensor& x,
                         const Tensors& weights, const Tensor& gradient,
                         const GradientCheckOptions& options) {
  std::vector<double> values = x.to_vector<double>();
  const std::vector<double> found = gradient.to_vector<double>();
  for (const int64_t i : spread_indices(x.size(), std::min(x.size(), options.most_elements))) {
    const double centre = values[i];
    if (!std::isfinite(centre)) continue;
    const double step = options.step * std::max(1.0, std::abs(centre));
    const auto outputs_with = [&](double value) {
      values[i] = value;
      return outputs_at(tensor(values, x.shape()));
    };
    const double expected =
        weighted_change(weights, outputs_with(centre + step), outputs_with(centre - step)) /
        (2 * step);
    values[i] = centre;
    const double error = std::abs(found[i] - expected);
    const double scale = std::max(std::abs(expected), std::abs(found[i]));
    if (std::isfinite(error) && error <= options.atol + options.rtol * scale) continue;
    return fmt::format("element {} (at {}): the tape gives {}, but finite differences give {}", i,
                       centre, found[i], expected);
  }
  return {};
}

/// The gradients of Σ weights · function(inputs), for every input that is a float.
Tensors gradients_of(const Function& function, const Tensors& inputs, const Tensors& weights) {
  GradientTape tape({.watch_accessed_variables = false});
  const Tensors sources = floats_among(inputs);
  for (const Tensor& source : sources) tape.watch(source);
  return tape.gradient(float_outputs<const Tensors&>(function, inputs), sources,
                       {.output_gradients = weights, .unconnected_gradients = Unconnected::zero});
}

GradientCheck check_from(int order, const Function& function, const Tensors& inputs,
                         const GradientCheckOptions& options) {
  const Tensors weights = weights_for(float_outputs<const Tensors&>(function, inputs));
  const Tensors gradients = gradients_of(function, inputs, weights);
  auto gradient = gradients.begin();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].defined() || !is_float(inputs[i].dtype())) continue;
    Tensors moved = inputs;
    const auto outputs_at = [&](const Tensor& x) {
      moved[i] = x;
      return float_outputs<const Tensors&>(function, moved);
    };
    const std::string why = disagreement(outputs_at, inputs[i], weights, *gradient++, options);
    if (!why.empty()) return {fmt::format("derivative {} for input {}, {}", order, i, why)};
  }
  if (order == options.order) return {};

  // The weights become further inputs, since a gradient is a function of them too.
  Tensors extended = inputs;
  extended.append_range(weights);
  const auto derivative = [&](const Tensors& all) {
    const auto first_weight = all.begin() + std::ssize(inputs);
    return gradients_of(function, {all.begin(), first_weight}, {first_weight, all.end()});
  };
  return check_from(order + 1, derivative, extended, options);
}

}  // namespace

GradientCheck check_gradients(const Function& function, const Tensors& inputs,
                              const GradientCheckOptions& options) {
  validate(options);
  if (floats_among(inputs).empty()) fail<DTypeError>("check_gradients: no input is a float");
  const NoRecording no_recording;
  Tensors wide = inputs;
  for (Tensor& x : wide) {
    if (x.defined() && is_float(x.dtype())) x = cast(x, DType::float64).detached();
  }
  return check_from(1, function, wide, options);
}

GradientCheck check_gradients(const std::function<TensorList()>& function,
                              const Variables& variables, const GradientCheckOptions& options) {
  validate(options);
  if (options.order != 1 || variables.empty()) {
    fail<ValueError>("check_gradients: got order {} and {} variables, but needs order 1 and some",
                     options.order, variables.size());
  }
  const NoRecording no_recording;
  GradientTape tape({.watch_accessed_variables = false});
  for (const Variable& variable : variables) {
    if (variable.dtype() != DType::float64) {
      fail<DTypeError>("check_gradients: the {} is {}, but differences need float64",
                       Source(variable).description(), variable.dtype());
    }
    tape.watch(variable);
  }
  const Tensors outputs = float_outputs(function);
  const Tensors weights = weights_for(outputs);
  const Tensors gradients =
      tape.gradient(outputs, variables,
                    {.output_gradients = weights, .unconnected_gradients = Unconnected::zero});

  for (size_t i = 0; i < variables.size(); ++i) {
    const Tensor value = variables[i].constant();
    const detail::Finally restore([&] { variables[i].assign(value); });
    const auto outputs_at = [&](const Tensor& x) {
      variables[i].assign(x);
      return float_outputs(function);
    };
    const std::string why = disagreement(outputs_at, value, weights, gradients[i], options);
    if (!why.empty()) return {fmt::format("the {}, {}", Source(variables[i]).description(), why)};
  }
  return {};
}

}  // namespace reel
