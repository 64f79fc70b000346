#include <reel/autograd.hpp>
#include <reel/fmt.hpp>
#include <reel/layers.hpp>
#include <reel/summary.hpp>
#include <support/testing.hpp>

using namespace reel;

namespace {

/// A line for each node: "name = op(inputs) shape".
std::string listing(const summary::Graph& graph) {
  std::string text;
  for (const summary::Graph::Node& node : graph.nodes) {
    std::string inputs;
    for (const auto edge : node.inputs) {
      inputs += (inputs.empty() ? "" : ", ") + graph.nodes[edge.node].name;
    }
    text += fmt::format("{} = {}({}) {}\n", node.name, node.op, inputs, node.outputs[0].shape);
  }
  return text;
}

}  // namespace

TEST_CASE("a tape's graph has its variables, constants and ops, with shapes") {
  const Variable kernel(ones({3, 2}), {.name = "kernel"});
  const GradientTape tape;
  const Tensor loss = sum(matmul(ones({4, 3}), kernel));
  CHECK(listing(summary::Graph::of(tape)) ==
        "constant = Const() [4, 3]\n"
        "kernel = Variable() [3, 2]\n"
        "matmul = matmul(constant, kernel) [4, 2]\n"
        "sum = sum(matmul) []\n");
}

TEST_CASE("a model's graph opens the models within it") {
  const Sequential block({layers::Dense(5, {.name = "a"}), layers::Dense(3, {.name = "b"})},
                         {.name = "block"});
  const Tensor x = Input({3}, {.name = "x"});
  CHECK(listing(summary::Graph::of(Functional(x, x + block(x)))) ==
        "x = Placeholder() [-1, 3]\n"
        "block/a = Dense(x) [-1, 5]\n"
        "block/b = Dense(block/a) [-1, 3]\n"
        "add = add(x, block/b) [-1, 3]\n");
}
