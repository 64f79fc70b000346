// libtorch has no metrics. Each row finds one batch's totals, which are added to a running state.
#include "libtorch_targets.hpp"

namespace bench {

namespace {

Tensor count(const Tensor& flags) { return flags.count_nonzero(); }

Tensor in_top_k(const Tensor& labels, const Tensor& p) {
  return count((p > p.gather(1, labels.unsqueeze(1))).sum(1) < top_k);
}

Tensor hits_among(const Tensor& candidates, const Tensor& others) {
  return at::stack({count(candidates & others), count(candidates)});
}

Tensor histogram(const Tensor& t, const Tensor& p) {
  const Tensor bins = (p * (curve_thresholds - 1)).ceil_().add_(t, curve_thresholds).to(at::kLong);
  return bins.flatten().bincount({}, 2 * curve_thresholds);
}

Tensor confusion_matrix(const Tensor& t, const Tensor& p, int64_t classes) {
  return p.add(t, classes).flatten().bincount({}, classes * classes);
}

Tensor class_counts(const Tensor& t, const Tensor& p) {
  const Tensor predicted = (p == p.amax(1, true)).to(at::kFloat);
  return at::stack({(predicted * t).sum(0), predicted.sum(0), t.sum(0)});
}

Tensor centred(const Tensor& x) { return x - x.mean(1, true); }

Tensor pearson(const Tensor& t, const Tensor& p) {
  const Tensor a = centred(t);
  const Tensor b = centred(p);
  return ((a * b).sum(1) / (a.square().sum(1) * b.square().sum(1)).sqrt()).sum();
}

Tensor concordance(const Tensor& t, const Tensor& p) {
  const Tensor a = centred(t);
  const Tensor b = centred(p);
  const Tensor gap = t.mean(1) - p.mean(1);
  return (2 * (a * b).mean(1) / (a.square().mean(1) + b.square().mean(1) + gap.square())).sum();
}

PairFunction totals_named(const std::string& name) {
#define ROW(name, expression)                                                           \
  {                                                                                     \
    #name, []([[maybe_unused]] const Tensor& t, const Tensor& p) { return expression; } \
  }
  // clang-format off
  static const std::map<std::string, PairFunction> metrics = {
      ROW(Sum, p.sum()),
      ROW(Mean, p.sum()),
      ROW(Accuracy, count(t == p)),
      ROW(BinaryAccuracy, count((p > 0.5) == t)),
      ROW(CategoricalAccuracy, count(t.argmax(1) == p.argmax(1))),
      ROW(SparseCategoricalAccuracy, count(t == p.argmax(1))),
      ROW(TopKCategoricalAccuracy, in_top_k(t.argmax(1), p)),
      {"SparseTopKCategoricalAccuracy", in_top_k},
      ROW(TruePositives, count((p > 0.5) & t.to(at::kBool))),
      ROW(TrueNegatives, count((p <= 0.5) & t.logical_not())),
      ROW(FalsePositives, count((p > 0.5) & t.logical_not())),
      ROW(FalseNegatives, count((p <= 0.5) & t.to(at::kBool))),
      ROW(Precision, hits_among(p > 0.5, t.to(at::kBool))),
      ROW(Recall, hits_among(t.to(at::kBool), p > 0.5)),
      {"AUC", histogram},
      {"PrecisionAtRecall", histogram},
      {"RecallAtPrecision", histogram},
      {"SensitivityAtSpecificity", histogram},
      {"SpecificityAtSensitivity", histogram},
      {"F1Score", class_counts},
      {"FBetaScore", class_counts},
      ROW(R2Score, at::stack({t.sum(0), t.square().sum(0), (t - p).square_().sum(0)})),
      ROW(IoU, confusion_matrix(t, p, p.size(1))),
      ROW(MeanIoU, confusion_matrix(t, p, p.size(1))),
      ROW(OneHotIoU, confusion_matrix(t.argmax(1), p.argmax(1), p.size(1))),
      ROW(OneHotMeanIoU, confusion_matrix(t.argmax(1), p.argmax(1), p.size(1))),
      ROW(BinaryIoU, confusion_matrix(t.to(at::kByte), (p >= 0.5).to(at::kByte), 2)),
      {"PearsonCorrelation", pearson},
      {"ConcordanceCorrelation", concordance},
      {"RootMeanSquaredError", loss_named("MeanSquaredError")},
      {"LogCoshError", loss_named("LogCosh")},
      {"MeanMetricWrapper", loss_named("Huber")},
  };
  // clang-format on
  const auto found = metrics.find(name);
  return found != metrics.end() ? found->second : loss_named(name);
}

Step time_metric(const Arguments& words) {
  const Targets targets(words);
  const PairFunction totals = totals_named(targets.name);
  const Tensor t = tensor_of(targets.y_true);
  const Tensor p = tensor_of(targets.y_pred);
  return [=, state = totals(t, p)] {
    const at::NoGradGuard no_gradients;
    state.add_(totals(t, p));
  };
}

}  // namespace

Kinds metric_kinds() { return {{"metric", time_metric}}; }

}  // namespace bench
