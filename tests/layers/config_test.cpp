// Every architecture must come back from its config.
#include "samples.hpp"

using namespace reel;
using testing::paths_of;
using testing::reloaded;
using testing::Residual;
using testing::sample;

namespace {

void check_round_trip(const Layer& layer, const Tensors& inputs) {
  CAPTURE(layer.class_name());
  const Tensors expected = layer.outputs(inputs);
  const Layer copy = reloaded(layer);
  CHECK(copy.config().dump() == layer.config().dump());
  CHECK(paths_of(copy.named_weights()) == paths_of(layer.named_weights()));
  const Tensors actual = copy.outputs(inputs);
  REQUIRE(actual.size() == expected.size());

  // Placeholders must foretell the results.
  Tensors placeholders;
  for (const Tensor& input : inputs) {
    placeholders.push_back(Input(input.shape().without(0), {.dtype = input.dtype()}));
  }
  const Tensors foretold = copy.outputs(placeholders);
  for (size_t i = 0; i < actual.size(); ++i) {
    CHECK_SAME(actual[i], expected[i]);
    CHECK(foretold[i].shape() == actual[i].shape().with(0, unknown));
  }
}

Layer from_json(std::string_view json) { return Layer::from_config(Config::parse(json)); }

}  // namespace

TEST_CASE("layers over sequences round-trip") {
  using namespace layers;
  for (const Layer& layer : std::vector<Layer>{
           Dense(3, {.activation = "gelu",
                     .kernel_initializer = initializers::HeNormal({.seed = 1}),
                     .kernel_regularizer = "l2",
                     .bias_constraint = constraints::MaxNorm(),
                     .activity_regularizer = regularizers::L1(0.5),
                     .dtype = DType::float64}),
           EinsumDense("abc,cde->abde", {unknown, 2, 3}, {.bias_axes = "d"}),
           Conv1D(2, 3, {.padding = "causal", .dilation_rate = 2, .groups = 2}),
           Conv1DTranspose(2, 3, {.strides = 2, .output_padding = 1}),
           DepthwiseConv1D(2, {.depth_multiplier = 2}),
           SeparableConv1D(3, 2),
           MaxPooling1D(),
           AveragePooling1D(3, {.strides = 1, .padding = "same"}),
           GlobalMaxPooling1D({.keepdims = true}),
           GlobalAveragePooling1D(),
           UpSampling1D(3),
           ZeroPadding1D({1, 2}),
           Cropping1D(),
           BatchNormalization({.axis = 1, .center = false}),
           LayerNormalization({.axis = {1, 2}}),
           GroupNormalization({.groups = 2}),
           RMSNormalization(),
           UnitNormalization(),
           Normalization(),
           Normalization({.mean = Numbers{1, 2, 3, 4}, .variance = 4}),
           Rescaling({1, 2, 3, 4}, {.offset = 1}),
           Masking({.mask_value = 2}),
           SimpleRNN(2, {.activation = "relu", .go_backwards = true}),
           LSTM(2, {.dropout = 0.5, .return_state = true}),
           GRU(2, {.reset_after = false}),
           Bidirectional(LSTM(2, {.return_sequences = true}), {.merge_mode = std::nullopt}),
           Bidirectional(GRU(2), {.backward_layer = LSTM(3, {.go_backwards = true})}),
           TimeDistributed(Dense(2)),
           Flatten({.name = "flat"}),
           Reshape({20}),
           Permute({2, 1}),
           Identity(),
           layers::Activation("mish"),
           ReLU({.max_value = 1}),
           LeakyReLU(),
           PReLU({.shared_axes = 1}),
           ELU(),
           Softmax({.axis = 1}),
           ActivityRegularization({.l1 = 1}),
           Dropout(0.5, {.noise_shape = Shape{unknown, 1, 4}, .seed = 7}),
           AlphaDropout(0.1),
           SpatialDropout1D(0.1),
           GaussianNoise(2),
           GaussianDropout(0.1)}) {
    check_round_trip(layer, {sample({3, 5, 4}, 1)});
  }
  check_round_trip(RepeatVector(3), {sample({3, 4}, 1)});
  check_round_trip(Embedding(6, 2, {.mask_zero = true}), {testing::padded_ids()});
}

TEST_CASE("layers over images and volumes round-trip") {
  using namespace layers;
  for (const Layer& layer : std::vector<Layer>{
           Conv2D(2, {2, 3}), Conv2DTranspose(2, 2), DepthwiseConv2D(3), SeparableConv2D(2, 2),
           MaxPooling2D(), AveragePooling2D({2, 1}), GlobalMaxPooling2D(), GlobalAveragePooling2D(),
           UpSampling2D(2, {.interpolation = "bicubic"}), ZeroPadding2D({{1, 0}, {2, 3}}),
           Cropping2D({1, 0}), SpatialDropout2D(0.1)}) {
    check_round_trip(layer, {sample({2, 4, 5, 3}, 1)});
  }
  for (const Layer& layer :
       std::vector<Layer>{Conv3D(2, 2), Conv3DTranspose(2, 2), MaxPooling3D(), AveragePooling3D(),
                          GlobalMaxPooling3D(), GlobalAveragePooling3D(), UpSampling3D(),
                          ZeroPadding3D(), Cropping3D(), SpatialDropout3D(0.1)}) {
    check_round_trip(layer, {sample({2, 3, 4, 3, 2}, 1)});
  }
}

