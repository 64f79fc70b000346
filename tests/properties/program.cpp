#include "program.hpp"

#include <fmt/ranges.h>

#include <reel/fmt.hpp>
#include <reel/ops.hpp>

namespace reel::testing {

namespace {

/// A call by name never passes a temporary, so some ops are called as a user would.
Tensors call(const Program::Step& step, Tensors x) {
  if (step.op == "add") return {std::move(x[0]) + std::move(x[1])};
  if (step.op == "subtract") return {std::move(x[0]) - std::move(x[1])};
  if (step.op == "multiply") return {std::move(x[0]) * std::move(x[1])};
  if (step.op == "divide") return {std::move(x[0]) / std::move(x[1])};
  if (step.op == "tanh") return {tanh(std::move(x[0]))};
  if (step.op == "square") return {square(std::move(x[0]))};
  return schema(step.op).call(x, step.attributes);
}

std::vector<int> count_uses(const Program& program) {
  std::vector<int> uses;
  for (const Program::Step& step : program.steps) {
    for (const Value argument : step.arguments) ++uses[argument];
    uses.resize(uses.size() + step.results);
  }
  return uses;
}

}  // namespace

Tensors Program::run(const Tensors& given) const {
  std::vector<int> uses = count_uses(*this);
  auto next_input = given.begin();
  Tensors values;
  for (const Step& step : steps) {
    Tensors arguments;
    for (const Value argument : step.arguments) {
      arguments.push_back(--uses[argument] == 0 ? std::move(values[argument]) : values[argument]);
    }
    Tensors results = step.op.empty() ? Tensors{*next_input++} : call(step, std::move(arguments));
    for (size_t i = 0; i < step.results; ++i) values.push_back(std::move(results[i]));
  }
  return outputs_among(values);
}

Tensors Program::outputs_among(const Tensors& values) const {
  const std::vector<int> uses = count_uses(*this);
  Tensors outputs;
  for (size_t i = 0; i < uses.size(); ++i) {
    if (uses[i] == 0) outputs.push_back(values[i]);
  }
  return outputs;
}

std::string Program::listing() const {
  std::string text;
  auto next_input = inputs.begin();
  Value next = 0;
  for (const Step& step : steps) {
    text += fmt::format("\nv{} = ", std::exchange(next, next + step.results));
    if (step.op.empty()) {
      const Tensor& input = *next_input++;
      text += fmt::format("input of {} {}", input.dtype(), input.shape());
    } else {
      text += fmt::format("{}(v{}) {}", step.op, fmt::join(step.arguments, ", v"),
                          step.attributes.dump());
    }
  }
  return text;
}

}  // namespace reel::testing
