// Models let one layer do the work of its neighbours. Here each is checked against the same layers
// called one at a time.
#include <reel/autograd.hpp>

#include "samples.hpp"

using namespace reel;
using namespace reel::layers;
using testing::sample;

namespace {

using Network = std::function<Tensor(const Tensor&)>;

Network chain(const std::vector<Layer>& layers) {
  return [layers](Tensor x) {
    for (const Layer& layer : layers) x = layer(x);
    return x;
  };
}

/// The result, and the gradients for x and each weight, of the first order or the second.
Tensors results_of(const Network& network, const Tensor& x, const Variables& weights, bool training,
                   bool second_order = false) {
  const CallContext context({.training = training, .defer_updates = true});
  std::vector<Source> sources(weights.begin(), weights.end());
  sources.emplace_back(x);
  GradientTape tape;
  tape.watch(x);
  std::optional<GradientTape> inner;
  if (second_order) inner.emplace().watch(x);
  const Tensor y = network(x);
  Tensor loss = sum(square(y) * sample(y.shape(), 2, y.dtype()));
  if (second_order) loss = sum(square(inner->gradient(loss, x)));
  Tensors results = tape.gradient(loss, sources, {.unconnected_gradients = Unconnected::zero});
  results.push_back(y);
  return results;
}

int ops_run_by(const Network& network, const Tensor& x) {
  GradientTape tape;
  tape.watch(x);
  network(x);
  return static_cast<int>(tape.graph().ops.size());
}

/// Checks that a model of `network` gives its results, with `spared` fewer ops.
void check_model(const Network& network, const Tensor& x, int spared) {
  const Tensor input = Input(x.shape().without(0), {.dtype = x.dtype()});
  const Layer model = Functional(input, network(input));
  const Variables weights = model.trainable_weights();
  for (uint64_t seed = 3; const Variable& weight : weights)
    weight.assign(sample(weight.shape(), seed++) / 2);
  const Network whole = chain({model});
  CHECK(ops_run_by(network, x) - ops_run_by(whole, x) == spared);

  const double tolerance = x.dtype() == DType::float64 ? 1e-12 : 1e-4;
  for (const bool training : {false, true}) {
    for (const bool second_order : {false, true}) {
      CAPTURE(training);
      CAPTURE(second_order);
      const Tensors expected = results_of(network, x, weights, training, second_order);
      const Tensors actual = results_of(whole, x, weights, training, second_order);
      const testing::ThreadCount threads(3);
      const Tensors shared_out = results_of(whole, x, weights, training, second_order);
      for (size_t i = 0; i < expected.size(); ++i) {
        CAPTURE(i);
        CHECK_CLOSE(actual[i], expected[i], tolerance);
        CHECK_SAME(shared_out[i], actual[i]);
      }
    }
  }
}

}  // namespace

TEST_CASE("a convolution takes over the ReLU and the max pooling after it") {
  const ConvolutionOptions rectified{.activation = activations::relu};
  const Tensor images = sample({3, 9, 11, 3}, 1);
  check_model(chain({Conv2D(5, 3, rectified), MaxPooling2D()}), images, 1);
  check_model(chain({Conv2D(5, 3, {.use_bias = false}), MaxPooling2D()}), images, 1);
  check_model(chain({Conv2D(5, 3), ReLU()}), images, 1);
  check_model(chain({Conv2D(9, 2, {.padding = "same"}), layers::Activation(activations::relu),
                     MaxPooling2D(3, {.strides = 2, .padding = "same"})}),
              images, 2);
  check_model(chain({Conv1D(4, 3, {.padding = "causal"}), ReLU(), MaxPooling1D(3)}),
              sample({2, 20, 2}, 1), 2);
}

TEST_CASE("the lines of a convolution that no pool covers are left out, whatever its method") {
  for (const int64_t side : {7, 13, 16, 23}) {
    for (const int64_t taps : {1, 3, 5}) {
      CAPTURE(side);
      CAPTURE(taps);
      check_model(chain({Conv2D(24, taps), MaxPooling2D({2, 3})}), sample({8, side, side, 16}, 1),
                  1);
    }
  }
  check_model(
      chain({Conv3D(3, 2, {.strides = 2, .padding = "same"}), MaxPooling3D(2, {.strides = 3})}),
      sample({2, 7, 8, 13, 2}, 1), 1);
}

TEST_CASE("a large batch is convolved and pooled a few images at a time") {
  constexpr DType wide = DType::float64;
  // 25 shares of two images, and one of one.
  check_model(chain({Conv2D(20, 3, {.activation = activations::relu, .dtype = wide}),
                     MaxPooling2D(2, {.dtype = wide})}),
              sample({51, 23, 24, 2}, 1, wide), 1);
  check_model(chain({Conv2D(32, 3), MaxPooling2D(3, {.strides = 2})}), sample({16, 26, 26, 1}, 1),
              1);
}

