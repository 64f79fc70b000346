// Sequential and functional models: graphs, names and summaries.
#include <reel/autograd.hpp>

#include "samples.hpp"

using namespace reel;
using testing::paths_of;
using testing::Residual;
using testing::roles_of;
using testing::sample;

TEST_CASE("names are numbered within each model, whatever else was built") {
  for (int repeat = 0; repeat < 2; ++repeat) {
    const Layer model = Sequential({Input({4}), layers::Dense(4), layers::ReLU(), layers::Dense(4),
                                    Sequential({layers::Dense(4)}),
                                    layers::Dense(1, {.name = "dense_2"}), layers::Dense(1)});
    CHECK(roles_of(model) == "dense re_lu dense_1 sequential dense_2 dense_3");
    CHECK(model.named_weights()[4].path == "sequential/dense/kernel");
    CHECK(model.weights()[4].name() == "sequential/sequential/dense/kernel");
  }
  CHECK_ERROR("two layers or inputs of one model are named \"a\"",
              Sequential({layers::ReLU({.name = "a"}), layers::ReLU({.name = "a"})}));
  CHECK_ERROR("holds a \"/\"", layers::ReLU({.name = "a/b"}));
}

TEST_CASE("a Sequential grows by add, and refuses what does not fit") {
  const Sequential model;
  CHECK_ERROR("has no layers", model(ones({1, 2})));
  model.add(Input({2}));
  model.add(layers::Dense(3));
  CHECK(model.count_params() == 9);
  CHECK_ERROR("sequential: conv1d: the input has shape [None, 3], but must have 3 axes",
              model.add(layers::Conv1D(2, 2)));
  CHECK_ERROR("cannot contain itself", model.add(model));
  CHECK_ERROR("after at most one Input", model.add(Input({3})));
  model.add(layers::Dense(1));
  CHECK(roles_of(model) == "dense dense_1");
  CHECK(model(ones({5, 2})).shape() == Shape{5, 1});
  CHECK_ERROR("the input has shape [5, 3], but the model takes [None, 2]", model(ones({5, 3})));
}

TEST_CASE("a model converts its input to that of its Input") {
  const Layer model = Sequential(
      {Input({2, 1}, {.dtype = DType::float64}), layers::Flatten({.dtype = DType::float64})});
  CHECK_SAME(model(ones({3, 2}, DType::uint8)), ones({3, 2}, DType::float64));
}

TEST_CASE("an integer Input refuses values that it would change") {
  const Layer model = Sequential({Input({2}, {.dtype = DType::uint8}), layers::Identity()});
  CHECK_SAME(model(tensor<float>({0, 255}, {1, 2})), tensor<uint8_t>({0, 255}, {1, 2}));
  CHECK_ERROR("the input holds 0.5, but the model takes uint8",
              model(tensor<float>({1, 0.5}, {1, 2})));
  CHECK_ERROR("holds 256", model(tensor<int64_t>({1, 256}, {1, 2})));
  CHECK(model(Input({2})).dtype() == DType::uint8);
}

TEST_CASE("a functional model runs layers, ops and constants, with shared weights") {
  const Tensor a = Input({3}, {.name = "a"});
  const Tensor b = Input({3});
  const Layer shared = layers::Dense(4);
  const Layer head = layers::Dense(1, {.name = "score"});
  const Tensor offsets = tensor<float>({1, 2});
  const auto body = [&](const Tensor& x1, const Tensor& x2) -> Tensors {
    const Tensors halves = split(relu(shared(x1)) - 2 * shared(x2), 2, -1);
    return {head(halves[1] + offsets), halves[0]};
  };
  const Layer model = Functional({a, b}, body(a, b));
  CHECK(paths_of(model.named_weights()) == "dense/kernel dense/bias score/kernel score/bias");
  CHECK(output_names(model) == std::vector<std::string>{"score", "split"});

  const Tensor x1 = sample({5, 3}, 1);
  const Tensor x2 = sample({5, 3}, 2);
  GradientTape tape({.persistent = true});
  const Tensors actual = model.outputs({x1, x2});
  const Tensors expected = body(x1, x2);
  CHECK_SAME(actual[0], expected[0]);
  CHECK_SAME(actual[1], expected[1]);
  CHECK_CLOSE(tape.gradient(sum(actual[0]), shared.weights()[0]),
              tape.gradient(sum(expected[0]), shared.weights()[0]));
  CHECK_ERROR("gives 2 results", model({x1, x2}));
  CHECK_ERROR("takes 2 inputs, but got 1", model.outputs(x1));
  CHECK_ERROR("a has shape [5, 2], but the model takes [None, 3]",
              model.outputs({ones({5, 2}), x2}));
}

