// REEL_PROPERTY_SEEDS=COUNT runs more programs, and REEL_PROPERTY_SEEDS=FIRST-LAST those only.
#include <algorithm>
#include <cstdlib>
#include <reel/autograd.hpp>

#include "operands.hpp"
#include "random_ops.hpp"
#include "support/testing.hpp"

namespace reel::testing {

namespace {

constexpr int ops_in_a_program = 10;

std::pair<uint64_t, uint64_t> seed_range() {
  const char* setting = std::getenv("REEL_PROPERTY_SEEDS");
  const std::string text = setting == nullptr ? "150" : setting;
  const size_t dash = text.find('-');
  if (dash == std::string::npos) return {1, std::stoull(text)};
  return {std::stoull(text), std::stoull(text.substr(dash + 1))};
}

void add_random_ops(Builder& builder) {
  for (int added = 0; added < ops_in_a_program;) {
    try {
      add_random_op(builder);
      ++added;
    } catch (const Unsuitable&) {
      continue;
    }
  }
}

/// Builds a program, which checks its steps, and then calls `check` on it.
void check_program(uint64_t seed, bool smooth, const std::function<void(Builder&)>& build,
                   const std::function<void(const Builder&)>& check) {
  Builder builder(seed, smooth);
  const std::string error = error_of([&] { build(builder); });
  INFO("seed ", seed, builder.program().listing());
  CHECK(error == "(no error)");
  if (error == "(no error)") CHECK(error_of([&] { check(builder); }) == "(no error)");
}

void for_each_program(bool smooth, const std::function<void(const Builder&)>& check) {
  const auto [first, last] = seed_range();
  for (uint64_t seed = first; seed <= last; ++seed)
    check_program(seed, smooth, add_random_ops, check);
}

Tensors floats_among(Tensors tensors) {
  std::erase_if(tensors, [](const Tensor& each) { return !is_float(each.dtype()); });
  return tensors;
}

/// The gradients of the float inputs, given those of the outputs as `lay_out` arranges them.
Tensors gradients_of(const Program& program, const std::function<Tensor(const Tensor&)>& lay_out) {
  GradientTape tape;
  const Tensors sources = floats_among(program.inputs);
  for (const Tensor& source : sources) tape.watch(source);
  const Tensors targets = floats_among(program.run(program.inputs));
  if (targets.empty()) return {};
  Tensors weights;
  for (const Tensor& target : targets) {
    weights.push_back(lay_out(sample(target.shape(), weights.size(), target.dtype())));
  }
  return tape.gradient(targets, sources,
                       {.output_gradients = weights, .unconnected_gradients = Unconnected::zero});
}

Tensor as_it_is(const Tensor& x) { return x; }

void check_layouts_of_gradients(const Builder& built) {
  const Tensors expected = gradients_of(built.program(), as_it_is);
  for (Tensor (*lay_out)(const Tensor&) : {
           +[](const Tensor& x) { return transpose(contiguous(transpose(x))); },
           +[](const Tensor& x) { return flip(contiguous(flip(x))); },
           +[](const Tensor& x) { return stack({x, x}, -1)(ellipsis, 1); },
       }) {
    const Tensors actual = gradients_of(built.program(), lay_out);
    for (size_t i = 0; i < actual.size(); ++i) CHECK_CLOSE(actual[i], expected[i], 1e-6, 1e-6);
  }
}

}  // namespace

TEST_CASE("programs over any dtypes match the reference, and leave earlier values as they were") {
  for_each_program(false, [](const Builder& built) {
    const Program& program = built.program();
    const Tensors expected = program.outputs_among(built.values());
    const Tensors outputs = program.run(program.inputs);
    for (size_t i = 0; i < expected.size(); ++i) CHECK_CLOSE(outputs[i], expected[i], 1e-5, 1e-5);

    const Tensors sources = floats_among(program.inputs);
    const Tensors gradients = gradients_of(program, as_it_is);
    for (size_t i = 0; i < gradients.size(); ++i) CHECK((gradients[i].spec() == sources[i].spec()));
    for (size_t i = 0; i < built.values().size(); ++i) {
      CHECK_MESSAGE(array_of(built.values()[i]).values == built.arrays()[i].values, "v", i);
    }
  });
}

TEST_CASE("the derivatives of programs match finite differences") {
  for_each_program(true, [](const Builder& built) {
    const Program& program = built.program();
    // One direction in the space of all inputs stands for them all, at two calls for each order.
    Tensors directions;
    for (const Tensor& input : program.inputs) {
      directions.push_back(sample(input.shape(), directions.size(), DType::float64));
    }
    const auto along_the_line = [&](const Tensors& distance) {
      Tensors moved = program.inputs;
      for (size_t i = 0; i < moved.size(); ++i) {
        if (is_float(moved[i].dtype())) moved[i] = moved[i] + distance[0] * directions[i];
      }
      Tensors outputs = program.run(moved);
      outputs.push_back(distance[0]);
      return outputs;
    };
    const GradientCheck check = check_gradients(along_the_line, {tensor(0, DType::float64)},
                                                {.order = 2, .atol = 1e-5, .most_elements = 1});
    CHECK(check.failure == "");
    check_layouts_of_gradients(built);
  });
}

TEST_CASE("no op's gradient depends on the layout of the gradient that it is given") {
  const auto [first, last] = seed_range();
  for (uint64_t seed = first; seed <= first + 1 + (last - first) / 100; ++seed) {
    for (const Row& row : all_rows()) {
      const auto build = [&](Builder& builder) {
        try {
          add_row(builder, row);
        } catch (const Unsuitable&) {
          return;
        }
      };
      check_program(seed, true, build, check_layouts_of_gradients);
    }
  }
}

}  // namespace reel::testing