TEST_CASE("a fused convolution gives a gradient to whichever of its inputs is wanted") {
  const Layer convolution = Conv2D(32, 3, {.activation = activations::relu});
  const Layer pooling = MaxPooling2D();
  const Layer model = Sequential({Input({26, 26, 1}), convolution, pooling});
  const Tensor x = sample({16, 26, 26, 1}, 1);
  const Variables weights = model.weights();
  for (const Source& source : {Source(x), Source(weights[0]), Source(weights[1])}) {
    const auto gradient_of = [&](const Network& network) {
      GradientTape tape({.watch_accessed_variables = false});
      tape.watch(source);
      return tape.gradient(sum(square(network(x))), source);
    };
    CHECK_CLOSE(gradient_of(chain({model})), gradient_of(chain({convolution, pooling})));
  }
}

TEST_CASE("a batch normalization takes over the addition and the ReLU after it") {
  const Tensor x = sample({40, 7, 11}, 1);
  check_model(chain({BatchNormalization(), ReLU()}), x, 1);
  for (const int axis : {-1, 1}) {
    for (const bool rectifies : {false, true}) {
      const Layer normalization = BatchNormalization({.axis = axis});
      const auto block = [&](const Tensor& h) {
        const Tensor total = Add()({tanh(h), normalization(h)});
        return rectifies ? ReLU()(total) : total;
      };
      // Where the addend is moved to have its channels last, that is two ops more.
      check_model(block, x, (rectifies ? 2 : 1) - (axis == 1 ? 2 : 0));
    }
  }
}

TEST_CASE("a dense layer takes over the ReLU after it, in a Sequential too") {
  const Tensor x = sample({6, 5}, 1);
  const std::vector<Layer> layers = {Dense(7), ReLU(), Dense(3)};
  check_model(chain(layers), x, 1);
  const Network model = chain({Sequential({Input({5}), layers[0], layers[1], layers[2]})});
  CHECK(ops_run_by(model, x) == 2);
  CHECK_SAME(model(x), chain(layers)(x));
}

TEST_CASE("layers run apart where the result between them is read, or the next one does more") {
  const Tensor x = sample({4, 6, 6, 3}, 1);
  const Layer normalization = BatchNormalization();
  const auto read_twice = [&](const Tensor& h) {
    const Tensor normal = normalization(h);
    return ReLU()(normal) * normal;
  };
  const auto added_to_itself = [&](const Tensor& h) {
    const Tensor normal = normalization(h);
    return Add()({normal, normal});
  };
  const auto broadcast = [&](const Tensor& h) {
    return Add()({mean(h, 1, true), normalization(h)});
  };
  check_model(read_twice, x, 0);
  check_model(added_to_itself, x, 0);
  check_model(broadcast, x, 0);
  check_model(chain({Dense(4, {.activity_regularizer = "l2"}), ReLU()}), x, 0);
  check_model(chain({Dense(4), ReLU({.max_value = 1})}), x, 0);
  check_model(chain({Dense(4), ReLU({.dtype = DType::float64})}), x, 0);
  check_model(chain({Conv2D(4, 3, {.activation = activations::softmax}), MaxPooling2D()}), x, 0);
  check_model(chain({Conv2D(4, 3), AveragePooling2D()}), x, 0);
}

TEST_CASE("a model still gives a result that lies between two layers that could be fused") {
  const Tensor input = Input({5});
  const Tensor product = Dense(7)(input);
  const Layer model = Functional(input, {product, ReLU()(product)});
  const TensorPack outputs = model.outputs(sample({6, 5}, 1));
  CHECK(min(outputs[0]).item<float>() < 0);
  CHECK_SAME(outputs[1], relu(outputs[0]));
}

TEST_CASE("fused layers pass on masks, NaN and an empty batch") {
  const Layer masked =
      Sequential({Input({4}, {.dtype = DType::int32}), Embedding(6, 3, {.mask_zero = true}),
                  BatchNormalization(), ReLU(), Dense(2), ReLU()});
  for (const bool training : {false, true}) {
    const CallContext context({.training = training});
    CHECK_SAME(context.mask(masked(testing::padded_ids())), testing::padded_ids() != 0);
  }

  const Layer model = Sequential(
      {Input({4, 4, 1}), Conv2D(2, 3), ReLU(), MaxPooling2D(), BatchNormalization(), ReLU()});
  CHECK(all(isnan(model(full({1, 4, 4, 1}, NAN)))).item<bool>());
  GradientTape tape;
  const Tensor none = model(zeros({0, 4, 4, 1}), {.training = true});
  CHECK(none.shape() == Shape{0, 1, 1, 2});
  CHECK_SAME(
      tape.gradient(sum(none), model.weights()[0], {.unconnected_gradients = Unconnected::zero}),
      zeros({3, 3, 1, 2}));
}
