// The rules that hold for every metric, each checked on all of them.
#include <reel/metrics.hpp>

#include "losses/data.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

struct Row {
  const char* class_name;
  const char* options;
  /// Null for a metric of one tensor.
  Maker truth;
  Maker guess;

  Metric metric(const Config& more = {}) const {
    return Metric::from_config(config_for(class_name, options, more));
  }
  losses::Batch batch(const Shape& shape = {12, 4}) const {
    return {truth != nullptr ? truth(shape, 1) : Tensor(), guess(shape, 2)};
  }
  Tensor result(const losses::Batch& batch) const {
    const Metric fresh = metric();
    fresh.update_state(batch);
    return fresh.result();
  }
};

Tensor class_numbers(const Shape& shape, uint64_t seed) {
  return cast(classes(shape, seed), DType::float64);
}

constexpr const char* logits = R"({"from_logits": true})";
constexpr const char* four = R"({"num_classes": 4})";
constexpr const char* two_of_four = R"({"num_classes": 4, "target_class_ids": [0, 2]})";

// clang-format off
constexpr Row rows[] = {
    {"Sum", "{}", nullptr, reals},
    {"Mean", "{}", nullptr, reals},
    {"MeanMetricWrapper", R"({"fn": "huber"})", reals, reals},
    {"Accuracy", "{}", class_numbers, class_numbers},
    {"BinaryAccuracy", "{}", bits, fractions},
    {"CategoricalAccuracy", "{}", one_hots, reals},
    {"SparseCategoricalAccuracy", "{}", classes, reals},
    {"TopKCategoricalAccuracy", R"({"k": 2})", one_hots, reals},
    {"SparseTopKCategoricalAccuracy", R"({"k": 2})", classes, reals},
    {"MeanSquaredError", "{}", reals, reals},
    {"RootMeanSquaredError", "{}", reals, reals},
    {"MeanAbsoluteError", "{}", reals, reals},
    {"MeanAbsolutePercentageError", "{}", counts, reals},
    {"MeanSquaredLogarithmicError", "{}", counts, counts},
    {"LogCoshError", "{}", reals, reals},
    {"CosineSimilarity", "{}", reals, reals},
    {"PearsonCorrelation", "{}", reals, reals},
    {"ConcordanceCorrelation", "{}", reals, reals},
    {"R2Score", R"({"class_aggregation": null})", reals, reals},
    {"Hinge", "{}", bits, reals},
    {"SquaredHinge", "{}", bits, reals},
    {"CategoricalHinge", "{}", one_hots, reals},
    {"KLDivergence", "{}", simplex, simplex},
    {"Poisson", "{}", counts, counts},
    {"BinaryCrossentropy", logits, bits, reals},
    {"CategoricalCrossentropy", R"({"label_smoothing": 0.1})", one_hots, simplex},
    {"SparseCategoricalCrossentropy", R"({"from_logits": true, "ignore_class": 1})", classes, reals},
    {"TruePositives", "{}", bits, fractions},
    {"TrueNegatives", R"({"thresholds": [0.6, 0.3]})", bits, fractions},
    {"FalsePositives", R"({"thresholds": 0})", bits, reals},
    {"FalseNegatives", "{}", bits, fractions},
    {"Precision", R"({"top_k": 2})", bits, reals},
    {"Recall", R"({"class_id": 1})", bits, fractions},
    {"PrecisionAtRecall", R"({"recall": 0.51})", bits, fractions},
    {"RecallAtPrecision", R"({"precision": 0.41})", bits, fractions},
    {"SensitivityAtSpecificity", R"({"specificity": 0.51})", bits, fractions},
    {"SpecificityAtSensitivity", R"({"sensitivity": 0.51})", bits, fractions},
    {"AUC", logits, bits, reals},
    {"AUC", R"({"curve": "PR", "multi_label": true})", bits, fractions},
    {"AUC", R"({"curve": "PRGAIN", "label_weights": [1, 2, 0.5, 1]})", bits, fractions},
    {"F1Score", "{}", one_hots, reals},
    {"FBetaScore", R"({"average": "weighted", "beta": 2, "threshold": 0.5})", bits, fractions},
    {"IoU", two_of_four, classes, classes},
    {"MeanIoU", R"({"num_classes": 4, "sparse_y_pred": false, "ignore_class": 1})", classes, reals},
    {"OneHotIoU", two_of_four, one_hots, reals},
    {"OneHotMeanIoU", four, one_hots, reals},
    {"BinaryIoU", "{}", bits, fractions},
};
// clang-format on

