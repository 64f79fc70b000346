// Each metric against its definition, worked by hand or by a slow and obvious method.
#include <cmath>
#include <reel/metrics.hpp>

#include "losses/data.hpp"

using namespace reel;
using namespace reel::metrics;
using namespace reel::testing;

namespace {

Tensor result_of(const Metric& metric, const Tensor& y_true, const Tensor& y_pred = {},
                 const Tensor& weights = {}) {
  metric.update_state(y_true, y_pred, weights);
  return metric.result();
}

void check_value(const Tensor& actual, double expected, double rtol = 1e-12) {
  CHECK_CLOSE(actual, number(expected), rtol);
}

}  // namespace

TEST_CASE("Sum and Mean accumulate in float64") {
  const Sum total;
  total.update_state(tensor<float>({16777216, 1, 1, 1}));
  total.update_state(tensor<int64_t>({int64_t{1} << 40, 1}), tensor<float>({1, 2}));
  CHECK(total.result().item<double>() == 16777221 + 0x1p40);

  const Mean average({.dtype = DType::float32});
  average.update_state(10, 2);
  average.update_state(inf, 0);
  average.update_state(tensor<float>({8, 10}, {1, 2}));
  CHECK_CLOSE(average.result(), tensor(29.0 / 3));
  check_value(result_of(Mean(), full({3'000'000}, 0.1)), 0.1F);
}

TEST_CASE("a metric named after a loss is that loss's mean") {
  const Tensor t = one_hots({5, 3}, 1);
  const Tensor p = simplex({5, 3}, 2);
  for (const char* name :
       {"mse", "mae", "mape", "msle", "logcosh", "hinge", "squared_hinge", "categorical_hinge",
        "kld", "poisson", "bce", "categorical_crossentropy"}) {
    INFO(std::string(name));
    CHECK_CLOSE(result_of(name, t, p), Loss(name)(t, p), 1e-12);
    CHECK(Metric(name).name() == name);
    CHECK(Metric(name).direction() == Direction::down);
  }
  CHECK_CLOSE(result_of(RootMeanSquaredError(), t, p), sqrt(Loss("mse")(t, p)), 1e-12);
  CHECK_CLOSE(result_of(CosineSimilarity(), t, p), -losses::CosineSimilarity()(t, p), 1e-12);
  CHECK_CLOSE(result_of(losses::Huber({.reduction = "sum"}), t, p), losses::Huber()(t, p), 1e-12);
}

TEST_CASE("a cross-entropy metric uses the logits, and leaves out an ignored class") {
  const Tensor x = tensor<float>({-500, 0, 0, 0}, {2, 2});
  const SparseCategoricalCrossentropy metric({.ignore_class = -1});
  metric.update_state({.y_true = tensor<int>({0, -1}), .y_pred = softmax(x), .logits = {x}});
  check_value(metric.result(), 500);
}

TEST_CASE("accuracies and their ties") {
  const Tensor scores = tensor<float>({1, 1, 0, 1, 1, 0, 0, 2, 3}, {3, 3});
  const Tensor labels = tensor<int>({0, 1, 1});
  check_value(result_of(SparseCategoricalAccuracy(), labels, scores), 1.0 / 3);
  check_value(result_of(CategoricalAccuracy(), one_hot(labels, 3), scores), 1.0 / 3);
  check_value(result_of(SparseTopKCategoricalAccuracy({.k = 1}), labels, scores), 2.0 / 3);
  check_value(result_of(TopKCategoricalAccuracy({.k = 2}), one_hot(labels, 3), scores), 1);
  check_value(result_of(SparseTopKCategoricalAccuracy({.k = 2, .from_sorted_ids = true}),
                        tensor<int>({7, 9}), tensor<int>({1, 7, 2, 3, 4, 9}, {2, 3})),
              0.5);
  check_value(result_of(BinaryAccuracy(), tensor<int>({0, 1, 1}), tensor<float>({0.5, 0.5, 0.6F})),
              2.0 / 3);
  check_value(result_of(Accuracy(), tensor<int>({16777217, 3}), tensor<int>({16777216, 3})), 0.5);
  CHECK(result_of(BinaryAccuracy(), ones({3, 41}), ones({3, 41})).item<double>() == 1);
}

