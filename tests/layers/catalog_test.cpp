// What particular layers compute.
#include <reel/autograd.hpp>

#include "samples.hpp"

using namespace reel;
using testing::sample;

namespace {

/// The shapes of the weights once the layer is built for `input`.
std::string weight_shapes(const Layer& layer, const Tensors& inputs) {
  layer.outputs(inputs);
  std::string text;
  for (const Variable& weight : layer.weights()) text += to_string(weight.shape());
  return text;
}

}  // namespace

TEST_CASE("weights have Keras's shapes and order") {
  using namespace layers;
  const Tensor image = Input({8, 8, 4});
  const Tensor series = Input({5, 4});
  CHECK(weight_shapes(Conv2D(6, {2, 3}, {.groups = 2}), {image}) == "[2, 3, 2, 6][6]");
  CHECK(weight_shapes(Conv2DTranspose(6, 3), {image}) == "[3, 3, 6, 4][6]");
  CHECK(weight_shapes(SeparableConv2D(6, 3, {.depth_multiplier = 2}), {image}) ==
        "[3, 3, 4, 2][1, 1, 8, 6][6]");
  CHECK(weight_shapes(PReLU({.shared_axes = {1, 2}}), {image}) == "[1, 1, 4]");
  CHECK(weight_shapes(GRU(2), {series}) == "[4, 6][2, 6][2, 6]");
  CHECK(weight_shapes(MultiHeadAttention(2, 3, {.value_dim = 5}), {series, Input({7, 6})}) ==
        "[4, 2, 3][2, 3][6, 2, 3][2, 3][6, 2, 5][2, 5][2, 5, 4][4]");
}

TEST_CASE("Embedding refuses an id that it has no row for") {
  const Layer layer = layers::Embedding(4, 2);
  CHECK_SAME(layer(tensor<float>({3}))(0), layer(tensor<int64_t>({3}))(0));
  CHECK_ERROR("embedding: id -1 is outside [0, 4)", layer(tensor<int32_t>({0, -1})));
  CHECK_ERROR("embedding: id 4 is outside [0, 4)", layer(tensor<int32_t>({4})));
  CHECK_ERROR("must be whole numbers", layer(tensor<float>({1.5})));
}

TEST_CASE("EinsumDense is einsum, whether or not it runs as a dense product") {
  const Tensor x = sample({2, 3, 4}, 1);
  for (const char* equation : {"abc,cde->abde", "abc,dce->abde"}) {
    const Layer layer = layers::EinsumDense(equation, {unknown, 5, 2},
                                            {.bias_axes = "de", .bias_initializer = "ones"});
    const Tensor y = layer(x);
    CHECK_CLOSE(y, einsum(equation, x, layer.get_weights()[0]) + 1);
  }
  CHECK_ERROR("is not like", layers::EinsumDense("ab->ac", {2}));
  CHECK_ERROR("does not fit", layers::EinsumDense("ab,bc->ac", {2})(x));
}

TEST_CASE("a causal convolution sees no later step") {
  const Layer layer =
      layers::Conv1D(1, 2, {.padding = "causal", .dilation_rate = 2, .kernel_initializer = "ones"});
  CHECK_SAME(layer(tensor<float>({1, 2, 4, 8}, {1, 4, 1})),
             tensor<float>({1, 2, 5, 10}, {1, 4, 1}));
  CHECK_ERROR("built for size 1 along axis -1", layer(ones({1, 4, 2})));
  CHECK_ERROR("only for Conv1D", layers::Conv2D(1, 2, {.padding = "causal"}));
  CHECK_ERROR("Conv2D: kernel_size is [1, 2, 3]", layers::Conv2D(1, {1, 2, 3}));
}

