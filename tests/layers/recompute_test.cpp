// recompute_grad round layers, which have a mode, state, masks and losses beside their tensors.
#include <reel/autograd.hpp>

#include "samples.hpp"

using namespace reel;
using testing::sample;

namespace {

/// Calls its layer twice over, each time through recompute_grad if asked.
struct Twice : LayerBase {
  Twice(const Layer& layer, bool recompute)
      : inner(add_layer("inner", layer)), recomputes(recompute) {}

  Tensor call(const Tensor& x, CallContext& /*context*/) const override { return once(once(x)); }
  Tensor once(const Tensor& x) const {
    const auto block = [layer = inner](const Tensor& h) { return layer(h); };
    return recomputes ? recompute_grad(block, x) : block(x);
  }

  Layer inner;
  bool recomputes;
};

Layer noisy_block() {
  return Sequential({Input({4, 3}), layers::Dense(3, {.activity_regularizer = "l2"}),
                     layers::BatchNormalization(), layers::Dropout(0.5),
                     layers::GRU(3, {.dropout = 0.25, .return_sequences = true})});
}

/// The gradients of two steps, each followed by the model's weights and state.
Tensors two_steps(bool recompute, const std::optional<ContextOptions>& options) {
  random::seed(1);
  const Layer model =
      Sequential({Input({4}, {.dtype = DType::int32}), layers::Embedding(6, 3, {.mask_zero = true}),
                  Twice(noisy_block(), recompute)});
  Tensors seen;
  for (int step = 0; step < 2; ++step) {
    std::optional<CallContext> context;
    if (options) context.emplace(*options);
    GradientTape tape;
    Tensor loss = sum(model(testing::padded_ids(), {.training = true}) * sample({2, 4, 3}, 1));
    if (context) {
      for (const Tensor& extra : context->losses()) loss = loss + 10 * extra;
    }
    for (const Tensor& gradient : tape.gradient(loss, model.trainable_weights())) {
      seen.push_back(gradient);
    }
    if (context) context->commit();
    for (const Tensor& weight : model.get_weights()) seen.push_back(weight);
    for (const NamedVariable& part : model.named_state()) seen.push_back(part.variable.constant());
  }
  return seen;
}

}  // namespace

TEST_CASE("recompute_grad round a Dropout layer needs no options") {
  const Layer dropout = layers::Dropout(0.5);
  const Variable x(ones({64}));
  const auto block = [=](const Tensor& h) { return dropout(h, {.training = true}); };
  GradientTape tape;
  const Tensor y = recompute_grad([=](const Tensor& h) { return recompute_grad(block, h); }, x);
  const Tensor state = dropout.named_state()[0].variable.constant();
  CHECK_SAME(tape.gradient(y, x), y);
  CHECK_SAME(dropout.named_state()[0].variable, state);
}

TEST_CASE("recompute_grad within a layer changes neither gradients nor state") {
  const std::optional<ContextOptions> contexts[] = {std::nullopt, ContextOptions{},
                                                    ContextOptions{.defer_updates = true}};
  for (const std::optional<ContextOptions>& options : contexts) {
    const Tensors expected = two_steps(false, options);
    const Tensors actual = two_steps(true, options);
    for (size_t i = 0; i < expected.size(); ++i) CHECK_CLOSE(actual[i], expected[i], 1e-5, 1e-5);
  }
}