TEST_CASE("the ranking kernels agree with argmax at every width") {
  for (const int width : {1, 3, 8, 16, 17, 100}) {
    const Tensor scores = round(sample({600, width}, 1));
    const Tensor truth = round(sample({600, width}, 2));
    const Tensor expected = mean(cast(argmax(scores, -1) == argmax(truth, -1), DType::float64));
    CHECK_CLOSE(result_of(SparseCategoricalAccuracy(), argmax(truth, -1), scores), expected, 1e-12);
    CHECK_CLOSE(result_of(CategoricalAccuracy(), truth, scores), expected, 1e-12);
  }
}

TEST_CASE("\"accuracy\" goes by the shapes") {
  const Tensor scores = tensor<float>({0.1F, 0.9F, 0.8F, 0.2F}, {2, 2});
  check_value(result_of("accuracy", tensor<int>({1, 1}), scores), 0.5);
  check_value(result_of("accuracy", tensor<int>({1, 0}, {2, 1}), scores), 1);
  check_value(result_of("acc", tensor<float>({1, 0, 0, 1}, {2, 2}), scores), 0);
  check_value(result_of("accuracy", tensor<int>({0, 1}), scores(ellipsis, Slice{0, 1})), 1);
  check_value(result_of("accuracy", tensor<int>({0, 0}), scores(ellipsis, 0)), 0.5);
  CHECK(Metric::from_config(Metric("acc").config()).name() == "acc");
}

TEST_CASE("correlations") {
  const Tensor t = tensor<double>({1, 2, 3}, {1, 3});
  check_value(result_of(PearsonCorrelation(), t, 5 - 2 * t), -1);
  check_value(result_of(ConcordanceCorrelation(), t, t + 1), (4.0 / 3) / (4.0 / 3 + 1 + 1e-7));
}

TEST_CASE("the counts at any thresholds are those of comparing with each") {
  // Out of order, repeated, crowded together, and met exactly by some scores.
  const std::vector<double> thresholds = {0.7, 0.3, 1, 0.3, 0.5, 0.5001, 0.5002, 0, 0.25};
  const Tensor p = concatenate(
      {sample({300}, 1), cast(tensor(thresholds), DType::float32), tensor<float>({0.50015F})});
  const Tensor t = bits(p.shape(), 2);
  const Tensor above = p > expand_dims(cast(tensor(thresholds), DType::float32), 1);
  for (const Tensor& weights : {Tensor(), round(counts(p.shape(), 3))}) {
    const auto weight_of = [&](const Tensor& flags) {
      return sum(flags * (weights.defined() ? weights : ones_like(t)), 1);
    };
    CHECK_SAME(result_of(TruePositives({thresholds}), t, p, weights), weight_of(above & t));
    CHECK_SAME(result_of(FalsePositives({thresholds}), t, p, weights), weight_of(above & !t));
    CHECK_SAME(result_of(TrueNegatives({thresholds}), t, p, weights), weight_of(!(above | t)));
    CHECK_SAME(result_of(FalseNegatives({thresholds}), t, p, weights), weight_of(t & !above));
    // One threshold has a path of its own.
    CHECK_SAME(result_of(TruePositives({0.3}), t, clip(p, 0, 1), weights), weight_of(above & t)(1));
    CHECK_SAME(result_of(TrueNegatives({0.0}), t, p, weights), weight_of(!(above | t))(7));
  }
}

TEST_CASE("evenly spaced thresholds put every score on the right side of each") {
  for (const int steps : {1, 3, 199}) {
    const Tensor marks = arange(steps + 1, DType::float64) / steps;
    const TruePositives metric({marks.to_vector<double>()});
    for (const DType dtype : {DType::float32, DType::float64}) {
      const double ulp = dtype == DType::float32 ? 0x1p-23 : 0x1p-52;
      const Tensor exact = cast(marks, dtype);
      const Tensor p =
          concatenate({exact, exact * (1 + ulp), exact * (1 - ulp), sample({50}, 1, dtype)});
      CHECK_SAME(result_of(metric.clone(), ones_like(p), p),
                 cast(sum(p > expand_dims(exact, 1), 1), DType::float64));
    }
  }
  check_value(result_of(AUC(), tensor<int>({0, 1}), tensor<float>({0, 1})), 1);
  check_value(result_of(AUC(), tensor<int>({0, 1}), tensor<float>({0, 0})), 0.5);
}

