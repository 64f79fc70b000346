// Each loss against its definition, worked by hand or by a slow and obvious method.
#include <cmath>
#include <numbers>

#include "data.hpp"

using namespace reel;
using namespace reel::losses;
using namespace reel::testing;
using std::log;

namespace {

Tensor row(std::initializer_list<double> values) { return expand_dims(doubles(values), 0); }

void check_value(const Tensor& actual, double expected, double rtol = 1e-12) {
  CHECK_CLOSE(reshape(actual, {}), number(expected), rtol);
}

/// The probability of `labels`, summed over every path through one sequence of [steps, classes].
double probability_by_paths(const std::vector<int>& labels, const Tensor& logits) {
  const std::vector<double> p = softmax(logits).to_vector<double>();
  const int64_t steps = logits.shape(0);
  const int64_t count = logits.shape(1);
  double total = 0;
  for (int64_t path = 0; path < std::llround(std::pow(count, steps)); ++path) {
    std::vector<int> spelled;
    double chance = 1;
    for (int64_t step = 0, rest = path, before = 0; step < steps; ++step, rest /= count) {
      const int64_t symbol = rest % count;
      chance *= p[step * count + symbol];
      if (symbol != 0 && symbol != before) spelled.push_back(static_cast<int>(symbol));
      before = symbol;
    }
    if (spelled == labels) total += chance;
  }
  return total;
}

}  // namespace

TEST_CASE("distances") {
  const Tensor t = row({1, 4});
  const Tensor p = row({1.5, 1});
  check_value(mean_squared_error(t, p), (0.25 + 9) / 2);
  check_value(mean_absolute_error(t, p), (0.5 + 3) / 2);
  check_value(mean_absolute_percentage_error(t, p), (50 + 75) / 2.0);
  check_value(mean_squared_logarithmic_error(t, p),
              (std::pow(log(2.5 / 2), 2) + std::pow(log(2.0 / 5), 2)) / 2);
  check_value(huber(t, p, 2), (0.125 + 4) / 2);
  check_value(log_cosh(t, p), (log(std::cosh(0.5)) + log(std::cosh(3.0))) / 2);
  check_value(cosine_similarity(t, p), -5.5 / std::sqrt(17 * 3.25));
  check_value(cosine_similarity(t, zeros_like(p)), 0);
  check_value(mean_pairwise_squared_error(row({0, 0, 0}), row({1, 2, 4})), (1 + 9 + 4) / 3.0);
  check_value(mean_pairwise_squared_error(row({0}), row({5})), 0);
}

TEST_CASE("log_cosh keeps tiny errors and survives huge ones") {
  CHECK_CLOSE(log_cosh(zeros({1}), tensor<float>({1e-3F})), tensor<float>({5e-7F}), 1e-3);
  CHECK_CLOSE(log_cosh(zeros({1}), tensor<float>({-1e30F})), tensor<float>({1e30F}));
}

TEST_CASE("L2Loss is l2_loss of the error, or of one tensor") {
  const Tensor t = reals({3, 4, 5}, 1);
  const Tensor p = reals({3, 4, 5}, 2);
  CHECK_CLOSE(L2Loss()(t, p), l2_loss(p - t), 1e-12);
  CHECK_CLOSE(L2Loss()(p), l2_loss(p), 1e-12);
}

TEST_CASE("margins") {
  check_value(hinge(row({-1, 1, 1}), row({0.5, 0.25, 3})), (1.5 + 0.75) / 3);
  check_value(hinge(row({0, -1}), row({0.5, 0.5})), 1.5);
  check_value(squared_hinge(row({0, 1}), row({0.5, 0.5})), (2.25 + 0.25) / 2);
  check_value(categorical_hinge(row({0, 1, 0}), row({0.5, 0.7, 0.6})), 0.9);
}