TEST_CASE("padding, cropping and enlarging") {
  const Tensor x = tensor<float>({0, 4}, {1, 1, 2, 1});
  const Tensor padded = layers::ZeroPadding2D({{1, 0}, {0, 1}})(x);
  CHECK_SAME(padded, tensor<float>({0, 0, 0, 0, 4, 0}, {1, 2, 3, 1}));
  CHECK_SAME(layers::Cropping2D({{1, 0}, {0, 1}})(padded), x);
  CHECK_ERROR("leaves nothing", layers::Cropping2D({0, 1})(x));
  CHECK_SAME(layers::UpSampling2D({1, 2})(x), tensor<float>({0, 0, 4, 4}, {1, 1, 4, 1}));
  CHECK_CLOSE(layers::UpSampling2D({1, 2}, {.interpolation = "bilinear"})(x),
              tensor<float>({0, 1, 3, 4}, {1, 1, 4, 1}));
  CHECK(layers::Reshape({-1, 2})(zeros({0, 6})).shape() == Shape{0, 3, 2});
  CHECK_ERROR("the 5 elements of a sample as [-1,2]", layers::Reshape({-1, 2})(Input({5})));
}

TEST_CASE("ReLU's options") {
  CHECK_CLOSE(layers::ReLU({.max_value = 3, .negative_slope = 0.5, .threshold = 1})(
                  tensor<float>({-1, 1, 2, 5})),
              tensor<float>({-1, 0, 2, 3}));
}

TEST_CASE("a masked softmax gives nothing to what is masked") {
  const Tensor mask = tensor<bool>({true, false, true, false, false, false}, {2, 3});
  CHECK_CLOSE(layers::Softmax()(ones({2, 3}), {.mask = mask}),
              tensor<float>({0.5, 0, 0.5, 0, 0, 0}, {2, 3}));
}

TEST_CASE("Dot gives each sample's products") {
  const Tensor a = sample({2, 3, 4}, 1);
  const Tensor b = sample({2, 4, 5}, 2);
  CHECK_CLOSE(layers::Dot({2, 1})({a, b}), matmul(a, b));
  CHECK_CLOSE(layers::Dot(1, {.normalize = true})({a(0), a(0) * 3}), ones({3, 1}));
  CHECK_ERROR("dot: shapes [2, 3, 4] and [2, 4, 5] differ", layers::Dot(1)({a, b}));
  CHECK_ERROR("subtract: takes two inputs, but got 3", layers::Subtract()({a, a, a}));
}

TEST_CASE("noise has the moments that it promises") {
  random::seed(1);
  const Tensor x = random::normal({100, 20, 20});
  const std::pair<Layer, double> rows[] = {{layers::Dropout(0.2), 1.25},
                                           {layers::AlphaDropout(0.2), 1},
                                           {layers::GaussianNoise(2), 5},
                                           {layers::GaussianDropout(0.5), 2}};
  for (const auto& [layer, variance] : rows) {
    CHECK_CLOSE(mean(square(layer(x, {.training = true}))), tensor(variance), 0.04);
  }
  const Tensor dropped = layers::SpatialDropout1D(0.5)(ones_like(x), {.training = true});
  CHECK_SAME(max(dropped, 1), min(dropped, 1));
  CHECK_CLOSE(mean(dropped), tensor(1.0), 0.1);
}

TEST_CASE("BatchNormalization trains on the batch, and infers or freezes on its averages") {
  const Layer layer = layers::BatchNormalization({.momentum = 0.5, .epsilon = 0});
  const Tensor x = tensor<float>({1, 7}, {2, 1});
  CHECK_CLOSE(layer(x, {.training = true}), tensor<float>({-1, 1}, {2, 1}));
  CHECK_CLOSE(layer(x), (x - 2) / sqrt(tensor(5.0)));
  layer(zeros({0, 1}), {.training = true});
  layer.set_trainable(false);
  CHECK_CLOSE(layer(x, {.training = true}), (x - 2) / sqrt(tensor(5.0)));
}

TEST_CASE("synchronized BatchNormalization equals one replica with the whole batch") {
  // The other replica holds the same shard, so every sum doubles.
  const SumAcrossReplicas doubled = [](const Tensor& x) { return x * 2; };
  const Tensor shard = sample({3, 2, 4}, 1);
  const Tensor upstream = sample({3, 2, 4}, 2);
  const Layer whole = layers::BatchNormalization();
  const Layer synchronized = layers::BatchNormalization({.synchronized = true});
  GradientTape tape({.persistent = true});
  tape.watch(shard);
  const Tensor expected = whole(concatenate({shard, shard}), {.training = true})(Slice{0, 3});
  const CallContext context({.training = true, .sum_across_replicas = &doubled});
  const Tensor actual = synchronized(shard);
  CHECK_CLOSE(actual, expected);
  CHECK_CLOSE(tape.gradient(sum(actual * upstream), shard),
              tape.gradient(sum(expected * upstream), shard), 1e-4);
  CHECK_CLOSE(synchronized.get_weights()[3], whole.get_weights()[3]);

  int exchanges = 0;
  const SumAcrossReplicas counting = [&](const Tensor& x) { return ++exchanges, x; };
  const CallContext empty_shard({.training = true, .sum_across_replicas = &counting});
  CHECK(synchronized(zeros({0, 2, 4})).size() == 0);
  whole(shard);
  CHECK(exchanges == 2);
}