TEST_CASE("a batch that is shared among threads gives what its parts do") {
  const Tensor t = bits({50'000, 3}, 1);
  const Tensor p = fractions({50'000, 3}, 2);
  const ThreadCount threads(3);
  const auto check = [&](const Metric& metric, const Tensor& y_pred) {
    INFO(metric.name());
    const Metric by_parts = metric.clone();
    for (int64_t start = 0; start < 50'000; start += 10'000) {
      by_parts.update_state(t(Slice{start, start + 10'000}), y_pred(Slice{start, start + 10'000}));
    }
    CHECK_CLOSE(result_of(metric, t, y_pred), by_parts.result(), 1e-10);
  };
  for (const Metric& metric :
       Metrics{Precision(), AUC(), AUC({.multi_label = true}), F1Score(), R2Score()})
    check(metric, p);
  check(MeanIoU({.num_classes = 2}), p > 0.5);
  CHECK_ERROR("y_pred holds 2", result_of(AUC(), t, with_sample(p, 49'999, 2)));
}

TEST_CASE("ratios of the counts") {
  const Tensor t = tensor<int>({0, 0, 1, 1, 1});
  const Tensor p = tensor<float>({0.1F, 0.6F, 0.4F, 0.8F, 0.45F});
  check_value(result_of(Precision(), t, p), 0.5);
  check_value(result_of(Recall(), t, p), 1.0 / 3);
  check_value(result_of(Precision({.top_k = 3}), t, 10 * p - 7), 2.0 / 3);
  check_value(result_of(Recall({.thresholds = 0.5, .top_k = 3}), t, p), 1.0 / 3);
  check_value(result_of(PrecisionAtRecall({.recall = 0.5}), t, p), 0.75);
  check_value(result_of(RecallAtPrecision({.precision = 0.8}), t, p), 1.0 / 3);
  check_value(result_of(SensitivityAtSpecificity({.specificity = 0.5}), t, p), 1);
  check_value(result_of(SpecificityAtSensitivity({.sensitivity = 0.9}), t, p), 0.5);
  CHECK_ERROR("class_id is 5",
              result_of(Recall({.class_id = 5}), expand_dims(t, 0), expand_dims(p, 0)));
  CHECK_ERROR("top_k is 6", result_of(Recall({.top_k = 6}), t, p));
}

TEST_CASE("the ROC area is the chance that a positive outscores a negative") {
  const Tensor t = bits({200, 2}, 1);
  const Tensor p = round(20 * sigmoid(reals({200, 2}, 2) + t)) / 20;
  const auto chance = [](const Tensor& labels, const Tensor& scores, double tie) {
    const Tensor pairs = expand_dims(labels, 1) * (1 - labels);
    const Tensor lead = expand_dims(scores, 1) - scores;
    return (sum(pairs * (lead > 0)) + tie * sum(pairs * (lead == 0))) / sum(pairs);
  };
  const Tensor all_t = reshape(t, -1);
  const Tensor all_p = reshape(p, -1);
  CHECK_CLOSE(result_of(AUC(), t, p), chance(all_t, all_p, 0.5), 1e-12);
  CHECK_CLOSE(result_of(AUC({.summation_method = "minoring"}), t, p), chance(all_t, all_p, 0),
              1e-12);
  CHECK_CLOSE(result_of(AUC({.summation_method = "majoring"}), t, p), chance(all_t, all_p, 1),
              1e-12);
  CHECK_CLOSE(result_of(AUC({.thresholds = 0.52}), t, p),
              chance(all_t, cast(all_p > 0.52, DType::float64), 0.5), 1e-12);
  const auto of_label = [&](int i) { return chance(t(ellipsis, i), p(ellipsis, i), 0.5); };
  CHECK_CLOSE(result_of(AUC({.multi_label = true, .label_weights = {1, 3}}), t, p),
              (of_label(0) + 3 * of_label(1)) / 4, 1e-12);
  CHECK_ERROR("there are 3 labels", result_of(AUC({.multi_label = true, .num_labels = 3}), t, p));
}

TEST_CASE("the precision-recall areas") {
  const Tensor t = tensor<int>({1, 0, 1, 0});
  const Tensor p = tensor<float>({0.9F, 0.5F, 0.5F, 0.1F});
  // Between the two upper scores, precision is (1 + x) / (1 + 2x) at a recall of (1 + x) / 2.
  check_value(result_of(AUC({.curve = "PR"}), t, p), 0.5 + 0.25 + std::log(3.0) / 8);
  check_value(result_of(AUC({.curve = "PRGAIN"}), t, p), 0.75);
}

TEST_CASE("F-scores") {
  const Tensor t = one_hot(tensor<int>({0, 0, 0, 1}), 3);
  const Tensor p = one_hot(tensor<int>({0, 0, 1, 1}), 3) - 2;
  CHECK_CLOSE(result_of(F1Score(), t, p), doubles({0.8, 2.0 / 3, 0}), 1e-12);
  check_value(result_of(F1Score({.average = "macro"}), t, p), (0.8 + 2.0 / 3) / 3);
  check_value(result_of(F1Score({.average = "micro"}), t, p), 0.75);
  check_value(result_of(FBetaScore({.average = "weighted", .beta = 2}), t, p),
              (3 * 10.0 / 14 + 5.0 / 6) / 4);
  CHECK_CLOSE(
      result_of(F1Score({.threshold = 0}), tensor<int>({1, 1, 0}), tensor<float>({3, -2, -1})),
      doubles({2.0 / 3}), 1e-12);
  CHECK_ERROR("set a threshold", result_of(F1Score(), ones({3, 1}), ones({3, 1})));

  const F1Score metric;
  metric.update_state(t, p);
  CHECK_ERROR("earlier batches had 3 columns", metric.update_state(ones({1, 2}), ones({1, 2})));
}

TEST_CASE("R2Score") {
  const Tensor t = tensor<double>({1, 0, 2, 10, 3, 20, 4, 30}, {4, 2});
  const Tensor p = t + 1;
  CHECK_CLOSE(result_of(R2Score({.class_aggregation = std::nullopt}), t, p), doubles({0.2, 0.992}),
              1e-12);
  check_value(result_of(R2Score({.class_aggregation = "variance_weighted_average"}), t, p),
              1 - 8.0 / 505);
  check_value(result_of(R2Score({.num_regressors = 1}), t, p), 1 - (1 - 0.596) * 3 / 2);
  check_value(result_of(R2Score(), t + 1e9, p + 1e9), 0.596);
  check_value(result_of(R2Score(), full({3}, 0.1), zeros({3}), tensor<float>({0.3F, 0.7F, 0.9F})),
              0);
  check_value(result_of(R2Score(), ones({3}), ones({3})), 1);
}

TEST_CASE("intersection over union") {
  const Tensor t = tensor<int>({0, 0, 1, 1, 255});
  const Tensor p = tensor<int>({0, 1, 1, 1, 255});
  const Tensor weights = doubles({0.25, 0.5, 0.5, 0.5, 1});
  check_value(result_of(MeanIoU({.num_classes = 3, .ignore_class = 255}), t, p),
              (1.0 / 2 + 2.0 / 3) / 2);
  check_value(result_of(IoU({.num_classes = 3, .target_class_ids = {0}, .ignore_class = 255}), t, p,
                        weights),
              1.0 / 3);
  CHECK_ERROR("y_pred holds 3",
              result_of(MeanIoU({.num_classes = 3}), tensor<int>({0}), tensor<int>({3})));
  const Slice known{0, 4};
  check_value(result_of(OneHotMeanIoU({.num_classes = 2, .axis = 0}), one_hot(t(known), 2, 0),
                        one_hot(p(known), 2, 0)),
              7.0 / 12);
  CHECK_ERROR("num_classes is 1", result_of(OneHotMeanIoU({.num_classes = 1}), one_hot(t(known), 2),
                                            one_hot(p(known), 2)));
  check_value(result_of(BinaryIoU({.threshold = 0.3}), t(known), 0.3 * p(known)), 7.0 / 12);
}

TEST_CASE("intersection over union of many elements, for few classes and for many") {
  constexpr int count = 4 * 20'001;
  const Tensor t = tile(tensor<int>({0, 0, 1, 1}), count / 4);
  const Tensor p = tile(tensor<int>({0, 1, 1, 1}), count / 4);
  const Tensor weights = tile(doubles({1, 2, 2, 2}), count / 4);
  for (const int64_t classes : {2, 100}) {
    check_value(result_of(MeanIoU({.num_classes = classes}), t, p), (1.0 / 2 + 2.0 / 3) / 2);
    check_value(result_of(MeanIoU({.num_classes = classes}), t, p, weights),
                (1.0 / 3 + 2.0 / 3) / 2);
    CHECK_ERROR("y_true holds -1", result_of(MeanIoU({.num_classes = classes}),
                                             where(arange(count) == count - 1, -1, t), p));
  }
}

TEST_CASE("an invalid option is refused at construction, by name") {
  const char* const refused[][3] = {
      {"TopKCategoricalAccuracy", "k", R"({"k": 0})"},
      {"SparseTopKCategoricalAccuracy", "k", R"({"k": -1})"},
      {"BinaryAccuracy", "threshold", R"({"threshold": "nan"})"},
      {"BinaryCrossentropy", "label_smoothing", R"({"label_smoothing": 2})"},
      {"PearsonCorrelation", "axis", R"({"axis": 9})"},
      {"TruePositives", "thresholds", R"({"thresholds": [0.5, 1.5]})"},
      {"Precision", "top_k", R"({"top_k": 0})"},
      {"Recall", "class_id", R"({"class_id": -1})"},
      {"PrecisionAtRecall", "recall is required", "{}"},
      {"RecallAtPrecision", "precision", R"({"precision": 1.5})"},
      {"SensitivityAtSpecificity", "num_thresholds",
       R"({"specificity": 0.5, "num_thresholds": 0})"},
      {"AUC", "num_thresholds", R"({"num_thresholds": 1000000000000})"},
      {"AUC", "curve", R"({"curve": "DET"})"},
      {"AUC", "num_labels", R"({"num_labels": 3})"},
      {"AUC", "num_labels", R"({"multi_label": true, "num_labels": 1000000000})"},
      {"AUC", "label_weights",
       R"({"multi_label": true, "num_labels": 3, "label_weights": [1, 2]})"},
      {"AUC", "label_weights", R"({"label_weights": [1, -2]})"},
      {"FBetaScore", "beta", R"({"beta": 0})"},
      {"F1Score", "threshold", R"({"threshold": 2})"},
      {"F1Score", "average", R"({"average": "samples"})"},
      {"R2Score", "num_regressors", R"({"num_regressors": -1})"},
      {"MeanIoU", "num_classes", "{}"},
      {"MeanIoU", "num_classes", R"({"num_classes": 1000000000000})"},
      {"IoU", "target_class_ids", R"({"num_classes": 2, "target_class_ids": [2]})"},
      {"BinaryIoU", "target_class_ids", R"({"target_class_ids": []})"},
  };
  for (const auto& each : refused) {
    CHECK_ERROR(each[0], Metric::from_config(config_for(each[0], each[2])));
    CHECK_ERROR(each[1], Metric::from_config(config_for(each[0], each[2])));
  }
  CHECK_ERROR("unknown metric \"acuracy\"", Metric("acuracy"));
}

TEST_CASE("only like metrics merge, and then all or none of them") {
  const Precision metric;
  const Precision other;
  other.update_state(ones({1}), ones({1}));
  CHECK_ERROR("cannot merge", metric.merge_state({other, Precision({.thresholds = 0.9})}));
  CHECK_ERROR("cannot merge", metric.merge_state(Recall()));
  check_value(metric.result(), 0);
}

TEST_CASE("metrics of one's own") {
  const Metric bias([](const Tensor& t, const Tensor& p) { return p - t; }, {.name = "bias"});
  check_value(result_of(bias, zeros({2}), tensor<float>({1, 4}, {2, 1}), doubles({2, 1})), 2);
  CHECK(bias.direction() == Direction::unspecified);

  Metric::register_class("MaxError", [](const Config& config) {
    return Metric(
        {.class_name = "MaxError",
         .options = from_config<Options>(config),
         .state_size = 1,
         .measure =
             [](const losses::Batch& batch, std::span<double> totals) {
               totals[0] = max(abs(batch.y_pred - batch.y_true)).item<double>();
             },
         .result = [](std::span<const double> state) { return number(state[0]); },
         .merge = [](std::span<double> state,
                     std::span<const double> other) { state[0] = std::max(state[0], other[0]); }});
  });
  const Metric largest = Metric::from_config(Metric("MaxError").config());
  largest.update_state(zeros({2}), tensor<float>({1, -4}));
  check_value(result_of(largest, zeros({1}), ones({1})), 4);
}
