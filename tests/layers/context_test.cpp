// What travels beside the tensors: the mode, updates, losses, logits and masks.
#include <reel/autograd.hpp>

#include "samples.hpp"

using namespace reel;
using testing::padded_ids;
using testing::sample;

namespace {

bool same(const Tensor& a, const Tensor& b) { return testing::difference(a, b, 0).empty(); }

struct Noisy : LayerBase {
  Layer dropout = add_layer("dropout", layers::Dropout(0.5));
  Tensor call(const Tensor& x, CallContext& /*context*/) const override { return dropout(x); }
};

struct Penalized : LayerBase {
  Tensor call(const Tensor& x, CallContext& context) const override {
    context.add_loss(square(x));
    return x;
  }
};

Layer masking_embedding() { return layers::Embedding(6, 3, {.mask_zero = true}); }

}  // namespace

TEST_CASE("the mode reaches nested layers, unless a call fixes its own") {
  const Tensor x = ones({4, 50});
  const Layer model = Sequential({Sequential({Noisy()})});
  CHECK_SAME(model(x), x);
  CHECK(!same(model(x, {.training = true}), x));

  const Tensor input = Input({50});
  const Layer pinned = Functional(input, model(input, {.training = false}));
  CHECK_SAME(pinned(x, {.training = true}), x);

  const CallContext context({.training = true});
  CHECK(!same(model(x), x));
  CHECK_SAME(model(x, {.training = false}), x);
}

TEST_CASE("deferred updates wait for the commit, and build on one another") {
  const Layer layer = layers::BatchNormalization({.momentum = 0.5});
  const Tensor x = full({2, 1}, 8);
  const auto moving_mean = [&] { return layer.get_weights()[2].item<float>(); };
  {
    const CallContext dropped({.training = true, .defer_updates = true});
    layer(x);
  }
  CHECK(moving_mean() == 0);
  CallContext context({.training = true, .defer_updates = true});
  layer(x);
  layer(x);
  CHECK(moving_mean() == 0);
  context.commit();
  CHECK(moving_mean() == 6);
}

TEST_CASE("a call that throws changes no state and adds no loss") {
  bool refuse = false;
  const Layer model =
      Sequential({Input({3}), layers::BatchNormalization(), layers::Dropout(0.5), Penalized(),
                  layers::Lambda([&](const Tensor& x) { return refuse ? reshape(x, 7) : x; })});
  const Tensor generator = model.named_state()[0].variable.constant();
  refuse = true;
  CallContext context({.training = true});
  CHECK_ERROR("sequential: lambda: reshape", model(sample({4, 3}, 1)));
  context.commit();
  CHECK(context.losses().empty());
  CHECK_SAME(model.get_weights()[2], zeros({3}));
  CHECK_SAME(model.named_state()[0].variable.constant(), generator);
}

TEST_CASE("a generator moves on, can be restored, and can be moved to another stream") {
  const Tensor x = ones({200});
  const Layer layer = Noisy();
  const std::vector<NamedVariable> state = layer.named_state();
  CHECK(testing::paths_of(state) == "dropout/generator");
  const Tensor saved = state[0].variable.constant();
  const auto draw_from_saved = [&](std::optional<uint64_t> stream) {
    state[0].variable.assign(saved);
    if (stream) layer.reseed(*stream);
    return layer(x, {.training = true});
  };
  const Tensor first = draw_from_saved({});
  CHECK(!same(layer(x, {.training = true}), first));
  CHECK_SAME(draw_from_saved({}), first);
  CHECK_SAME(draw_from_saved(1), draw_from_saved(1));
  CHECK(!same(draw_from_saved(1), draw_from_saved(2)));

  const CallContext context({.training = true, .defer_updates = true});
  CHECK(!same(layer(x), layer(x)));
}

TEST_CASE("the same seed gives the same weights and the same noise") {
  const auto run = [] {
    random::seed(3);
    return Sequential({layers::Dense(30), layers::Dropout(0.5)})(ones({2, 3}), {.training = true});
  };
  CHECK_SAME(run(), run());
}

TEST_CASE("activity regularizers and add_loss give differentiable losses") {
  const Layer model = Sequential({layers::Identity({.activity_regularizer = regularizers::L1(3)}),
                                  Penalized(), layers::ActivityRegularization({.l2 = 1})});
  const Tensor x = tensor<float>({1, -2}, {2, 1});
  GradientTape tape;
  tape.watch(x);
  const CallContext context;
  model(x);
  const Tensors losses(context.losses().begin(), context.losses().end());
  CHECK_CLOSE(stack(losses), tensor<float>({4.5, 5, 2.5}));
  CHECK_CLOSE(tape.gradient(add_n(losses), x), tensor<float>({4.5, -7.5}, {2, 1}));
}

