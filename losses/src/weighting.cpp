#include <algorithm>
#include <cmath>
#include <reel/core/threads.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>
#include <reel/internal/weighting.hpp>
#include <reel/kernels/losses.hpp>
#include <reel/ops.hpp>

namespace reel::losses {

namespace {

/// `shape` with its sizes at the axes of `target` that are not `skipped`, in order, and 1 at the
/// rest; nothing if it does not broadcast to `target` in that way.
std::optional<Shape> spread_over(const Shape& shape, const Shape& target, unsigned skipped = 0) {
  Shape spread;
  int used = 0;
  for (int axis = 0; axis < target.rank(); ++axis) {
    const bool takes_one = (skipped >> axis & 1) == 0 && used < shape.rank();
    spread.push_back(takes_one ? shape[used++] : 1);
    if (spread[axis] != 1 && spread[axis] != target[axis]) return {};
  }
  if (shape.product(used, shape.rank()) != 1) return {};
  return spread;
}

/// `values`, with 0 in place of those that no weight of 0 could cancel.
Tensor cancellable(const Tensor& values, const Tensor& weights) {
  return where(isfinite(values) | (weights != 0), values, 0);
}

struct ScaledSum {
  static constexpr std::string_view name = "scaled_sum";
  static constexpr Parameter inputs[] = {{"values"}, {"weights", dtypes::floats, true}};
  static constexpr Saves saves = Saves::other_inputs;
  double scale;
  /// Kept here, since the weights' own gradient needs them too.
  Tensor weights;

  static Spec infer(const Tensor& values, const Tensor& /*weights*/) {
    return {{}, float_dtype(values.dtype())};
  }
  void forward(const Tensor& values, const Tensor& /*weights*/, Tensor& out) const {
    const Scalar total = scale == 0 ? 0 : scale * total_of(values, weights);
    total.store(out.dtype(), output_data(out));
  }
  void backward(Backward& pass) const {
    const Tensor upstream = pass.take_upstream();
    if (!weights.defined() && !is_recording()) {
      return pass.give(0, filled(pass.shape(0), upstream));
    }
    const Tensor each = upstream * scale;
    if (!weights.defined()) return pass.give(0, broadcast_to(each, pass.shape(0)));
    if (pass.needs(0)) pass.give(0, each * weights);
    if (pass.needs(1)) pass.give(1, each * cancellable(pass.input(0), weights));
  }

  /// The last step of nearly every loss, so worth doing without further ops.
  Tensor filled(const Shape& shape, const Tensor& upstream) const {
    return with_float_type(upstream.dtype(), [&]<class T>() {
      Tensor gradient = Tensor::uninitialized(shape, dtype_of<T>);
      std::fill_n(output_data<T>(gradient), gradient.size(),
                  static_cast<T>(upstream.item<T>() * scale));
      return gradient;
    });
  }
};

struct Guard {
  static constexpr std::string_view name = "guard";
  static constexpr Parameter inputs[] = {{"y_pred"}};
  static constexpr Saves saves = Saves::nothing;
  Tensor sample_weight;
  Tensor mask;
  Axes reduced_axes;

