#include <reel/internal/fused_ops.hpp>
#include <reel/layers/normalization.hpp>

#include "builtin.hpp"
#include "fusion.hpp"

namespace reel::layers {

namespace {

/// A normalization that ends by multiplying by gamma and adding beta.
template <class Options>
class Affine : public Builtin {
 protected:
  Affine(const char* class_name, const Options& given)
      : Builtin({class_name, given}, along_last_axis), settings(given) {
    require_not_negative({class_name, "epsilon"}, given.epsilon);
  }

  void add_gamma_and_beta(const Shape& shape) {
    if (settings.scale) {
      gamma = add_weight(
          "gamma", shape,
          {settings.gamma_initializer, settings.gamma_regularizer, settings.gamma_constraint});
    }
    if (settings.center) {
      beta = add_weight(
          "beta", shape,
          {settings.beta_initializer, settings.beta_regularizer, settings.beta_constraint});
    }
  }

  Options settings;
  Variable gamma;
  Variable beta;
};

class BatchNormalizationLayer final : public Affine<BatchNormalizationOptions> {
 public:
  explicit BatchNormalizationLayer(const BatchNormalizationOptions& options)
      : Affine("BatchNormalization", options) {
    require_fraction({"BatchNormalization", "momentum"}, options.momentum);
    detail::note_taker(*this, detail::Sequel::addition | detail::Sequel::relu);
  }

  void build(const Shape& input) override {
    const Shape channels = fixed_size(input, settings.axis);
    add_gamma_and_beta(channels);
    moving_mean_ =
        add_weight("moving_mean", channels,
                   {.initializer = settings.moving_mean_initializer, .trainable = false});
    moving_variance_ =
        add_weight("moving_variance", channels,
                   {.initializer = settings.moving_variance_initializer, .trainable = false});
  }

  Tensor call(const Tensor& x, CallContext& context) const override {
    if (!context.training() || !trainable()) return by_averages(x, context);
    const Tensor mask = context.mask(x);
    const SumAcrossReplicas* total =
        settings.synchronized ? context.sum_across_replicas() : nullptr;
    // An empty batch has no moments, and must leave the averages alone.
    if (x.size() == 0 && total == nullptr) return by_averages(x, context);
    NormalizedBatch batch =
        mask.defined() || total != nullptr
            ? normalize_counted(x, mask, total)
            : batch_normalization_training(x, settings.axis, value_of(beta), value_of(gamma),
                                           settings.epsilon, take_ending(x, context));
    move_towards(moving_mean_, batch.mean, context);
    move_towards(moving_variance_, batch.variance, context);
    return std::move(batch.output);
  }

 private:
  /// Takes the model's offer, if there is one that needs no broadcast, cast or merging of masks.
  NormalizationEnding take_ending(const Tensor& x, const CallContext& context) const {
    detail::Offer* const offer = detail::Offer::to(*this, context);
    if (offer == nullptr) return {};
    const Tensor& addend = offer->addend();
    if (addend.defined() &&
        (addend.spec() != x.spec() || context.mask(addend).defined() || context.mask(x).defined()))
      return {};
    offer->take();
    return {addend, offer->has_relu()};
  }

  Tensor by_averages(const Tensor& x, const CallContext& context) const {
    return normalized(x, moving_mean_.constant(), moving_variance_.constant(),
                      take_ending(x, context));
  }

  Tensor normalized(const Tensor& x, const Tensor& mean, const Tensor& variance,
                    const NormalizationEnding& ending = {}) const {
    return batch_normalization(x, mean, variance, settings.axis, value_of(beta), value_of(gamma),
                               settings.epsilon, ending);
  }

  /// By the moments of what the mask keeps, on all replicas if there is a `total`.
  NormalizedBatch normalize_counted(const Tensor& x, const Tensor& mask,
                                    const SumAcrossReplicas* total) const {
    const Axes others = axes_besides(settings.axis, x.rank());
    const Tensor counted =
        broadcast_to(mask.defined() ? aligned_mask(mask, x) : tensor(true), x.shape());
    const auto local_sum = [&](const Tensor& values) {
      return sum(mask.defined() ? where(counted, values, 0) : values, others, true);
    };
    const auto pooled = [&](const Tensor& sums) {
      return total != nullptr ? (*total)(sums) : sums;
    };

    const Tensor wide = cast(x, compute_dtype(x.dtype()));
    // One exchange carries both the sums and the counts.
    const Tensor sums =
        pooled(stack({local_sum(wide), cast(sum(counted, others, true), wide.dtype())}));
    const Tensor count = maximum(stop_gradient(sums(1)), 1);
    const Tensor centre = sums(0) / count;
    const Tensor offsets = mask.defined() ? where(counted, wide - centre, 0) : wide - centre;
    const Tensor mean = reshape(centre, -1);
    const Tensor variance = reshape(pooled(sum(square(offsets), others, true)) / count, -1);
    return {cast(normalized(wide, mean, variance), x.dtype()), mean.detached(),
            variance.detached()};
  }

