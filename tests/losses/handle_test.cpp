// Options, names, and losses of a user's own.
#include "data.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

struct PinballOptions {
  double quantile = 0.5;
  losses::Reduction reduction{};
  std::string name = "pinball";
  std::optional<DType> dtype{};
  REEL_OPTIONS(quantile, reduction, name, dtype)
};

struct Pinball : Loss {
  explicit Pinball(const PinballOptions& options)
      : Loss({.class_name = "Pinball",
              .config = to_config(options),
              .options = {options.reduction, options.name, options.dtype},
              .compute = [q = options.quantile](const losses::Batch& batch) {
                const Tensor error = batch.y_true - batch.y_pred;
                return losses::Unreduced{maximum(q * error, (q - 1) * error), batch.mask};
              }}) {}
};

Tensor cubed_error(const Tensor& y_true, const Tensor& y_pred) {
  return mean(power(abs(y_pred - y_true), 3), -1);
}

}  // namespace

TEST_CASE("an invalid option is refused at construction, by name") {
  const char* const refused[][3] = {
      {"Huber", "delta", "0"},
      {"Huber", "delta", "\"nan\""},
      {"Huber", "reduction", "\"median\""},
      {"Huber", "dtype", "\"int32\""},
      {"CosineSimilarity", "axis", "8"},
      {"Dice", "axis", "[1, 9]"},
      {"BinaryCrossentropy", "label_smoothing", "1.5"},
      {"CategoricalCrossentropy", "label_smoothing", "-0.1"},
      {"BinaryFocalCrossentropy", "alpha", "2"},
      {"BinaryFocalCrossentropy", "gamma", "-1"},
      {"BinaryFocalCrossentropy", "label_smoothing", "2"},
      {"CategoricalFocalCrossentropy", "alpha", "[1, -1]"},
      {"CategoricalFocalCrossentropy", "alpha", "[]"},
      {"CategoricalFocalCrossentropy", "gamma", "-1"},
      {"CategoricalFocalCrossentropy", "label_smoothing", "2"},
      {"CategoricalGeneralizedCrossEntropy", "q", "1"},
      {"Tversky", "alpha", "-1"},
      {"Tversky", "beta", "\"inf\""},
      {"Circle", "gamma", "0"},
      {"Circle", "margin", "\"nan\""},
  };
  for (const auto& each : refused) {
    const Config config =
        config_for(each[0], "{}", Config::object({{each[1], Config::parse(each[2])}}));
    CHECK_ERROR(each[0], Loss::from_config(config));
    CHECK_ERROR(each[1], Loss::from_config(config));
  }
  CHECK_ERROR("huber: delta is -1", losses::huber(ones({2}), ones({2}), -1));
  CHECK_ERROR("alpha has 3 values",
              losses::categorical_focal_crossentropy(ones({1, 2}), ones({1, 2}), {1, 2, 3}));
}

TEST_CASE("Keras's names give losses") {
  CHECK(Loss("mse").config() == losses::MeanSquaredError().config());
  CHECK(Loss("KLD").config() == losses::KLDivergence().config());
  CHECK(Loss("huber").name() == "huber_loss");
  CHECK(Loss("sparse_categorical_crossentropy").config() ==
        losses::SparseCategoricalCrossentropy().config());
  CHECK(Loss::from_config(Config::parse(R"({"class_name": "function", "config": "log_cosh"})"))
            .name() == "log_cosh");
  CHECK(Loss::from_config(config_for("Hinge", R"({"reduction": null})")).reduction().is<"none">());
  CHECK_ERROR("unknown loss \"msee\"", Loss("msee"));
}

TEST_CASE("\"crossentropy\" goes by the shapes") {
  const Tensor p = simplex({5, 3}, 1);
  const Tensor column = fractions({5, 1}, 2);
  const Loss any("crossentropy");
  CHECK_SAME(any(classes({5, 3}, 3), p),
             losses::SparseCategoricalCrossentropy()(classes({5, 3}, 3), p));
  CHECK_SAME(any(one_hots({5, 3}, 3), p),
             losses::CategoricalCrossentropy()(one_hots({5, 3}, 3), p));
  CHECK_SAME(Loss("ce")(bits({5}, 3), column), losses::BinaryCrossentropy()(bits({5}, 3), column));
}

TEST_CASE("class numbers for a loss of one-hot labels get a remedy") {
  CHECK_ERROR("need one_hot, or a sparse loss",
              losses::categorical_crossentropy(arange(2), ones({2, 3})));
}

TEST_CASE("an undefined loss says so") {
  CHECK_FALSE(Loss::from_config(Loss().config()).defined());
  CHECK_ERROR("undefined", Loss()(ones({1}), ones({1})));
}

TEST_CASE("a function of one's own gets weights, masks and reductions") {
  const Loss loss(cubed_error, {.reduction = "sum", .name = "cubed"});
  const Tensor p = tensor<double>({1, 2, inf}, {3, 1});
  const Differentiated found =
      differentiate(p, [&](const Tensor& x) { return loss(zeros({3}), x, doubles({1, 2, 0})); });
  CHECK_CLOSE(found.value, number(17), 1e-12);
  CHECK_CLOSE(found.gradient, tensor<double>({3, 24, 0}, {3, 1}), 1e-12);

  CHECK_ERROR("unknown loss \"cubed\"", Loss::from_config(loss.config()));
  Loss::register_class("cubed", [](const Config& config) {
    return Loss(cubed_error, from_config<losses::Options>(config));
  });
  CHECK(Loss::from_config(loss.config()).config() == loss.config());
}

TEST_CASE("a class of one's own comes back from its config once registered") {
  Loss::register_class(
      "Pinball", [](const Config& config) { return Pinball(from_config<PinballOptions>(config)); });
  const Loss loss = Loss::from_config(Pinball({.quantile = 0.9}).config());
  CHECK_CLOSE(loss(doubles({1, 0}), doubles({0, 2})), number((0.9 + 0.2) / 2), 1e-12);
}

TEST_CASE("a registered class comes before a built-in one of the same name") {
  // It makes the usual loss, since the registration outlasts this test.
  static int made = 0;
  Loss::register_class("Poisson", [](const Config& config) {
    ++made;
    return losses::Poisson(from_config<losses::Options>(config));
  });
  CHECK(Loss::from_config(losses::Poisson().config()).config() == losses::Poisson().config());
  CHECK(made == 1);
}
