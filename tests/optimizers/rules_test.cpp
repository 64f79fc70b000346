// Every update rule: against Keras, and the same at any size, dtype and number of threads.
#include <cmath>
#include <reel/optimizers.hpp>

#include "support/testing.hpp"

namespace reel::testing {

namespace {

struct Row {
  const char* class_name;
  const char* options;
  /// What Keras 3.15 gave in the first test.
  std::vector<double> expected;

  Optimizer make() const {
    Config config = Config::parse(options);
    config.set("learning_rate", 0.1);
    return Optimizer::from_config(Config::object({{"class_name", class_name}, {"config", config}}));
  }
  std::string label() const { return std::string(class_name) + options; }
};

const Row rows[] = {
    {"SGD", R"({})", {0.8253249, -2.203167, 0.4551314, 3.154682, -0.7879809}},
    {"SGD", R"({"momentum": 0.9})", {0.8136854, -2.687984, -0.05712339, 3.085953, -0.349995}},
    {"SGD",
     R"({"momentum": 0.9, "nesterov": true})",
     {0.6576416, -2.822353, -0.04627969, 3.23204, -0.2029763}},
    {"RMSprop", R"({})", {0.7721975, -2.3375, 0.05787203, 3.204345, -0.6714377}},
    {"RMSprop", R"({"momentum": 0.5})", {0.743082, -2.538472, -0.417999, 3.214866, -0.4966888}},
    {"RMSprop", R"({"centered": true})", {0.7583795, -2.373417, 0.007345509, 3.217277, -0.6383297}},
    {"RMSprop",
     R"({"momentum": 0.5, "centered": true})",
     {0.7175869, -2.607008, -0.5161375, 3.239036, -0.4339903}},
    {"Adam", R"({})", {0.8917118, -2.242455, 0.2242463, 3.08063, -0.7711413}},
    {"Adam",
     R"({"amsgrad": true, "beta_2": 0.5})",
     {0.8904156, -2.249451, 0.2496576, 3.087052, -0.7712225}},
    {"AdamW", R"({"weight_decay": 0.3})", {0.7391384, -1.880279, 0.1727293, 2.567909, -0.6308429}},
    {"Adamax", R"({})", {0.8930216, -2.220791, 0.2821774, 3.088245, -0.7970672}},
    {"Nadam", R"({})", {0.9116605, -2.133358, 0.3376671, 3.078204, -0.8704691}},
    {"Adadelta", R"({"epsilon": 0.1})", {0.8903542, -2.123689, 0.464441, 3.100167, -0.8718207}},
    {"Adagrad", R"({})", {0.9332299, -2.104079, 0.3905975, 3.059047, -0.8994541}},
    {"Adafactor", R"({})", {0.785051, -2.221443, 0.3822784, 3.213172, -0.8841763}},
    {"Adafactor",
     R"({"clipvalue": 0.5, "weight_decay": 0.2, "clip_threshold": 0.5})",
     {0.8768534, -1.839735, 0.301028, 2.708553, -0.7954804}},
    {"Ftrl", R"({})", {0.7485598, -1.761449, 0.01756648, 2.445524, -0.7367641}},
    {"Ftrl",
     R"({"learning_rate_power": -0.7, "l1_regularization_strength": 0.5, "l2_regularization_strength": 0.1, "l2_shrinkage_regularization_strength": 0.2, "beta": 0.3})",
     {0.6739661, -1.566148, -0.01493753, 2.131923, -0.688477}},
    {"Lamb", R"({"weight_decay": 0.3})", {0.6000537, -2.143887, -0.09498887, 2.671523, -0.6612806}},
    {"Lion", R"({})", {1, -2, 0.3, 3, -0.8}},
    {"SGD", R"({"clipnorm": 1.0})", {0.9410209, -2.069756, 0.4836006, 3.052034, -0.8735296}},
    {"SGD", R"({"global_clipnorm": 1.0})", {0.9494448, -2.06045, 0.4852327, 3.044492, -0.9371539}},
    {"Adam",
     R"({"loss_scale_factor": 8.0, "clipvalue": 0.1})",
     {0.9613992, -2.222297, 0.1697066, 3.022597, -0.7608899}},
    {"Nadam",
     R"({"gradient_accumulation_steps": 2, "clipnorm": 1.0, "weight_decay": 0.3})",
     {0.8248911, -1.904656, 0.4094108, 2.825009, -0.8165946}},
    {"SGD",
     R"({"use_ema": true, "ema_momentum": 0.5, "ema_overwrite_frequency": 3})",
     {0.8222461, -2.152815, 0.5126208, 3.166453, -0.8327502}},
    {"SGD",
     R"({"use_ema": true, "ema_momentum": 0.5, "gradient_accumulation_steps": 2})",
     {0.9765244, -2.072932, 0.4446647, 3.013137, -0.9304692}},
};

Tensor joined(const Variables& variables) {
  Tensors flat;
  for (const Variable& variable : variables) flat.push_back(reshape(variable, {-1}));
  return concatenate(flat);
}

Variables sample_variables(const std::vector<Shape>& shapes, DType dtype = DType::float32) {
  Variables variables;
  for (const Shape& shape : shapes) variables.emplace_back(cast(sample(shape, 1), dtype));
  return variables;
}

void train(const Optimizer& optimizer, const Variables& variables, int first_step, int end_step) {
  for (int step = first_step; step < end_step; ++step) {
    Tensors gradients;
    for (const Variable& variable : variables) {
      gradients.push_back(sin(cast(arange(variable.size()), DType::float64) + step));
      gradients.back() = reshape(gradients.back(), variable.shape());
    }
    optimizer.apply(gradients, variables);
  }
}

TEST_CASE("six steps of each optimizer give Keras's values") {
  for (const Row& row : rows) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      INFO(row.label(), " ", dtype);
      const Variables variables{Variable(cast(tensor({1.0, -2.0, 0.5, 3.0}, {2, 2}), dtype)),
                                Variable(full({1}, -1, dtype))};
      const Optimizer optimizer = row.make();
      for (int step = 0; step < 6; ++step) {
        const Tensor all = 2 * sin(arange(5, DType::float64) + (5 * step + 1));
        optimizer.apply({reshape(all(Slice{0, 4}), {2, 2}), all(Slice{4, 5})}, variables);
      }
      optimizer.finalize_variable_values();
      CHECK_CLOSE(joined(variables), cast(tensor(row.expected), dtype));
    }
  }
}