  void move_towards(const Variable& average, const Tensor& moment, CallContext& context) const {
    context.update(average,
                   context.updated(average) * settings.momentum + moment * (1 - settings.momentum));
  }

  Variable moving_mean_;
  Variable moving_variance_;
};

class LayerNormalizationLayer final : public Affine<LayerNormalizationOptions> {
 public:
  explicit LayerNormalizationLayer(const LayerNormalizationOptions& options)
      : Affine("LayerNormalization", options) {}

  void build(const Shape& input) override { add_gamma_and_beta(fixed_sizes(input, settings.axis)); }

  Tensor call(const Tensor& x, CallContext& /*context*/) const override {
    return layer_normalization(x, value_of(gamma), value_of(beta),
                               axes_among(settings.axis, x.rank()), settings.epsilon);
  }
};

class GroupNormalizationLayer final : public Affine<GroupNormalizationOptions> {
 public:
  explicit GroupNormalizationLayer(const GroupNormalizationOptions& options)
      : Affine("GroupNormalization", options) {
    if (options.groups != -1) require_positive({"GroupNormalization", "groups"}, options.groups);
  }

  void build(const Shape& input) override {
    if (normalize_axis(settings.axis, input.rank()) == 0) {
      fail<ShapeError>("axis {} is the batch axis of shape {}", settings.axis, input);
    }
    const int64_t channels = fixed_size(input, settings.axis);
    groups_ = settings.groups == -1 ? channels : settings.groups;
    if (channels == 0 || channels % groups_ != 0) {
      fail<ShapeError>("{} groups do not divide the input's {} channels", groups_, channels);
    }
    add_gamma_and_beta(channels);
  }

  Tensor call(const Tensor& x, CallContext& /*context*/) const override {
    const Tensor moved = moveaxis(x, settings.axis, -1);
    const Shape& shape = moved.shape();
    const Tensor grouped = reshape(
        moved, {shape[0], shape.product(1, shape.rank() - 1), groups_, shape[-1] / groups_});
    Tensor y = reshape(layer_normalization(grouped, {}, {}, {1, 3}, settings.epsilon), shape);
    if (gamma.defined()) y *= gamma;
    if (beta.defined()) y += beta;
    return moveaxis(y, -1, settings.axis);
  }

 private:
  int64_t groups_ = 0;
};

class RMSNormalizationLayer final : public Builtin {
 public:
  explicit RMSNormalizationLayer(const RMSNormalizationOptions& options)
      : Builtin({"RMSNormalization", options}, {.cast = LayerTraits::Cast::all, .min_rank = 1}),
        axes_(options.axis),
        epsilon_(options.epsilon) {
    require_not_negative({"RMSNormalization", "epsilon"}, epsilon_);
  }

  void build(const Shape& input) override {
    scale_ = add_weight("scale", fixed_sizes(input, axes_), {initializers::Ones()});
  }

  Tensor call(const Tensor& x, CallContext& /*context*/) const override {
    return rms_normalization(x, scale_, axes_among(axes_, x.rank()), epsilon_);
  }

 private:
  Dims axes_;
  double epsilon_;
  Variable scale_;
};

}  // namespace

BatchNormalization::BatchNormalization(const BatchNormalizationOptions& options)
    : Layer(BatchNormalizationLayer(options)) {}

LayerNormalization::LayerNormalization(const LayerNormalizationOptions& options)
    : Layer(LayerNormalizationLayer(options)) {}

GroupNormalization::GroupNormalization(const GroupNormalizationOptions& options)
    : Layer(GroupNormalizationLayer(options)) {}

RMSNormalization::RMSNormalization(const RMSNormalizationOptions& options)
    : Layer(RMSNormalizationLayer(options)) {}

UnitNormalization::UnitNormalization(const UnitNormalizationOptions& options)
    : Layer(function_layer({"UnitNormalization", options}, along_last_axis,
                           [axis = options.axis](const Tensor& x, CallContext&) {
                             return normalize(x, axis, 2, 1e-12);
                           })) {}

}  // namespace reel::layers