TEST_CASE("likelihoods") {
  const Tensor p = row({0.2, 0.8});
  check_value(kl_divergence(row({0.5, 0.5}), p), 0.5 * log(2.5) + 0.5 * log(0.625));
  check_value(poisson(row({3}), row({2})), 2 - 3 * log(2 + 1e-7));
  check_value(log_poisson(row({3}), row({2})), std::exp(2.0) - 6);
  check_value(log_poisson(row({3}), row({2}), true),
              std::exp(2.0) - 6 + 3 * log(3.0) - 3 + 0.5 * log(6 * std::numbers::pi));
  check_value(log_poisson(row({0}), row({-inf}), true), 0);
  check_value(binary_crossentropy(row({1, 1}), p), -(log(0.2) + log(0.8)) / 2);
  check_value(binary_crossentropy(row({1}), row({0.2}), false, 0.2),
              -0.9 * log(0.2) - 0.1 * log(0.8));
  check_value(binary_crossentropy(row({1}), row({0})), -log(1e-7));
  check_value(binary_focal_crossentropy(row({1, 0}), p, true, 0.3, 3), -0.512 * log(0.2) / 2);
  check_value(categorical_crossentropy(row({1, 0}), 3 * p), -log(0.2));
  check_value(categorical_focal_crossentropy(row({1, 0}), p, {0.5, 9}, 3), -0.5 * 0.512 * log(0.2));
  check_value(sparse_categorical_crossentropy(tensor<int>({1}), 3 * p), -log(0.8));
  check_value(categorical_generalized_cross_entropy(tensor<int>({1}), p, 0.3),
              (1 - std::pow(0.8, 0.3)) / 0.3);
}

TEST_CASE("Tversky's alpha weights false positives") {
  const Tensor t = row({1, 0, 0, 1});
  const Tensor p = row({1, 1, 1, 0});
  check_value(tversky(t, p, 0.9, 0.1), 1 - 1 / (1 + 0.9 * 2 + 0.1 + 1e-7));
  check_value(dice(t, p), 1 - 2 / (5 + 1e-7));
}

TEST_CASE("a loss over all axes refuses weights for samples") {
  const Tensor t = bits({2, 3}, 1);
  const Tensor p = fractions({2, 3}, 2);
  for (const Loss& loss : {Loss(Dice()), Loss(Tversky())}) {
    CHECK_ERROR("none per sample", loss(t, p, ones({2})));
    CHECK_CLOSE(loss(t, p, tensor(2)), 2 * loss(t, p), 1e-12);
  }
}

TEST_CASE("a loss along another axis is that of the transpose") {
  const Tensor t = one_hots({3, 2, 4}, 1);
  const Tensor p = simplex({3, 2, 4}, 2);
  const Tensor weights = reshape(doubles({1, 0, 2, 1, 0, 3}), {3, 2});
  const Tensor poisoned = where(expand_dims(weights, -1) == 0, inf, p);
  for (const char* name :
       {"BinaryCrossentropy", "BinaryFocalCrossentropy", "CategoricalCrossentropy",
        "CategoricalFocalCrossentropy", "SparseCategoricalCrossentropy", "CosineSimilarity", "Dice",
        "Tversky"}) {
    INFO(std::string(name));
    const bool is_sparse = name[0] == 'S';
    const Tensor labels = is_sparse ? argmax(t, -1, true) : t;
    const Differentiated last = differentiate(p, [&](const Tensor& x) {
      return Loss::from_config(config_for(name, R"({"axis": -1})"))(labels, x, weights);
    });
    const Differentiated middle = differentiate(poisoned, [&](const Tensor& x) {
      return Loss::from_config(config_for(name, R"({"axis": 1})"))(swapaxes(labels, 1, 2),
                                                                   swapaxes(x, 1, 2), weights);
    });
    CHECK_CLOSE(middle.value, last.value, 1e-12);
    CHECK_CLOSE(middle.gradient, last.gradient, 1e-12);
  }
}

TEST_CASE("a confidently wrong sample keeps its loss and its gradient") {
  const auto check = [](const Loss& loss, const Tensor& y_true, const Tensor& x, bool is_softmax) {
    INFO(loss.name());
    const Tensor slope = is_softmax ? tensor<float>({-1, 1}, {1, 2}) : tensor<float>({-1}, {1, 1});
    Config config = loss.config();
    Config options = config.at("config");
    options.set("from_logits", true);
    config.set("config", options);
    const Differentiated direct =
        differentiate(x, [&](const Tensor& z) { return Loss::from_config(config)(y_true, z); });
    const Differentiated behind = differentiate(x, [&](const Tensor& z) {
      return loss({.y_true = y_true,
                   .y_pred = is_softmax ? softmax(z) : sigmoid(z),
                   .logits = {z, is_softmax ? "softmax" : "sigmoid"}});
    });
    for (const Differentiated& found : {direct, behind}) {
      CHECK_CLOSE(found.value, tensor(500.0));
      CHECK_CLOSE(found.gradient, slope);
    }
  };
  const Tensor one = tensor<float>({-500}, {1, 1});
  const Tensor two = tensor<float>({-500, 0}, {1, 2});
  check(BinaryCrossentropy(), row({1}), one, false);
  check(BinaryFocalCrossentropy({.gamma = 1.5}), row({1}), one, false);
  check(CategoricalCrossentropy(), row({1, 0}), two, true);
  check(CategoricalFocalCrossentropy({.alpha = 1, .gamma = 1.5}), row({1, 0}), two, true);
  check(SparseCategoricalCrossentropy(), tensor<int>({0}), two, true);
}

