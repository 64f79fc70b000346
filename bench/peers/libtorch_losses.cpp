#include <memory>

#include "libtorch_targets.hpp"

namespace bench {

namespace {

constexpr double epsilon = 1e-7;

Tensor log_probabilities(const Tensor& p) {
  return (p / p.sum(-1, true)).clamp(epsilon, 1 - epsilon).log();
}

Tensor binary_focal(const Tensor& t, const Tensor& p, const Tensor& entropy) {
  return ((t - p).square() * entropy).mean();
}

Tensor categorical_focal(const Tensor& t, const Tensor& logs) {
  return -0.25 * ((1 - logs.exp()).square() * t * logs).sum(-1).mean();
}

Tensor margin(const Tensor& t, const Tensor& p) { return at::relu(1 - (2 * t - 1) * p); }

Tensor tversky(const Tensor& t, const Tensor& p) {
  const Tensor shared = (t * p).sum();
  return 1 - shared / (shared + 0.5 * (p.sum() - shared) + 0.5 * (t.sum() - shared) + epsilon);
}

Tensor circle(const Tensor& t, const Tensor& p) {
  const Tensor distance = at::relu(1 - p.mm(p.t()));
  const Tensor alike = t.unsqueeze(1) == t;
  const auto soft_maximum = [](const Tensor& partners, const Tensor& weight, const Tensor& excess) {
    return at::where(partners, 80 * at::relu(weight) * excess, -1e30).logsumexp(1);
  };
  const Tensor each = at::softplus(
      soft_maximum(alike.clone().fill_diagonal_(false), 0.4 + distance, distance - 0.4) +
      soft_maximum(~alike, 1.4 - distance, 0.6 - distance));
  return each.sum() / (each > 0).sum();
}

Tensor ctc(const Tensor& t, const Tensor& p) {
  const std::vector<int64_t> steps(t.size(0), ctc_steps);
  const std::vector<int64_t> lengths(t.size(0), ctc_labels);
  return at::ctc_loss(p.log_softmax(-1).transpose(0, 1), t, steps, lengths);
}

Step time_loss(const Arguments& words) {
  const Targets targets(words);
  return with_gradient(tensor_of(targets.y_pred),
                       [loss = loss_named(targets.name),
                        t = tensor_of(targets.y_true)](const Tensor& p) { return loss(t, p); });
}

Step time_compiled_loss(const Arguments& words) {
  const Targets targets(words);
  return with_gradient(tensor_of(targets.y_pred),
                       [loss = loss_named(targets.name), t = tensor_of(targets.y_true),
                        total = std::make_shared<double>()](const Tensor& p) {
                         Tensor value = loss(t, p);
                         *total += value.item<double>();
                         return value;
                       });
}

}  // namespace

PairFunction loss_named(const std::string& name) {
  constexpr auto none = at::Reduction::None;
#define ROW(name, expression)                                          \
  {                                                                    \
    #name, [](const Tensor& t, const Tensor& p) { return expression; } \
  }
  // clang-format off
  static const std::map<std::string, PairFunction> losses = {
      ROW(MeanSquaredError, at::mse_loss(p, t)),
      ROW(MeanAbsoluteError, at::l1_loss(p, t)),
      ROW(MeanAbsolutePercentageError, 100 * ((p - t).abs() / t.abs().clamp_min(epsilon)).mean()),
      ROW(MeanSquaredLogarithmicError, at::mse_loss(p.clamp_min(epsilon).log1p(), t.clamp_min(epsilon).log1p())),
      ROW(Huber, at::huber_loss(p, t)),
      ROW(LogCosh, (p - t).cosh().log().mean()),
      ROW(CosineSimilarity, -at::cosine_similarity(t, p).mean()),
      ROW(L2Loss, at::mse_loss(p, t, at::Reduction::Sum) / 2),
      ROW(MeanPairwiseSquaredError, 2 * (p - t).var(1).sum()),
      ROW(Hinge, margin(t, p).mean()),
      ROW(SquaredHinge, margin(t, p).square().mean()),
      ROW(CategoricalHinge, at::relu(((1 - t) * p).amax(-1) - (t * p).sum(-1) + 1).mean()),
      ROW(KLDivergence, at::kl_div(p.log(), t, at::Reduction::Sum) / t.size(0)),
      ROW(Poisson, at::poisson_nll_loss(p, t, false, false, epsilon, at::Reduction::Mean)),
      ROW(LogPoisson, at::poisson_nll_loss(p, t, true, false, epsilon, at::Reduction::Mean)),
      ROW(BinaryCrossentropy, at::binary_cross_entropy(p, t)),
      ROW(BinaryCrossentropyFromLogits, at::binary_cross_entropy_with_logits(p, t)),
      ROW(BinaryFocalCrossentropy, binary_focal(t, p, at::binary_cross_entropy(p, t, {}, none))),
      ROW(BinaryFocalCrossentropyFromLogits, binary_focal(t, p.sigmoid(), at::binary_cross_entropy_with_logits(p, t, {}, {}, none))),
      ROW(CategoricalCrossentropy, -(t * log_probabilities(p)).sum(-1).mean()),
      ROW(CategoricalCrossentropyFromLogits, at::cross_entropy_loss(p, t)),
      ROW(CategoricalFocalCrossentropy, categorical_focal(t, log_probabilities(p))),
      ROW(CategoricalFocalCrossentropyFromLogits, categorical_focal(t, p.log_softmax(-1))),
      ROW(SparseCategoricalCrossentropy, at::nll_loss(log_probabilities(p), t)),
      ROW(SparseCategoricalCrossentropyFromLogits, at::cross_entropy_loss(p, t)),
      ROW(CategoricalGeneralizedCrossEntropy, ((1 - p.gather(1, t.unsqueeze(1)).pow(0.5)) / 0.5).mean()),
      ROW(Dice, 1 - 2 * (t * p).sum() / (t.sum() + p.sum() + epsilon)),
      {"Tversky", tversky},
      {"Circle", circle},
      {"CTC", ctc},
  };
  // clang-format on
  const auto found = losses.find(name);
  if (found == losses.end()) throw std::invalid_argument("nothing is called " + name);
  return found->second;
}

Kinds loss_kinds() { return {{"loss", time_loss}, {"compiled_loss", time_compiled_loss}}; }

}  // namespace bench
