// The table of all metrics. A program that names none as a string links only those that it uses.
#include <reel/internal/class_table.hpp>
#include <reel/metrics.hpp>

#include "define.hpp"

namespace reel {

namespace {

using namespace metrics;
using Table = losses::ClassTable<Metric>;

Metric make_wrapper(const Config& config) {
  Config options = config;
  const Loss function = Loss::from_config(options.take("fn"));
  return {function, from_config<Options>(options)};
}

Table& table() {
#define REEL_ROW(Class, Options) Table::row<Class, Options>(#Class)
  static constexpr Table::Builtin builtins[] = {
      REEL_ROW(AUC, AUCOptions),
      REEL_ROW(Accuracy, Options),
      REEL_ROW(BinaryAccuracy, BinaryAccuracyOptions),
      REEL_ROW(BinaryCrossentropy, BinaryCrossentropyOptions),
      REEL_ROW(BinaryIoU, BinaryIoUOptions),
      REEL_ROW(CategoricalAccuracy, Options),
      REEL_ROW(CategoricalCrossentropy, CategoricalCrossentropyOptions),
      REEL_ROW(CategoricalHinge, Options),
      REEL_ROW(ConcordanceCorrelation, AxisOptions),
      REEL_ROW(CosineSimilarity, AxisOptions),
      REEL_ROW(F1Score, F1ScoreOptions),
      REEL_ROW(FBetaScore, FBetaScoreOptions),
      REEL_ROW(FalseNegatives, CountOptions),
      REEL_ROW(FalsePositives, CountOptions),
      REEL_ROW(Hinge, Options),
      REEL_ROW(IoU, IoUOptions),
      REEL_ROW(KLDivergence, Options),
      REEL_ROW(LogCoshError, Options),
      REEL_ROW(Mean, Options),
      REEL_ROW(MeanAbsoluteError, Options),
      REEL_ROW(MeanAbsolutePercentageError, Options),
      REEL_ROW(MeanIoU, MeanIoUOptions),
      REEL_ROW(MeanSquaredError, Options),
      REEL_ROW(MeanSquaredLogarithmicError, Options),
      REEL_ROW(OneHotIoU, OneHotIoUOptions),
      REEL_ROW(OneHotMeanIoU, OneHotMeanIoUOptions),
      REEL_ROW(PearsonCorrelation, AxisOptions),
      REEL_ROW(Poisson, Options),
      REEL_ROW(Precision, RatioOptions),
      REEL_ROW(PrecisionAtRecall, PrecisionAtRecallOptions),
      REEL_ROW(R2Score, R2ScoreOptions),
      REEL_ROW(Recall, RatioOptions),
      REEL_ROW(RecallAtPrecision, RecallAtPrecisionOptions),
      REEL_ROW(RootMeanSquaredError, Options),
      REEL_ROW(SensitivityAtSpecificity, SensitivityAtSpecificityOptions),
      REEL_ROW(SparseCategoricalAccuracy, Options),
      REEL_ROW(SparseCategoricalCrossentropy, SparseCategoricalCrossentropyOptions),
      REEL_ROW(SparseTopKCategoricalAccuracy, SparseTopKCategoricalAccuracyOptions),
      REEL_ROW(SpecificityAtSensitivity, SpecificityAtSensitivityOptions),
      REEL_ROW(SquaredHinge, Options),
      REEL_ROW(Sum, Options),
      REEL_ROW(TopKCategoricalAccuracy, TopKCategoricalAccuracyOptions),
      REEL_ROW(TrueNegatives, CountOptions),
      REEL_ROW(TruePositives, CountOptions),
      {"MeanMetricWrapper", make_wrapper},
  };
  static Table classes("metric", builtins);
  return classes;
}

Metric named(std::string_view identifier) {
  if (is_any_accuracy(identifier)) return any_accuracy(identifier);
  return table().make_by_name(identifier, Config::object()).renamed(std::string(identifier));
}

}  // namespace

Metric::Metric(std::string_view identifier) : Metric(named(identifier)) {}

Metric Metric::from_config(const Config& config) {
  if (const std::string* identifier = losses::identifier_in(config)) return named(*identifier);
  return table().make(config.at("class_name").as_string(), losses::options_in(config));
}

void Metric::register_class(std::string class_name, std::function<Metric(const Config&)> make) {
  detail::ClassRegistry<Metric>::instance().add(std::move(class_name), std::move(make));
}

}  // namespace reel