TEST_CASE("an infinitely confident and right sample has no loss and no gradient") {
  const auto check = [](const Loss& loss, const Tensor& x) {
    INFO(loss.name());
    const Differentiated found =
        differentiate(x, [&](const Tensor& z) { return loss(row({1, 0}), z); });
    CHECK_CLOSE(found.value, number(0), 0, 1e-15);
    CHECK_CLOSE(found.gradient, row({0, 0}), 0, 1e-15);
  };
  check(BinaryCrossentropy({.from_logits = true}), row({inf, -inf}));
  check(BinaryFocalCrossentropy({.gamma = 0.5, .from_logits = true}), row({inf, -inf}));
  check(CategoricalCrossentropy({.from_logits = true}), row({0, -inf}));
  check(CategoricalFocalCrossentropy({.gamma = 0.5, .from_logits = true}), row({0, -inf}));
}

TEST_CASE("logits are used only by a loss that expects their activation") {
  const Tensor x = reals({3, 3}, 1);
  const Tensor t = one_hots({3, 3}, 2);
  const auto check_unused = [&](const Loss& loss, const Tensor& y_pred,
                                const losses::Logits& logits) {
    CHECK_SAME(loss({.y_true = t, .y_pred = y_pred, .logits = logits}), loss(t, y_pred));
  };
  check_unused(BinaryCrossentropy(), softmax(x), {x, "softmax"});
  check_unused(CategoricalCrossentropy(), sigmoid(x), {x, "sigmoid"});
  check_unused(CategoricalCrossentropy(), softmax(x, 0), {x, "softmax", 0});
  check_unused(MeanSquaredError(), softmax(x), {x, "softmax"});
}

TEST_CASE("an ignored class leaves the divisor and has no gradient") {
  const Tensor p = tensor<double>({0.2, 0.8, inf, 0, 0.5, 0.5}, {3, 2});
  const Tensor t = tensor<uint8_t>({1, 255, 0});
  const SparseCategoricalCrossentropy loss({.ignore_class = 255});
  const Differentiated found = differentiate(p, [&](const Tensor& x) { return loss(t, x); });
  check_value(found.value, -(log(0.8) + log(0.5)) / 2);
  CHECK_SAME(found.gradient(1), doubles({0, 0}));
  check_value(loss(t, p, {}, tensor<bool>({true, true, false})), -log(0.8));
  CHECK_CLOSE(sparse_categorical_crossentropy(t, p, false, 255), doubles({-log(0.8), 0, -log(0.5)}),
              1e-12);
}

TEST_CASE("a label that is no class is found at any place, in any dtype") {
  const Tensor p = simplex({70, 3}, 1);
  const auto check_refused = [&](DType dtype, Scalar label) {
    for (const int64_t place : {0, 63, 69}) {
      const Tensor t = with_sample(full({70}, 2, dtype), place, label);
      CHECK_ERROR("the whole numbers from 0 to 2", categorical_generalized_cross_entropy(t, p));
    }
  };
  for (const DType dtype : {DType::int32, DType::int64, DType::float32, DType::float64}) {
    for (const int label : {-1, 3, std::numeric_limits<int>::min()}) check_refused(dtype, label);
  }
  check_refused(DType::int64, int64_t{1} << 32);
  for (const double label : {-0.5, 1.5, inf, testing::nan}) check_refused(DType::float32, label);
}

