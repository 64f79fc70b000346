// Single steps: what they compute, and what they leave behind when they fail.
#include <stdexcept>

#include "fixtures.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

using Names = std::vector<std::string>;

Names names_of(const Logs& logs) { return {logs.names().begin(), logs.names().end()}; }

/// Inputs "a" and "b"; outputs "sum" = a + b and "gap" = a - b, each times a weight of 1.
Model two_heads() {
  const auto head = [](const char* name) {
    return layers::Dense(
        1, {.use_bias = false, .kernel_initializer = initializers::Ones(), .name = name});
  };
  const Tensor a = Input({1}, {.name = "a"});
  const Tensor b = Input({1}, {.name = "b"});
  return Model({a, b}, {head("sum")(a + b), head("gap")(a - b)});
}

Tensor column(float value) { return full({1, 1}, value); }

/// Has no targets: it asks for its own output to be near 3.
struct PullToThree : LayerBase {
  Layer dense = add_layer("dense", layers::Dense(1));
  Tensor call(const Tensor& x, CallContext& context) const override {
    Tensor y = dense(x);
    context.add_loss(mean(square(y - 3)));
    return y;
  }
};

}  // namespace

TEST_CASE("a step is one update of gradient descent, and logs its own batch") {
  const Model model = line();
  CHECK(model.train_on_batch(column(2), column(4)).at("loss") == 16);
  CHECK(weight_of(model) == doctest::Approx(1.6));
  CHECK(model.train_on_batch(column(2), column(4)).at("loss") == doctest::Approx(0.64));
  const double trained = weight_of(model);
  CHECK(model.test_on_batch(column(0), column(3), {.sample_weight = tensor({2.0F})}).at("loss") ==
        18);
  CHECK(weight_of(model) == trained);
}

TEST_CASE("a softmax head that is confidently wrong keeps its loss and its gradient") {
  const Model model =
      Sequential({Input({1}), layers::Dense(2, {.activation = activations::softmax})});
  model.set_weights({zeros({1, 2}), tensor({0.0F, 30.0F})});
  model.compile({.optimizer = optimizers::SGD({.learning_rate = 1}),
                 .loss = "sparse_categorical_crossentropy"});
  CHECK(model.train_on_batch(column(0), tensor({0})).at("loss") == doctest::Approx(30));
  CHECK_CLOSE(tensor({0.0F, 30.0F}) - model.weights()[1], tensor({-1.0F, 1.0F}));
}

TEST_CASE("so does a sigmoid head") {
  const Model model =
      Sequential({Input({1}), layers::Dense(1, {.activation = activations::sigmoid})});
  model.set_weights({zeros({1, 1}), tensor({30.0F})});
  model.compile(
      {.optimizer = optimizers::SGD({.learning_rate = 1}), .loss = "binary_crossentropy"});
  CHECK(model.train_on_batch(column(0), column(0)).at("loss") == doctest::Approx(30));
  CHECK_CLOSE(model.weights()[1], tensor({29.0F}));
}

TEST_CASE("a cross-entropy that does not suit its output is warned of, once") {
  const Points points(8);
  const auto warnings = [&](int units, const char* activation, const Loss& loss) {
    const Model model = Sequential(
        {Input({4}), layers::Dense(units, {.activation = activation,
                                           .bias_initializer = initializers::Constant(-1)})});
    model.compile({.loss = loss});
    return errors_of([&] { model.fit(points.x, ones({8, units}), {.epochs = 2, .verbose = 0}); });
  };
  const Loss from_logits = losses::BinaryCrossentropy({.from_logits = true});
  CHECK(warnings(3, "linear", "bce") ==
        "reel: warning: output_1: binary_crossentropy: the output is negative, and so no "
        "probability; set from_logits\n");
  CHECK(warnings(3, "sigmoid", from_logits).ends_with("through a softmax or sigmoid\n"));
  CHECK(warnings(1, "softmax", "bce").ends_with("use a sigmoid\n"));
  CHECK(warnings(1, "sigmoid", "bce").empty());
  CHECK(warnings(3, "linear", from_logits).empty());
  CHECK(warnings(3, "linear", "mse").empty());
}

TEST_CASE("a loss that no weight can change is an error, and not training that does nothing") {
  const Model model = line();
  model.compile({.loss = "mse", .train_step = [](const Step& step, const Batch& batch) {
                   const Tensor loss = step.compute_loss(batch, step.forward(batch.x));
                   GradientTape too_late;
                   step.apply_gradients(too_late, loss);
                 }});
  CHECK_ERROR("no gradient for any weight", model.train_on_batch(column(1), column(1)));
}

TEST_CASE("a step that fails leaves everything as it was") {
  const Points points(8);
  bool refuse = false;
  CompileOptions options = classifying();
  options.optimizer = Optimizer([&](const Update& update) {
    if (refuse) throw std::runtime_error("no update");
    update.variable.assign(update.variable - 0.1 * update.gradient);
  });
  const Model model = noisy_classifier(options);
  const Logs logs = model.train_on_batch(points.x, points.y);
  const Tensors before = state_of(model);

  CHECK_ERROR("label", model.train_on_batch(points.x, points.y + 3));
  refuse = true;
  CHECK_THROWS_AS(model.train_on_batch(points.x * 2, points.y), std::runtime_error);

  CHECK_ALL_SAME(state_of(model), before);
  for (const Metric& metric : model.metrics())
    CHECK(metric.result().item<double>() == logs.at(metric.name()));
}