TEST_CASE("BatchNormalization leaves masked steps out of its moments") {
  const Tensor x = tensor<float>({1, 3, 1000}, {1, 3, 1});
  const Tensor y = layers::BatchNormalization({.epsilon = 0})(
      x, {.training = true, .mask = tensor<bool>({true, true, false}, {1, 3})});
  CHECK_CLOSE(y(0, Slice{0, 2}, 0), tensor<float>({-1, 1}));
}

TEST_CASE("GroupNormalization normalizes each group") {
  const Tensor y = layers::GroupNormalization({.groups = 2, .epsilon = 0})(
      tensor<float>({1, 3, 50, 10}, {1, 4}));
  CHECK_CLOSE(y, tensor<float>({-1, 1, 1, -1}, {1, 4}));
  CHECK_ERROR("32 groups do not divide the input's 4 channels", layers::GroupNormalization()(y));
}

TEST_CASE("Normalization adapts to a tensor or to batches") {
  const Tensor data = sample({300, 2}, 1) * tensor<float>({1, 50}) + 1000;
  const layers::Normalization layer;
  layer.adapt(data);
  CHECK_CLOSE(mean(layer(data), 0), zeros({2}), 0, 1e-4);
  CHECK_CLOSE(var(layer(data), 0), ones({2}));

  const Layer model = Sequential({Input({2}), layers::Normalization({.invert = true})});
  int64_t row = -130;
  layers::Normalization::of(model.get_layer("normalization")).adapt([&] {
    row += 130;
    return row < 300 ? data(Slice{row, row + 130}) : Tensor();
  });
  CHECK_CLOSE(model(layer(data)), data);

  const Tensor before = layer.get_weights()[0];
  CHECK_ERROR("variance is -1",
              layers::Normalization({.mean = 0, .variance = layers::Numbers{1, -1}}));
  CHECK_ERROR("cannot adapt to no data", layer.adapt(zeros({0, 2})));
  CHECK_ERROR("NaN or infinity", layer.adapt(ones({2, 2}) / 0));
  CHECK_ERROR("built for size 2", layer.adapt(ones({2, 3})));
  CHECK_SAME(layer.get_weights()[0], before);
}

TEST_CASE("an LSTM starts with its forget gate open") {
  const Layer layer = layers::LSTM(2);
  layer.build({1, 1, 1});
  CHECK_SAME(layer.get_weights()[2], tensor<float>({0, 0, 1, 1, 0, 0, 0, 0}));
}

TEST_CASE("a sequence in two parts gives the same, by initial_state or by stateful") {
  const Tensor x = sample({2, 6, 3}, 1);
  const Tensor head = x(Slice{}, Slice{0, 2});
  const Tensor tail = x(Slice{}, Slice{2});
  const Layer plain = layers::LSTM(4, {.return_state = true});
  const Tensor expected = plain.outputs(x)[0];
  const TensorPack first = plain.outputs(head);
  CHECK_CLOSE(plain.outputs(tail, {.initial_state = {first[1], first[2]}})[0], expected);
  CHECK_ERROR("takes an initial_state of 2 tensors, but got 1",
              plain.outputs(tail, {.initial_state = first[1]}));

  const Layer stateful =
      Sequential({Input({unknown, 3}, {.batch_size = 2}), layers::LSTM(4, {.stateful = true})});
  stateful.set_weights(plain.get_weights());
  CHECK(testing::paths_of(stateful.named_state()) == "lstm/state_h lstm/state_c");
  stateful(head);
  CHECK_CLOSE(stateful(tail), expected);
  stateful.reset_state();
  CHECK_CLOSE(stateful(x), expected);
  CHECK_ERROR("built for size 2 along axis 0", stateful(x(Slice{0, 1})));
  CHECK_ERROR("needs a batch_size", layers::GRU(2, {.stateful = true})(Input({6, 3})));
}

