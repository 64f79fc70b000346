#include <cmath>

#include "compare.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

struct Cell {
  RecurrentResult (*run)(const Tensor&, const RecurrentWeights&, const RecurrentOptions&);
  int gates;
  int states;
};

Tensor all_results(const RecurrentResult& result) {
  Tensors parts{reshape(result.output, -1)};
  for (const Tensor& state : result.state) parts.push_back(reshape(state, -1));
  return concatenate(parts);
}

}  // namespace

// The recorded layer cases pin the formulas. This pins the hand-written backward kernels to them.
TEST_CASE("fused recurrences match the step-by-step form") {
  for (const Cell& cell : {Cell{simple_rnn, 1, 1}, Cell{lstm, 4, 2}, Cell{gru, 3, 1}}) {
    for (const int variant : {0, 1, 2}) {
      CAPTURE(cell.gates);
      CAPTURE(variant);
      const int64_t batch = variant == 0 ? 3 : 13;
      const int64_t units = variant == 0 ? 5 : 83;
      const int64_t width = cell.gates * units;
      Tensors inputs{sample({batch, 9, 4}, 1), sample({4, width}, 2) / 2,
                     sample({units, width}, 3) / 9,
                     sample(cell.gates == 3 ? Shape{2, width} : Shape{width}, 4)};
      for (int i = 0; i < cell.states; ++i) inputs.push_back(sample({batch, units}, 5 + i));
      const auto with_activation =
          [&](const std::function<Tensor(const Tensor&)>& activation) -> Function {
        return [&, activation](const Tensors& in) {
          return all_results(
              cell.run(in[0], {in[1], in[2], in[3]},
                       {.initial_state = {in.begin() + 4, in.end()},
                        .mask = variant > 0 ? sample({batch, 9}, 7) > -0.5 : Tensor(),
                        .return_sequences = variant != 1,
                        .go_backwards = variant == 2,
                        .activation = activation}));
        };
      };
      check_against(with_activation({}), with_activation([](const Tensor& z) { return tanh(z); }),
                    inputs);
    }
  }
}

TEST_CASE("a persistent tape gives a recurrence's gradients as often as it is asked") {
  const Tensors in{sample({3, 5, 4}, 1), sample({4, 24}, 2), sample({6, 24}, 3), sample({24}, 4)};
  const auto output_on = [&](GradientTape& tape) {
    for (const Tensor& each : in) tape.watch(each);
    return lstm(in[0], {in[1], in[2], in[3]}).output;
  };
  GradientTape once;
  const Tensors expected = once.gradient(output_on(once), in);
  GradientTape tape({.persistent = true});
  const Tensor output = output_on(tape);
  for (int pass = 0; pass < 2; ++pass) {
    const Tensors gradients = tape.gradient(output, in);
    for (size_t i = 0; i < in.size(); ++i) CHECK_SAME(gradients[i], expected[i]);
  }
}

TEST_CASE("a check for NaN finds none in the memory that masked steps reuse") {
  const Variable kernel(ones({1, 64}));
  const RecurrentOptions options{.mask = zeros({4, 8}, DType::bool_)};
  full({4 * 8, 7 * 16}, NAN);  // the history's size
  const CheckNumerics check;
  const GradientTape tape;
  CHECK_SAME(lstm(ones({4, 8, 1}), {kernel, ones({16, 64})}, options).output, zeros({4, 16}));
}

TEST_CASE("a masked step repeats the last output, or gives zeros") {
  const RecurrentWeights weights{ones({1, 1}), zeros({1, 1})};
  const Tensor x = tensor<float>({1, 2, 3}, {1, 3, 1});
  RecurrentOptions options{.initial_state = {ones({1, 1})},
                           .mask = tensor<bool>({false, true, false}, {1, 3}),
                           .return_sequences = true};
  CHECK_CLOSE(simple_rnn(x, weights, options).output,
              tensor<float>({1, std::tanh(2.0F), std::tanh(2.0F)}, {1, 3, 1}));
  options.zero_output_for_mask = true;
  const RecurrentResult result = simple_rnn(x, weights, options);
  CHECK_CLOSE(result.output, tanh(tensor<float>({0, 2, 0}, {1, 3, 1})));
  CHECK_CLOSE(result.state[0], tanh(full({1, 1}, 2)));
}

TEST_CASE("recurrences take placeholders and name what does not fit") {
  const RecurrentWeights weights{zeros({3, 8}), zeros({2, 8})};
  CHECK(lstm(Tensor::placeholder({{unknown, unknown, 3}}), weights).output.shape() ==
        Shape{unknown, 2});
  CHECK_ERROR("lstm: the kernel is [3, 8], but must be [4, 8]", lstm(zeros({1, 2, 4}), weights));
  CHECK_ERROR("needs 2", lstm(zeros({1, 2, 3}), weights, {.initial_state = {zeros({1, 2})}}));
  CHECK_ERROR("the recurrent dropout mask is [5, 1, 2], but must be [1, 2]",
              lstm(zeros({1, 2, 3}), weights, {.recurrent_dropout_mask = ones({5, 1, 2})}));
}

TEST_CASE("a traced recurrence runs its own activation, which its attributes cannot bring back") {
  const RecurrentWeights weights{sample({3, 2}, 1), sample({2, 2}, 2)};
  const RecurrentOptions options{.activation = [](const Tensor& z) { return relu(z); }};
  const Tensor x = sample({2, 4, 3}, 3);
  const auto call = simple_rnn(Tensor::placeholder(x.spec()), weights, options).output.origin();
  Tensors inputs = call->inputs();
  inputs[0] = x;
  CHECK_SAME(call->run(inputs)[0], simple_rnn(x, weights, options).output);
  CHECK_ERROR("simple_rnn: activation: a config cannot hold a function",
              schema(call->name()).call(inputs, call->attributes()));
}