TEST_CASE("a functional model orders its layers as Keras does, the deepest first") {
  const Tensor x = Input({2});
  const Tensor near = layers::Dense(2, {.name = "near"})(x);
  const Tensor far = layers::Dense(2, {.name = "next"})(layers::Dense(2, {.name = "far"})(x));
  CHECK(roles_of(Functional(x, layers::Add()({near, far}))) == "far near next add");
}

TEST_CASE("a functional model refuses a graph that is not closed") {
  const Tensor a = Input({2});
  const Tensor b = Input({2}, {.name = "b"});
  CHECK_ERROR("need an Input \"b\" of shape [None, 2] that is not among", Functional(a, a + b));
  CHECK_ERROR("listed twice", Functional({a, a}, a));
  CHECK_ERROR("does not depend on any Input", Functional(a, ones({2})));
}

TEST_CASE("unknown sizes stay unknown") {
  const Tensor image = Input({unknown, 8, 3});
  CHECK(layers::Conv2D(5, 3, {.strides = 2})(image).shape() == Shape{unknown, unknown, 3, 5});
  CHECK(layers::Reshape({-1, 4})(image).shape() == Shape{unknown, unknown, 4});

  // Positions for a length that only stands in must not be checked against the table.
  struct Positions : LayerBase {
    Layer table = add_layer("table", layers::Embedding(16, 3));
    Tensor call(const Tensor& x, CallContext& /*context*/) const override {
      return x + table(arange(x.shape(1)));
    }
  };
  CHECK(Layer(Positions())(Input({unknown, 3})).shape() == Shape{unknown, unknown, 3});
}

TEST_CASE("the graph of a model leads to its inner results") {
  const Layer model = Sequential({Input({3}), layers::Dense(4), Residual(4), layers::Dense(1)});
  const Graph graph = graph_of(model);
  REQUIRE(graph.nodes.size() == 4);
  CHECK(graph.nodes[2].name == "residual");
  CHECK(graph.nodes[2].inputs[0].node == 1);
  CHECK(graph[graph.outputs[0]].shape() == Shape{unknown, 1});

  const Layer features = Functional(graph.input_tensors(), graph.outputs_of("residual"));
  const Layer rest = Functional(graph.outputs_of("residual"), graph.outputs_of("dense_1"));
  const Tensor x = sample({2, 3}, 1);
  CHECK_SAME(rest(features(x)), model(x));
  CHECK_ERROR("has no graph until it is built", graph_of(layers::Dense(1)));
}

TEST_CASE("summary lists layers, shapes and counts") {
  CHECK(Sequential({Input({20}), layers::Dense(64), layers::BatchNormalization()}).summary() ==
        R"(Model: "sequential"
Layer (type)                              Output shape  Params
--------------------------------------------------------------
dense (Dense)                             [None, 64]     1,344
batch_normalization (BatchNormalization)  [None, 64]       256
--------------------------------------------------------------
Total params: 1,600 (6.25 KB)
Trainable params: 1,472 (5.75 KB)
Non-trainable params: 128 (512 B)
)");

  const Tensor x = Input({2});
  const Layer dense = layers::Dense(2);
  CHECK(Functional(x, dense(dense(x) + x), {.name = "twice"}).summary() == R"(Model: "twice"
Layer (type)         Output shape  Params  Connected to
-------------------------------------------------------------
input_layer (Input)  [None, 2]          0
dense (Dense)        [None, 2]          6  input_layer
add (op)             [None, 2]          0  dense, input_layer
dense (Dense)        [None, 2]     shared  add
-------------------------------------------------------------
Total params: 6 (24 B)
Trainable params: 6 (24 B)
Non-trainable params: 0 (0 B)
)");

  const Layer block = Residual(4);
  CHECK(block.summary().contains("inner (Dense)  ?             unbuilt"));
  block.build({unknown, 4});
  CHECK(block.summary().contains("inner (Dense)  [None, 4]         20"));
}