TEST_CASE("layers of several inputs round-trip") {
  using namespace layers;
  for (const Layer& layer : std::vector<Layer>{
           Add(), Subtract(), Multiply(), Average(), Maximum(), Minimum(), Concatenate({.axis = 1}),
           Dot(2, {.normalize = true}), Attention({.use_scale = true, .score_mode = "concat"}),
           AdditiveAttention(),
           MultiHeadAttention(2, 3,
                              {.value_dim = 2, .use_gate = true, .activity_regularizer = "l2"})}) {
    check_round_trip(layer, {sample({3, 5, 4}, 1), sample({3, 5, 4}, 2)});
  }
}

TEST_CASE("a graph round-trips with its ops, constants, call arguments and shared layers") {
  const Tensor ids = Input({4}, {.dtype = DType::int32, .name = "ids"});
  const Tensor start = Input({3});
  const Layer shared = layers::Dense(3);
  const Layer nested = Sequential({shared, layers::Dropout(0.5, {.seed = 1})}, {.name = "nested"});
  Tensor h = layers::Embedding(6, 3)(ids) * tensor<double>({0.1, 2, 3}) + 1;
  h = layers::GRU(3, {.return_sequences = true})(
      h, {.mask = ids != 0, .initial_state = shared(start)});
  const TensorPack attended =
      layers::MultiHeadAttention(1, 2).outputs({h, h}, {.attention_mask = eye(4, 4, -1) == 0,
                                                        .return_attention_scores = true,
                                                        .use_causal_mask = true});
  const Layer model = Functional(
      {ids, start},
      {nested(attended[0](ellipsis, Slice{0, 3}), {.training = false}), max(attended[1], {1, 2})});
  check_round_trip(model, {testing::padded_ids(), sample({2, 3}, 1)});

  const Layer copy = reloaded(model);
  CHECK(copy.get_layer("nested").sublayers()[0].layer == copy.get_layer("dense"));
  CHECK(graph_of(copy).nodes[0].name == "ids");
}

TEST_CASE("a recurrent op round-trips with its options, and is refused without them") {
  const Tensor input = Input({4, 3});
  const RecurrentWeights weights{sample({3, 2}, 1), sample({2, 2}, 2)};
  const Layer model = Functional(input, simple_rnn(input, weights, {.go_backwards = true}).output);
  const Tensor x = sample({2, 4, 3}, 3);
  CHECK_SAME(reloaded(model)(x), model(x));

  std::string text = model.config().dump();
  const size_t start = text.find('{', text.rfind("\"attributes\"")) + 1;
  text.erase(start, text.find('}', start) - start);
  CHECK_ERROR("saved without its options", Layer::from_config(Config::parse(text)));
}

TEST_CASE("a model without an Input comes back built, and frozen in the same places") {
  const Layer model =
      Sequential({Sequential({layers::Dense(2), layers::Dense(2)}), layers::Dense(1)});
  CHECK(!Layer::from_config(model.config()).built());
  const Layer base = model.get_layer("sequential");
  base.set_trainable(false);
  base.get_layer("dense_1").set_trainable(true);
  check_round_trip(model, {sample({3, 4}, 1)});
  CHECK(reloaded(model).non_trainable_weights().size() == 2);
}

TEST_CASE("users' own classes and functions come back once they are registered") {
  const auto twice = [](const Tensor& x) { return x * 2; };
  const Layer model = Sequential(
      {Input({4}), Residual(4), layers::Lambda(twice, {.class_name = "Twice"}),
       layers::Dense(2, {.activation = Activation("twice", twice),
                         .kernel_regularizer = Regularizer("Total", Config::object(), twice)})});
  model.get_layer("residual").get_layer("inner").set_trainable(false);

  CHECK_ERROR("there is no class of layer \"Residual\"", reloaded(model));
  Layer::register_class(
      "Residual", [](const Config& options) { return Residual(options.at("units").as_int()); });
  Layer::register_class(
      "Twice", [=](const Config&) { return layers::Lambda(twice, {.class_name = "Twice"}); });
  CHECK_ERROR("there is no activation \"twice\"", reloaded(model));
  Activation::register_function("twice", twice);
  CHECK_ERROR("there is no regularizer \"Total\"", reloaded(model));
  Regularizer::register_class(
      "Total", [=](const Config& options) { return Regularizer("Total", options, twice); });
  check_round_trip(model, {sample({3, 4}, 1)});
  CHECK(reloaded(model).non_trainable_weights().size() == 2);
}

TEST_CASE("a config that cannot be honoured is an error that says why") {
  CHECK_ERROR(R"(pool: MaxPooling2D: data_format is "channels_first")",
              from_json(R"({"class_name": "MaxPooling2D",
                            "config": {"name": "pool", "data_format": "channels_first"}})"));
  CHECK(from_json(R"({"class_name": "Flatten", "config": {"data_format": "channels_last"}})")
            .defined());
  CHECK_ERROR("lora_rank is 4",
              from_json(R"({"class_name": "Dense", "config": {"units": 2, "lora_rank": 4}})"));
  CHECK_ERROR("there is no option \"unit\"",
              from_json(R"({"class_name": "Dense", "config": {"units": 2, "unit": 4}})"));
  CHECK_ERROR("the option \"units\" is missing", from_json(R"({"class_name": "Dense"})"));
  CHECK_ERROR("[1,0] is no result of an earlier node",
              from_json(R"({"class_name": "Functional", "config": {
      "layers": [], "nodes": [{"input": {"batch_shape": [null]}}], "inputs": [[0, 0]], "outputs": [[1, 0]]}})"));
}