void for_each_metric(const std::function<void(const Row&)>& check) {
  for (const Row& row : rows) {
    INFO(std::string(row.class_name), " ", std::string(row.options));
    check(row);
  }
}

losses::Batch samples_of(const losses::Batch& batch, const Tensor& indices) {
  return {batch.y_true.defined() ? take(batch.y_true, indices, 0) : Tensor(),
          take(batch.y_pred, indices, 0)};
}

std::vector<double> copy_of_state(const Metric& metric) {
  return {metric.state().begin(), metric.state().end()};
}

}  // namespace

TEST_CASE("the result does not depend on how the samples are batched or shared out") {
  for_each_metric([](const Row& row) {
    const losses::Batch batch = row.batch();
    const Tensor whole = row.result(batch);
    const Metric running = row.metric();
    const Metric from_numbers = row.metric();
    Metrics shards = {row.metric()};
    for (const Tensor& indices : {arange(0, 7), arange(7, 7), arange(7, 8), arange(8, 12)}) {
      running.update_state(samples_of(batch, indices));
      shards.push_back(running.clone());
      shards.back().update_state(samples_of(batch, indices));
    }
    const Metric merged = row.metric(Config::object({{"name", "merged"}}));
    merged.merge_state(shards);
    for (const Metric& shard : shards) from_numbers.merge_state(shard.state());
    for (const Metric& metric : {running, merged, from_numbers})
      CHECK_CLOSE(metric.result(), whole, 1e-12);
  });
}

TEST_CASE("a whole weight means that many copies, lined up from the batch axis") {
  for_each_metric([](const Row& row) {
    for (const Shape& shape : {Shape{4, 4}, Shape{4, 4, 4}}) {
      losses::Batch batch = row.batch(shape);
      const Tensor expected = row.result(samples_of(batch, tensor<int>({0, 0, 2, 3, 3, 3})));
      batch.sample_weight = tensor<int>({2, 0, 1, 3});
      CHECK_CLOSE(row.result(batch), expected, 1e-12);
      batch.sample_weight = tensor<float>({2, 7, 1, 3}, {4, 1});
      batch.mask = tensor<bool>({true, false, true, true});
      CHECK_CLOSE(row.result(batch), expected, 1e-12);
    }
  });
}

TEST_CASE("a sample with no weight adds nothing, whatever it holds; otherwise NaN shows") {
  for_each_metric([](const Row& row) {
    const losses::Batch batch = row.batch();
    if (!is_float(batch.y_pred.dtype())) return;
    const Tensor weights = with_sample(ones({12}), 0, 0);
    const Tensor expected = row.result({batch.y_true, batch.y_pred, weights});
    for (const double poison : {inf, -inf, testing::nan}) {
      const Tensor y_pred = with_sample(batch.y_pred, 0, poison);
      CHECK_SAME(row.result({batch.y_true, y_pred, weights}), expected);
      CHECK_SAME(row.result({batch.y_true, y_pred, {}, weights}), expected);
    }
    const Tensor spoiled = with_sample(with_sample(batch.y_pred, 0, testing::nan), 1, testing::nan);
    CHECK(all(isnan(row.result({batch.y_true, spoiled}))).item<bool>());
    CHECK(all(isnan(row.result({batch.y_true, spoiled, ones({12})}))).item<bool>());
    if (row.truth == nullptr || !is_float(batch.y_true.dtype())) return;
    CHECK(all(isnan(row.result({with_sample(batch.y_true, 0, testing::nan), batch.y_pred})))
              .item<bool>());
  });
}

