#include <cmath>
#include <reel/autograd.hpp>
#include <reel/optimizers.hpp>

#include "support/testing.hpp"

namespace reel::testing {

namespace {

using namespace optimizers;
using Names = std::vector<std::string>;

TEST_CASE("state is named, and in Keras's order") {
  const Variables variables{Variable(ones({2, 3})), Variable(ones({3}))};
  const Adam adam({.amsgrad = true, .use_ema = true, .gradient_accumulation_steps = 2});
  CHECK(adam.state_names() == Names{"iteration", "learning_rate"});
  adam.build(variables);
  CHECK(adam.state_names() == Names{"iteration", "learning_rate", "average/0", "average/1",
                                    "gradient_accumulator/0", "gradient_accumulator/1",
                                    "momentum/0", "velocity/0", "momentum/1", "velocity/1",
                                    "velocity_hat/0", "velocity_hat/1"});

  const Nadam nadam({.learning_rate = [](int64_t) { return 0.1; }});
  nadam.build({variables[1]});
  CHECK(nadam.state_names() == Names{"iteration", "momentum/0", "velocity/0", "u_product"});

  const Adafactor adafactor;
  adafactor.build(variables);
  std::vector<Shape> shapes;
  for (const Tensor& kept : adafactor.state()) shapes.push_back(kept.shape());
  CHECK(shapes == std::vector<Shape>{{}, {}, {2}, {3}, {2, 3}, {}, {}, {3}});
}

TEST_CASE("gradients may be views, of another float dtype, absent, or the variable itself") {
  const Variable w(zeros({2, 3}));
  const Variable spared(ones({2}));
  const SGD sgd({.learning_rate = 1});
  const Tensor g = transpose(sample({3, 2}, 1));
  sgd.apply({g, Tensor()}, {w, spared});
  sgd.apply({broadcast_to(ones({}, DType::float64), {2, 3})}, {w});
  const Tensor before = w.value();
  sgd.apply({before}, {w});
  CHECK_SAME(before, -g - 1);
  CHECK_SAME(w, zeros({2, 3}));
  CHECK_SAME(spared, ones({2}));
  CHECK(sgd.iterations() == 3);
}

TEST_CASE("a step is in place, and no tape records it") {
  const Variable w(ones({100}));
  const void* const place = w.constant().raw_data();
  GradientTape tape;
  for (const char* name : {"adam", "adafactor", "lamb"}) Optimizer(name).apply({ones({100})}, {w});
  CHECK(w.constant().raw_data() == place);
  CHECK(tape.watched_variables().empty());
}

TEST_CASE("a refused step changes nothing") {
  const Variable a(ones({2}), {.name = "a"});
  const Variable b(ones({3}), {.name = "b"});
  const Adam adam;
  const Tensor g = ones({2});
  CHECK_ERROR("adam: the gradient for variable \"b\" has shape [2]", adam.apply({g, g}, {a, b}));
  CHECK_ERROR("only floats", adam.apply({g}, {Variable(ones({2}, DType::int32))}));
  CHECK_ERROR("listed twice", adam.apply({g, g}, {a, a}));
  CHECK_FALSE(adam.built());
  adam.build({a, b});
  CHECK_ERROR("1 gradients for 2 variables", adam.apply({g}));
  CHECK_ERROR("\"b\" is int32", adam.apply({g, ones({3}, DType::int32)}));
  CHECK_ERROR("placeholder", adam.apply({g, Tensor::placeholder({{3}})}));
  CHECK_ERROR("\"a\" is listed twice", adam.apply({g, g}, {a, a}));
  CHECK_ERROR("is not among the 2", adam.apply({g, g}, {a, Variable(g)}));
  CHECK_ERROR("all 2 gradients are undefined", adam.apply({Tensor(), Tensor()}));
  adam.set_learning_rate([](int64_t) { return -1.0; });
  CHECK_ERROR("learning_rate is -1", adam.apply({g}, {a}));
  CHECK_SAME(a, ones({2}));
  CHECK_SAME(adam.state()[1], zeros({2}));
  CHECK(adam.iterations() == 0);
}

TEST_CASE("constraints follow each step, which is undone if one throws") {
  const Variable free(ones({2}));
  const auto constraint = [](const Tensor& value) {
    if (min(value).item<float>() < -1) throw ValueError("too low");
    return maximum(value, 0);
  };
  const Variable held(ones({2}), {.constraint = constraint});
  const SGD sgd({.learning_rate = 1, .momentum = 0.5});
  sgd.apply({ones({2}), tensor({1.5F, 0.5F})}, {free, held});
  CHECK_ERROR("too low", sgd.apply({ones({2}), full({2}, 9)}));
  CHECK_SAME(held, tensor({0.F, 0.5F}));
  CHECK_SAME(free, zeros({2}));
  CHECK_SAME(sgd.state()[2], full({2}, -1));
  CHECK(sgd.iterations() == 1);
}

TEST_CASE("weight decay spares what is excluded") {
  const Variables all{Variable(ones({1}), {.name = "dense/kernel"}),
                      Variable(ones({1}), {.name = "dense/bias"}), Variable(ones({1}))};
  const AdamW adamw({.learning_rate = 0.5, .weight_decay = 0.5});
  adamw.exclude_from_weight_decay({all[2]}, {"gamma|bias$"});
  CHECK_ERROR("\"(\" is not", adamw.exclude_from_weight_decay({}, {"("}));
  adamw.apply(Tensors(3, zeros({1})), all);
  CHECK(all[0].item<float>() == 0.75);
  CHECK(all[1].item<float>() == 1);
  CHECK(all[2].item<float>() == 1);
}

TEST_CASE("clipping by norm survives a gradient whose square overflows") {
  const Variable w(zeros({2}));
  SGD({.learning_rate = 1, .global_clipnorm = 5}).apply({tensor({3e30F, 4e30F})}, {w});
  CHECK_CLOSE(w, tensor({-3.F, -4.F}));
}

TEST_CASE("finalizing before any update keeps the weights") {
  const Variable w(ones({2}));
  const SGD sgd({.use_ema = true});
  sgd.build({w});
  sgd.finalize_variable_values();
  CHECK_SAME(w, ones({2}));
}

TEST_CASE("the learning rate can be read and set") {
  const Variable w(zeros({}));
  const SGD sgd({.loss_scale_factor = 4});
  CHECK(sgd.learning_rate() == 0.01);
  CHECK(sgd.scale_loss(ones({})).item<float>() == 4);
  CHECK_ERROR("learning_rate is nan", sgd.set_learning_rate(NAN));
  sgd.set_learning_rate([](int64_t step) { return static_cast<double>(step + 1); });
  for (int step = 0; step < 3; ++step) sgd.apply({full({}, 4)}, {w});
  CHECK(w.item<float>() == -6);
  CHECK(sgd.learning_rate() == 4);
  CHECK(sgd.has_schedule());
  CHECK_ERROR("follows a schedule", sgd.set_learning_rate(0.1));
  CHECK_ERROR("lambda cannot be saved", sgd.config());
}

TEST_CASE("state that does not fit is refused whole") {
  const Adam adam;
  const Tensors state{tensor(7), tensor(0.5), ones({2}), ones({3})};
  CHECK_ERROR("has 2 until it is built", adam.set_state(state));
  adam.build({Variable(ones({2}))});
  CHECK_ERROR("velocity/0: got shape [3]", adam.set_state(state));
  CHECK_ERROR("iteration is -1", adam.set_state({tensor(-1), tensor(0.5), ones({2}), ones({2})}));
  CHECK(adam.iterations() == 0);
  CHECK(adam.learning_rate() == 0.001);
  CHECK_SAME(adam.state()[2], zeros({2}));
}

TEST_CASE("options are refused by name") {
  CHECK_ERROR("SGD: learning_rate is -1", SGD({.learning_rate = -1}));
  CHECK_ERROR("momentum is 2", SGD({.momentum = 2}));
  CHECK_ERROR("Adam: beta_2 is 1", Adam({.beta_2 = 1}));
  CHECK_ERROR("weight_decay is -1", AdamW({.weight_decay = -1}));
  CHECK_ERROR("only one of clipnorm", Lion({.clipnorm = 1, .clipvalue = 1}));
  CHECK_ERROR("gradient_accumulation_steps is 1", Lamb({.gradient_accumulation_steps = 1}));
  CHECK_ERROR("Ftrl: learning_rate is 0", Ftrl({.learning_rate = 0}));
  CHECK_ERROR("unknown optimizer \"adan\"", Optimizer("adan").name());
  CHECK_ERROR("beta_3", Optimizer::from_config(
                            Config::parse(R"({"class_name": "Adam", "config": {"beta_3": 1}})")));
  CHECK_ERROR("undefined", Optimizer().iterations());
}

struct Damped {
  double damping;
  void operator()(const Update& update) const {
    update.slots[0] += update.gradient;
    update.variable -= update.learning_rate * damping * update.slots[0];
  }
  Config config() const {
    return Config::object(
        {{"class_name", "Damped"}, {"config", Config::object({{"damping", damping}})}});
  }
};

TEST_CASE("a user's rule gets the shared options and slots, and can be registered") {
  Optimizer::register_class("Damped", [](const Config& own, const OptimizerOptions& shared) {
    return Optimizer(Damped{own.at("damping").as_double()}, shared, {Slot{"total", 1}});
  });
  const Optimizer original(Damped{0.5}, {.learning_rate = 1, .weight_decay = 0.25, .clipvalue = 1});
  const Variable w(full({1}, 8));
  Optimizer::from_config(original.config()).apply({full({1}, 100)}, {w});
  CHECK(w.item<float>() == 5);

  const Optimizer failing([](const Update&) { throw ValueError("no"); }, {.weight_decay = 1});
  CHECK_ERROR("no", failing.apply({ones({1})}, {w}));
  CHECK(w.item<float>() == 5);
  CHECK_ERROR("lambda cannot be saved", failing.config());
  CHECK_ERROR("\"average\" is already taken", Optimizer(Damped{1}, {}, {Slot{"average"}}));
}

}  // namespace

}  // namespace reel::testing