TEST_CASE("a model whose first step fails trains afterwards as a fresh one does") {
  const Points points(8);
  const Model unlucky = noisy_classifier();
  CHECK_ERROR("label", unlucky.train_on_batch(points.x, points.y + 3));
  CHECK(unlucky.metrics().empty());
  const Model fresh = noisy_classifier();
  CHECK(to_string(unlucky.train_on_batch(points.x, points.y)) ==
        to_string(fresh.train_on_batch(points.x, points.y)));
  CHECK_ALL_SAME(state_of(unlucky), state_of(fresh));
}

TEST_CASE("a steady step asks the system for no tensor memory") {
  const Points points(32);
  const Model model = classifier();
  for (int step = 0; step < 3; ++step) model.train_on_batch(points.x, points.y);
  const size_t allocations = memory_stats().system_allocations;
  for (int step = 0; step < 20; ++step) model.train_on_batch(points.x, points.y);
  CHECK(memory_stats().system_allocations == allocations);
}

TEST_CASE("several inputs and outputs go by position or by name") {
  const Model model = two_heads();
  model.compile({.loss = {{"gap", "mae"}, {"sum", "mse"}},
                 .loss_weights = {1, 10},
                 .metrics = {{"sum", {"mae"}}}});
  const Logs by_position = model.test_on_batch({column(3), column(1)}, {column(1), column(0)});
  CHECK(names_of(by_position) == Names{"loss", "sum_loss", "gap_loss", "sum_mae"});
  CHECK(by_position.at("loss") == 9 + 10 * 2);
  CHECK(by_position.at("sum_mae") == 3);

  const TensorGroup x{{"b", column(1)}, {"a", column(3)}};
  const TensorGroup y{{"gap", column(0)}, {"sum", column(1)}};
  CHECK(to_string(model.test_on_batch(x, y)) == to_string(by_position));
  CHECK(model.test_on_batch(x, y, {.sample_weight = tensor({2.0F})}).at("loss") == 58);
  CHECK(model.test_on_batch(x, y, {.sample_weight = {{"gap", tensor({0.0F})}}}).at("loss") == 9);
  CHECK_SAME(model.predict_outputs(x)["gap"], column(2));

  CHECK_ERROR("call predict_outputs", model.predict(x));
  CHECK_ERROR("no input \"c\"; the names are [a, b]",
              model.test_on_batch({{"a", column(1)}, {"c", column(1)}}, y));
  CHECK_ERROR("y: got 1 for the 2 outputs [sum, gap]", model.test_on_batch(x, column(1)));
  CHECK_ERROR("loss: there is no output \"total\"", model.compile({.loss = {{"total", "mse"}}}));
  CHECK_ERROR("loss: got 3 for the 2 outputs", model.compile({.loss = {"mse", "mse", "mse"}}));
}

TEST_CASE("an output with no loss needs no target, and its weights stay") {
  const Model model = two_heads();
  model.compile({.optimizer = optimizers::SGD({.learning_rate = 0.01}), .loss = {{"sum", "mse"}}});
  model.train_on_batch({column(3), column(1)}, {{"sum", column(1)}});
  CHECK_CLOSE(model.get_layer("sum").weights()[0], column(0.76F));
  CHECK_SAME(model.get_layer("gap").weights()[0], column(1));
}

TEST_CASE("a class of your own is a model, and may bring its own loss") {
  random::seed(1);
  const Model model = PullToThree();
  model.compile({.optimizer = optimizers::SGD({.learning_rate = 0.2})});
  model.fit(Points(32).x, {}, {.epochs = 60, .verbose = 0});
  CHECK_CLOSE(model.predict(Points(4, 2).x), full({4, 1}, 3), 1e-2);

  const Model aimless = classifier({});
  CHECK_ERROR("the model has no loss", aimless.train_on_batch(Points(4).x, Points(4).y));
}

TEST_CASE("a layer frozen between steps stops changing") {
  const Points points(8);
  const Model model = classifier();
  model.train_on_batch(points.x, points.y);
  model.sublayers()[0].layer.set_trainable(false);
  const Tensors before = model.get_weights();
  model.train_on_batch(points.x, points.y);
  CHECK_SAME(model.weights()[0], before[0]);
  CHECK(!difference(model.weights()[2], before[2]).empty());
}

TEST_CASE("a train step of your own replaces the default one") {
  const Points points(20);
  const metrics::Mean rows({.name = "rows"});
  CompileOptions options = classifying();
  options.step_metrics = {rows};
  options.train_step = [rows](const Step& step, const Batch& batch) {
    rows.update_state(static_cast<double>(batch.size()));
    GradientTape tape;
    step.apply_gradients(tape, step.compute_loss(batch, step.forward(batch.x)));
  };
  const FitOptions fitting{.batch_size = 8, .epochs = 2, .verbose = 0};
  const Model own = noisy_classifier(options);
  const History history = own.fit(points.x, points.y, fitting);
  const Model standard = noisy_classifier();
  CHECK(standard.fit(points.x, points.y, fitting).at("loss") == history.at("loss"));
  CHECK_ALL_SAME(state_of(own), state_of(standard));
  CHECK(history.names() == Names{"loss", "accuracy", "rows"});
  CHECK(history.at("rows")[1] == doctest::Approx(20.0 / 3));
}

TEST_CASE("a metric with several values is logged as their mean") {
  const Model model = line();
  model.set_weights({column(1)});
  model.compile({.loss = "mse", .metrics = {metrics::TruePositives({.thresholds = {0.2, 0.8}})}});
  CHECK(model.test_on_batch(column(0.5), column(1)).at("true_positives") == 0.5);
}

TEST_CASE("logs grow past the values that they hold inline") {
  Logs logs;
  for (int i = 0; i < 20; ++i) logs.set("m" + std::to_string(i), i);
  logs.set("m3", -1);
  CHECK(logs.size() == 20);
  CHECK(logs.at("m3") == -1);
  CHECK(logs.at("m19") == 19);
}
