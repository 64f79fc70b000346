#include <reel/internal/class_table.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/targets.hpp>
#include <reel/internal/weighting.hpp>
#include <reel/losses/loss.hpp>
#include <reel/ops/conversion.hpp>
#include <reel/ops/views.hpp>

namespace reel {

namespace {

using losses::Batch;

/// Whether a definition can take `batch` as it stands, as it can in a plain training step.
bool is_plain(const Batch& batch, DType dtype) {
  const Tensor& logits = batch.logits.values;
  return batch.y_pred.dtype() == dtype && !batch.sample_weight.defined() && !batch.mask.defined() &&
         (!logits.defined() || logits.dtype() == dtype);
}

losses::Unreduced compute(const Loss::Definition& definition, const Batch& given) {
  losses::require_defined(given.y_true, given.y_pred);
  const Tensor& logits = given.logits.values;
  if (logits.defined() && logits.shape() != given.y_pred.shape()) {
    fail<ShapeError>("the logits are {}, but y_pred is {}", logits.shape(), given.y_pred.shape());
  }
  const DType dtype =
      compute_dtype(definition.options.dtype.value_or(float_dtype(given.y_pred.dtype())));
  if (is_plain(given, dtype)) return definition.compute(given);

  Batch batch = given;
  batch.y_pred = cast(batch.y_pred, dtype);
  if (logits.defined()) batch.logits.values = cast(logits, dtype);
  losses::keep_weighted_axes(batch);
  losses::guard(batch, batch.sample_weight, definition.reduced_axes);
  return definition.compute(batch);
}

}  // namespace

Loss::Loss(Definition definition) {
  losses::Options& options = definition.options;
  if (options.name.empty()) options.name = definition.class_name;
  if (!definition.compute) fail<ValueError>("{}: a loss needs a function", definition.class_name);
  if (options.dtype && !is_float(*options.dtype)) {
    fail<ValueError>("{}: dtype is {}, but must be a float", definition.class_name, *options.dtype);
  }
  definition_ = std::make_shared<const Definition>(std::move(definition));
}

Loss::Definition Loss::wrapping(Function function, const losses::Options& options) {
  Definition definition{.class_name = "LossFunctionWrapper", .options = options};
  if (options.name.empty()) definition.options.name = "loss_function";
  if (!function) return definition;
  definition.compute = [function = std::move(function)](const Batch& batch) {
    const losses::Pair pair = losses::squeezed_alike(batch.y_true, batch.y_pred);
    const Tensor values = function(pair.y_true, pair.y_pred);
    if (!values.defined()) fail<ValueError>("its function gave an undefined tensor");
    return losses::Unreduced{losses::computable(values), batch.mask};
  };
  return definition;
}

const Loss::Definition& Loss::definition() const {
  if (!defined()) fail<ValueError>("the loss is undefined");
  return *definition_;
}

Tensor Loss::operator()(const Tensor& y_true, const Tensor& y_pred, const Tensor& sample_weight,
                        const Tensor& mask) const {
  return (*this)(Batch{y_true, y_pred, sample_weight, mask});
}

Tensor Loss::operator()(const Batch& batch, const losses::ReplicaSum& replica_sum) const {
  const losses::Options& options = definition().options;
  return with_context(options.name, [&] {
    Tensor loss =
        losses::reduce(compute(*definition_, batch), batch, options.reduction, replica_sum);
    if (options.dtype) return cast(loss, *options.dtype);
    return loss;
  });
}

losses::Unreduced Loss::unreduced(const Batch& batch) const {
  return with_context(name(), [&] { return compute(*definition_, batch); });
}

Config Loss::config() const {
  if (!defined()) return {};
  return losses::config_of(*definition_);
}

}  // namespace reel