TEST_CASE("Circle leaves out a sample that has no partner") {
  const Tensor t = tensor<int>({0, 0, 1});
  const Tensor p = tensor<double>({1, 0, 0.6, 0.8, 0, 1}, {3, 2});
  // The first two are 0.4 apart, which is the margin; they are 1 and 0.2 from the third.
  const double first = std::log1p(std::exp(2 * 0.4 * -0.4));
  const double second = std::log1p(std::exp(2 * 1.2 * 0.4));
  const Differentiated found =
      differentiate(p, [&](const Tensor& x) { return Circle({.gamma = 2})(t, x); });
  check_value(found.value, (first + second) / 2);
  CHECK(all(isfinite(found.gradient)).item<bool>());
  check_value(circle(t(Slice{0, 1}), p(Slice{0, 1}), t(Slice{1}), p(Slice{1}), false, 2), first);
}

TEST_CASE("CTC sums over all alignments") {
  const Tensor x = 3 * reals({4, 6, 3}, 1);
  const Tensor found = ctc(tensor<int>({1, 2, 1, 2, 2, 0, 0, 0, 0, 0, 1, 0}, {4, 3}), x);
  const std::vector<int> labels[] = {{1, 2, 1}, {2, 2}, {}, {1}};
  for (int i = 0; i < 4; ++i) check_value(found(i), -log(probability_by_paths(labels[i], x(i))));
}

TEST_CASE("CTC skips masked steps, and is infinite if too few are left") {
  const Tensor x = reals({2, 4, 3}, 1);
  const Tensor t = tensor<int>({1, 2, 1, 1}, {2, 2});
  const Tensor mask = tensor<bool>({true, true, true, false, true, true, false, false}, {2, 4});
  const Differentiated found =
      differentiate(where(expand_dims(mask, -1), x, testing::nan),
                    [&](const Tensor& z) { return CTC({.reduction = "none"})(t, z, {}, mask); });
  CHECK_CLOSE(found.value, doubles({-log(probability_by_paths({1, 2}, x(0, Slice{0, 3}))), inf}),
              1e-12);
  CHECK_SAME(found.gradient(0, 3), doubles({0, 0, 0}));
  CHECK_SAME(found.gradient(1), zeros({4, 3}, DType::float64));
  const auto masked = [&](const Tensors& z) { return ctc(t, z[0], mask)(0); };
  CHECK(check_gradients(masked, {x}, {.order = 2, .most_elements = 12}).failure == "");
}

TEST_CASE("CTC stays accurate in float32 along a long sequence") {
  const Tensor t = classes({1, 150, 19}, 1) + 1;
  const Tensor x = 5 * sample({1, 1000, 20}, 2);
  const auto run = [&](const Tensor& logits) {
    return differentiate(logits, [&](const Tensor& z) { return ctc(t, z); });
  };
  const Differentiated single = run(x);
  const Differentiated exact = run(cast(x, DType::float64));
  CHECK_CLOSE(single.value, cast(exact.value, DType::float32), 1e-6);
  CHECK_CLOSE(single.gradient, cast(exact.gradient, DType::float32), 1e-3);
}

TEST_CASE("the fused pass agrees with plain ops at every tiling, on any number of threads") {
  for (const Shape& shape :
       {Shape{3, 7}, Shape{5000, 1}, Shape{700, 33}, Shape{20, 2500}, Shape{1, 70000}}) {
    INFO(to_string(shape));
    const Tensor t = reals(shape, 1);
    const Tensor p = reals(shape, 2);
    const Tensor weights = fractions(shape[0], 3);
    const auto fused = [&](int threads) {
      const ThreadCount count(threads);
      return differentiate(p, [&](const Tensor& x) { return MeanSquaredError()(t, x, weights); });
    };
    const Differentiated plain =
        differentiate(p, [&](const Tensor& x) { return mean(mean(square(x - t), -1) * weights); });
    CHECK_CLOSE(fused(1).value, plain.value, 1e-12);
    CHECK_CLOSE(fused(1).gradient, plain.gradient, 1e-12);
    CHECK_SAME(fused(3).value, fused(1).value);
  }
}

TEST_CASE("a long float32 mean stays accurate") {
  for (const Shape& shape : {Shape{3'000'000}, Shape{1, 3'000'000}}) {
    CHECK_CLOSE(MeanAbsoluteError()(zeros(shape), full(shape, 0.1)), tensor(0.1), 1e-6);
  }
}