TEST_CASE("recurrent dropout acts only in training") {
  const Tensor x = sample({4, 3, 8}, 1);
  for (const Layer& layer : std::vector<Layer>{layers::GRU(8, {.dropout = 0.5}),
                                               layers::GRU(8, {.recurrent_dropout = 0.5})}) {
    CHECK_SAME(layer(x), layer(x));
    CHECK(max(abs(layer(x, {.training = true}) - layer(x))).item<float>() > 1e-3);
  }
}

TEST_CASE("Bidirectional lines the backward steps up with the forward ones") {
  const Tensor x = sample({2, 4, 3}, 1);
  const Layer both = layers::Bidirectional(layers::SimpleRNN(2, {.return_sequences = true}),
                                           {.merge_mode = "sum"});
  const Tensor y = both(x);
  CHECK_CLOSE(y, both.get_layer("forward_layer")(x) + flip(both.get_layer("backward_layer")(x), 1));
  CHECK_ERROR("but got a Dense", layers::Bidirectional(layers::Dense(2)));
  CHECK_ERROR("must differ in go_backwards",
              layers::Bidirectional(layers::GRU(2), {.backward_layer = layers::GRU(2)}));
}

TEST_CASE("Bidirectional gives each direction its own states, and both one rule for masks") {
  const Tensor x = sample({2, 4, 3}, 1);
  const Tensor state = sample({2, 2}, 2);
  const Layer mixed = layers::Bidirectional(
      layers::LSTM(2), {.backward_layer = layers::GRU(2, {.go_backwards = true})});
  const CallOptions started{.initial_state = {state, 2 * state, 3 * state}};
  const Tensor y = mixed(x, started);
  CHECK_CLOSE(y(ellipsis, Slice{2}),
              mixed.get_layer("backward_layer")(x, {.initial_state = 3 * state}));
  CHECK_ERROR("an initial_state of 2 tensors, but got 1",
              layers::Bidirectional(layers::GRU(2))(x, {.initial_state = state}));

  CallOptions unskipped = started;
  unskipped.mask = testing::padded_ids() != 0;
  unskipped.skip_masked_steps = false;
  CHECK_CLOSE(mixed(x, unskipped), y);
}

TEST_CASE("finding a layer's shapes takes no memory in proportion to them") {
  const Tensor steps = Input({1 << 20, 2});
  release_cached_memory();
  const size_t before = memory_stats().peak_bytes_in_use;
  layers::Attention()({steps, steps}, {.use_causal_mask = true});
  layers::MultiHeadAttention(1, 2, {.sliding_window = 3})({steps, steps});
  CHECK(layers::UpSampling2D(2, {.interpolation = "bilinear"})(Input({1 << 20, 1, 1})).shape(1) ==
        1 << 21);
  CHECK(memory_stats().peak_bytes_in_use - before < size_t{1} << 20);
}

TEST_CASE("MultiHeadAttention gives the same with and without its scores") {
  const Tensor x = sample({2, 4, 6}, 1);
  const Layer layer = layers::MultiHeadAttention(2, 3, {.dropout = 0.5, .sliding_window = 2});
  const TensorPack scored =
      layer.outputs({x, x}, {.return_attention_scores = true, .use_causal_mask = true});
  CHECK_CLOSE(layer({x, x}, {.use_causal_mask = true}), scored[0]);
  CHECK_SAME(scored[1](0, 0) > 0, eye(4) + eye(4, 4, -1) > 0);
  CHECK(max(abs(layer({x, x}, {.training = true}) - layer({x, x}))).item<float>() > 1e-3);
  CHECK_ERROR("takes {query, value} or {query, value, key}, but got 1", layer(x));
}

TEST_CASE("attention over several axes is attention over all their positions") {
  const Tensor image = sample({2, 3, 4, 5}, 1);
  const Tensor steps = reshape(image, {2, 12, 5});
  const Layer layer = layers::MultiHeadAttention(2, 3);
  CHECK_CLOSE(layer({image, image}), reshape(layer({steps, steps}), image.shape()));
}