  static Tensor view(const Tensor& y_pred) { return y_pred.detached(); }
  void backward(Backward& pass) const {
    Tensor gradient = pass.take_upstream();
    // One quick pass shows that there is nothing to mend, as is nearly always so.
    if (std::isnan(sum(stop_gradient(gradient)).item<double>())) {
      mend(gradient, sample_weight);
      mend(gradient, mask);
    }
    pass.give(0, std::move(gradient));
  }
  void mend(Tensor& gradient, const Tensor& weights) const {
    if (!weights.defined()) return;
    const int rank = gradient.rank();
    // Whether the last axis is reduced makes no difference to where the others lie.
    const unsigned skipped = rank > 1 ? reduced_axes.mask(rank) & ~(1U << (rank - 1)) : 0;
    if (const auto shape = spread_over(weights.shape(), gradient.shape(), skipped)) {
      gradient = where(isnan(gradient) & !reshape(weights, *shape), 0, gradient);
    }
  }
};

}  // namespace

Tensor lined_up(const Tensor& x, const Shape& shape, std::string_view what) {
  if (x.shape() == shape) return x;
  if (const auto spread = spread_over(x.shape(), shape)) return reshape(x, *spread);
  if (shape.empty()) {
    fail<ShapeError>("{} is {}, but there is one value for the whole batch and none per sample",
                     what, x.shape());
  }
  fail<ShapeError>("{} is {}, which does not line up from the batch axis with values of {}", what,
                   x.shape(), shape);
}

Tensor both_masks(const Tensor& first, const Tensor& second, const Shape& shape) {
  if (!first.defined()) return second;
  if (!second.defined()) return first;
  return lined_up(first, shape, "mask") & lined_up(second, shape, "mask");
}

double Weights::total() const { return values.defined() ? total_of(values) : counted; }

Weights weights_for(const Spec& values, const Tensor& sample_weight, const Tensor& mask) {
  const Shape& shape = values.shape;
  Weights weights{{}, static_cast<double>(shape.product())};
  if (sample_weight.defined()) {
    weights.values = cast(lined_up(sample_weight, shape, "sample_weight"), values.dtype);
  }
  if (mask.defined()) {
    const Tensor flags = cast(lined_up(mask, shape, "mask"), DType::bool_);
    const Tensor ones = cast(flags, values.dtype);
    const int64_t values_per_flag = shape.product() / std::max<int64_t>(flags.size(), 1);
    weights.counted = total_of(ones) * static_cast<double>(values_per_flag);
    weights.values = sample_weight.defined() ? where(flags, weights.values, 0) : ones;
  }
  if (!weights.values.defined()) return weights;
  if (weights.values.shape() != shape) weights.values = broadcast_to(weights.values, shape);
  weights.values = contiguous(weights.values);
  return weights;
}

double total_of(const Tensor& values, const Tensor& weights) {
  const DType dtype = is_integer(values.dtype()) ? DType::float64 : values.dtype();
  return with_float_type(dtype, [&]<class T>() {
    const Tensor run = packed(values, dtype_of<T>);
    const Tensor weights_run = weights.defined() ? packed(weights, dtype_of<T>) : Tensor();
    const auto total_between = [&](int64_t begin, int64_t end) {
      const T* factors = weights.defined() ? weights_run.data<T>() + begin : nullptr;
      double total;
      launch(kernels::WeightedTotal<T>{&total, run.data<T>() + begin, factors, end - begin});
      return total;
    };
    constexpr int64_t grain = 2 * kernels::task_elements;
    if (run.size() <= grain) return total_between(0, run.size());
    Tensor parts = Tensor::uninitialized(kernels::divide_up(run.size(), grain), DType::float64);
    auto* part = parts.mutable_data<double>();
    parallel_for(run.size(), grain, [&](int64_t begin, int64_t end) {
      part[begin / grain] = total_between(begin, end);
    });
    return total_of(parts);
  });
}

Tensor scaled_sum(const Tensor& values, double scale, const Tensor& weights) {
  return apply_op(ScaledSum{scale, weights}, values, weights);
}

Tensor reduce(const Unreduced& losses, const Batch& batch, Reduction reduction,
              const ReplicaSum& replica_sum) {
  const Tensor& values = losses.values;
  const Weights weights = weights_for(values.spec(), batch.sample_weight, losses.mask);
  if (reduction.is<"none">()) {
    return weights.values.defined() ? cancellable(values, weights.values) * weights.values : values;
  }
  if (reduction.is<"sum">()) return scaled_sum(values, 1, weights.values);

  const bool by_weight = reduction.is<"mean_with_sample_weight">();
  const double own_divisor = by_weight ? weights.total() : weights.counted;
  // One value for a whole shard stands for each of its samples.
  const double copies =
      replica_sum && values.rank() == 0 ? static_cast<double>(batch_size(batch.y_pred)) : 1;
  const double divisor = replica_sum ? replica_sum(own_divisor * copies) : own_divisor;
  Tensor mean = scaled_sum(values, divisor == 0 ? 0 : copies / divisor, weights.values);
  if (by_weight && divisor != 0 && weights.values.defined() && is_tracked(weights.values)) {
    // A factor of exactly 1, which carries the divisor's gradient to weights that are learned.
    const Tensor share = scaled_sum(weights.values, copies / divisor);
    return mean / (1 + (share - stop_gradient(share)));
  }
  return mean;
}

Tensor guarded(const Tensor& y_pred, const Tensor& sample_weight, const Tensor& mask,
               const Axes& reduced_axes) {
  if (!(sample_weight.defined() || mask.defined()) || !is_tracked(y_pred)) return y_pred;
  return apply_op(Guard{sample_weight, mask, reduced_axes}, y_pred);
}

void guard(Batch& batch, const Tensor& sample_weight, const Axes& reduced_axes) {
  for (Tensor* x : {&batch.y_pred, &batch.logits.values}) {
    if (x->defined()) *x = guarded(*x, sample_weight, batch.mask, reduced_axes);
  }
}

}  // namespace reel::losses