TEST_CASE("the logits behind a last softmax or sigmoid are kept, through nested models") {
  using Kind = Logits::Kind;
  const Tensor x = sample({2, 3, 4}, 1);
  const auto kind_behind = [&](const Layer& head) {
    const Tensor input = Input({3, 4});
    const Layer model = Functional(input, Sequential({head})(input));
    const CallContext context({.keep_logits = true});
    const Tensor y = model(x);
    const Logits logits = context.logits(y);
    if (logits.kind != Kind::none) {
      CHECK_CLOSE(logits.kind == Kind::softmax ? softmax(logits.values) : sigmoid(logits.values),
                  y);
    }
    return logits.kind;
  };
  CHECK(kind_behind(layers::Dense(2, {.activation = "softmax"})) == Kind::softmax);
  CHECK(kind_behind(layers::Dense(2, {.activation = "sigmoid"})) == Kind::sigmoid);
  CHECK(kind_behind(layers::Conv1D(2, 2, {.activation = "sigmoid"})) == Kind::sigmoid);
  CHECK(kind_behind(layers::Activation("sigmoid")) == Kind::sigmoid);
  CHECK(kind_behind(layers::Softmax()) == Kind::softmax);
  CHECK(kind_behind(layers::TimeDistributed(layers::Softmax())) == Kind::softmax);
  CHECK(kind_behind(layers::Softmax({.axis = 1})) == Kind::none);
  CHECK(kind_behind(Sequential({layers::Softmax(), layers::Rescaling(2)})) == Kind::none);
}

TEST_CASE("padding changes nothing, through every layer that takes a mask") {
  const Tensor input = Input({unknown}, {.dtype = DType::int32});
  Tensor h = layers::Dense(4)(layers::Dropout(0.1)(masking_embedding()(input)));
  h = layers::Add()({h, layers::MultiHeadAttention(2, 3)({h, h})});
  h = layers::Bidirectional(layers::GRU(2, {.return_sequences = true}))(
      layers::LayerNormalization()(h));
  h = layers::Concatenate()({h, layers::Attention()({h, h})});
  h = layers::TimeDistributed(layers::Dense(3))(h);
  const Layer model =
      Functional(input, {layers::LSTM(2)(h), layers::GlobalAveragePooling1D()(h), h});

  const CallContext context;
  const TensorPack padded = model.outputs(padded_ids());
  const TensorPack bare = model.outputs(padded_ids()(Slice{0, 1}, Slice{0, 2}));
  CHECK_CLOSE(padded[0](0), bare[0](0));
  CHECK_CLOSE(padded[1](0), bare[1](0));
  CHECK(!context.mask(padded[0]).defined());
  CHECK_SAME(context.mask(padded[2]), padded_ids() != 0);
}

TEST_CASE("masks flow between the calls of a hand-written loop within a context") {
  const Layer embedding = masking_embedding();
  const Layer pool = layers::GlobalAveragePooling1D();
  const CallContext context;
  const Tensor vectors = embedding(padded_ids());
  CHECK_CLOSE(pool(vectors)(0), mean(vectors(0, Slice{0, 2}), 0));

  // A mask that is passed holds for that call alone.
  CHECK_CLOSE(pool(vectors, {.mask = ones({2, 4}, DType::bool_)}), mean(vectors, 1));
  CHECK_SAME(context.mask(vectors), padded_ids() != 0);
  CHECK_SAME(pool(vectors, {.mask = zeros({2, 4}, DType::bool_)}), zeros({2, 3}));
  CHECK_ERROR("a mask of shape [2, 3] does not fit",
              pool(vectors, {.mask = ones({2, 3}, DType::bool_)}));
}

TEST_CASE("Masking masks and zeroes the steps that hold only its value") {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const CallContext context;
  const Tensor y =
      layers::Masking({.mask_value = nan})(tensor<float>({1, 2, nan, nan, 3, 0}, {1, 3, 2}));
  CHECK_SAME(y, tensor<float>({1, 2, 0, 0, 3, 0}, {1, 3, 2}));
  CHECK_SAME(context.mask(y), tensor<bool>({true, false, true}, {1, 3}));
}

TEST_CASE("merging layers merge masks") {
  const Tensor x = sample({1, 3, 2}, 1);
  const Tensor a = tensor<bool>({true, false, false}, {1, 3});
  const Tensor b = tensor<bool>({false, true, false}, {1, 3});
  const CallContext context;
  CHECK_SAME(context.mask(layers::Add()({x, x}, {.mask = {a, b}})), a | b);
  CHECK(!context.mask(layers::Add()({x, x}, {.mask = a})).defined());
  CHECK_SAME(context.mask(layers::Concatenate({.axis = 1})({x, x}, {.mask = {a, b}})),
             concatenate({a, b}, 1));
  CHECK_SAME(layers::Multiply()({x, x}, {.mask = {a, b}}), where(expand_dims(a | b, -1), x, 0));
  CHECK_SAME(layers::Maximum()({x, x + 1}, {.mask = {a, b}})(0, 0), x(0, 0));
}