TEST_CASE("threads change no bit, and float32 follows float64, at sizes that are shared out") {
  const std::vector<Shape> shapes{{211, 197}, {0, 3}, {}, {17}, {1000}};
  for (const Row& row : rows) {
    INFO(row.label());
    const auto trained = [&](int threads, DType dtype) {
      const ThreadCount count(threads);
      const Variables variables = sample_variables(shapes, dtype);
      train(row.make(), variables, 0, 2);
      return joined(variables);
    };
    const Tensor alone = trained(1, DType::float32);
    CHECK_SAME(trained(3, DType::float32), alone);
    CHECK_CLOSE(cast(trained(2, DType::float64), DType::float32), alone);
  }
}

TEST_CASE("an optimizer rebuilt from its config and state goes on to the same bits") {
  for (const Row& row : rows) {
    INFO(row.label());
    const Variables variables = sample_variables({{3, 4}, {5}});
    const Optimizer optimizer = row.make();
    train(optimizer, variables, 0, 3);
    optimizer.set_learning_rate(0.03);
    const Config config = Config::parse(optimizer.config().dump());
    const Tensors state = optimizer.state();
    const Variables copies{Variable(variables[0].constant()), Variable(variables[1].constant())};
    train(optimizer, variables, 3, 6);

    const Optimizer resumed = Optimizer::from_config(config);
    resumed.build(copies);
    resumed.set_state(state);
    train(resumed, copies, 3, 6);
    CHECK_SAME(joined(copies), joined(variables));
    CHECK(resumed.config() == optimizer.config());
  }
}

TEST_CASE("a half variable takes the float32 step, rounded, and has float32 state") {
  for (const Row& row : rows) {
    INFO(row.label());
    const Variables halves = sample_variables({{3, 7}}, DType::float16);
    const Variables floats{Variable(cast(halves[0], DType::float32))};
    const Optimizer optimizer = row.make();
    train(optimizer, halves, 0, 1);
    train(row.make(), floats, 0, 1);
    CHECK_SAME(halves[0], cast(floats[0], DType::float16));
    for (const Tensor& kept : optimizer.state()) CHECK_FALSE(is_half(kept.dtype()));
  }
}

TEST_CASE("no rule hides a NaN gradient") {
  for (const Row& row : rows) {
    INFO(row.label());
    const Variable w(ones({3}));
    const Optimizer optimizer = row.make();
    for (int step = 0; step < 2; ++step) optimizer.apply({tensor({1.F, NAN, 1.F})}, {w});
    CHECK(std::isnan(w.to_vector<float>()[1]));
  }
}

TEST_CASE("moments decay to zero without lingering among the subnormals") {
  const Variable w(ones({3}));
  const optimizers::Adam adam({.beta_1 = 0.5, .beta_2 = 0.5});
  adam.apply({ones({3})}, {w});
  for (int step = 0; step < 140; ++step) {
    adam.apply({zeros({3})});
    CHECK(std::fpclassify(adam.state()[2].to_vector<float>()[0]) != FP_SUBNORMAL);
  }
  CHECK((full({}, 1e-30) * 1e-10).item<float>() > 0);  // other arithmetic still has them
}

}  // namespace

}  // namespace reel::testing