TEST_CASE("a batch that is refused leaves the metric as it was") {
  for_each_metric([](const Row& row) {
    const losses::Batch batch = row.batch();
    const Metric metric = row.metric();
    metric.update_state(batch);
    const std::vector<double> before = copy_of_state(metric);
    CHECK_THROWS_AS(metric.update_state({batch.y_true, batch.y_pred, ones({5})}), ShapeError);
    CHECK_ERROR(metric.name(), metric.update_state({batch.y_true, {}}));
    if (row.truth != nullptr)
      CHECK_THROWS_AS(metric.update_state(batch.y_true(Slice{0, 1}), batch.y_pred), ShapeError);
    if (row.truth == classes) {
      for (const double label : {-1.0, 4.0, 1.5}) {
        CHECK_THROWS_AS(metric.update_state(with_sample(batch.y_true, 11, label), batch.y_pred),
                        ValueError);
      }
    }
    if (row.truth == bits && !std::string_view(row.class_name).ends_with("Hinge")) {
      CHECK_ERROR("y_true holds 2",
                  metric.update_state(with_sample(batch.y_true, 11, 2), batch.y_pred));
    }
    if (row.guess == fractions && row.class_name != std::string_view("BinaryAccuracy")) {
      CHECK_ERROR("y_pred holds -3",
                  metric.update_state(batch.y_true, with_sample(batch.y_pred, 11, -3)));
    }
    CHECK(copy_of_state(metric) == before);
  });
}

TEST_CASE("y_true may have a trailing axis of size 1") {
  for_each_metric([](const Row& row) {
    const losses::Batch batch = row.batch();
    if (row.truth != nullptr)
      CHECK_CLOSE(row.result({expand_dims(batch.y_true, -1), batch.y_pred}), row.result(batch),
                  1e-12);
  });
}

TEST_CASE("half types and views give what their float32 copies do") {
  for_each_metric([](const Row& row) {
    const losses::Batch batch = row.batch();
    const Tensor half = transpose(cast(contiguous(transpose(batch.y_pred)), DType::float16));
    const Tensor found = row.result({batch.y_true, half});
    CHECK_SAME(found, row.result({batch.y_true, contiguous(cast(half, DType::float32))}));
    CHECK_CLOSE(found, row.result({batch.y_true, cast(half, DType::float64)}), 1e-5);
  });
}

TEST_CASE("a metric starts at 0, and can be reset and restored") {
  for_each_metric([](const Row& row) {
    const Metric metric = row.metric();
    CHECK_FALSE(any(metric.result()).item<bool>());
    metric.update_state(row.batch());
    const Tensor result = metric.result();
    const std::vector<double> state = copy_of_state(metric);
    metric.reset_state();
    CHECK_SAME(metric.result(), zeros_like(result));
    metric.update_state(row.batch());
    CHECK_CLOSE(metric.result(), result, 1e-12);

    const Metric restored = Metric::from_config(Config::parse(metric.config().dump()));
    CHECK(restored.config().dump() == metric.config().dump());
    restored.set_state(state);
    CHECK_SAME(restored.result(), result);
    CHECK_ERROR("a state of", restored.set_state(std::vector<double>(state.size() + 1)));
    CHECK_ERROR("colour", row.metric(Config::object({{"colour", 1}})));
  });
}

TEST_CASE("no tape records a metric") {
  for_each_metric([](const Row& row) {
    const losses::Batch batch = row.batch();
    if (!is_float(batch.y_pred.dtype())) return;
    const Variable y_pred(batch.y_pred);
    GradientTape tape;
    CHECK_THROWS_AS(tape.gradient(row.result({batch.y_true, y_pred}), y_pred), Error);
  });
}
