#include <reel/internal/element.hpp>
#include <reel/internal/fused_ops.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/internal/option_ranges.hpp>
#include <reel/kernels/normalization.hpp>
#include <reel/ops.hpp>

#include "along_axis.hpp"

namespace reel {

namespace {

constexpr Parameter optional_floats(std::string_view name) { return {name, dtypes::floats, true}; }

Tensor scaled_and_offset(Tensor normal, const Tensor& scale, const Tensor& offset) {
  if (scale.defined()) normal = std::move(normal) * scale;
  return offset.defined() ? std::move(normal) + offset : normal;
}

/// Normalization by x's own moments, from plain ops: the form that nested tapes differentiate.
Tensor standardized(const Tensor& x, const Axes& axes, bool centers, double epsilon) {
  const Tensor deviation = centers ? x - mean(x, axes, true) : x;
  return deviation * rsqrt(mean(square(deviation), axes, true) + epsilon);
}

/// Where the gradient that replaces `upstream` can go.
Tensor room_for(const Tensor& upstream) {
  return upstream.is_sole_owner() ? upstream
                                  : Tensor::uninitialized(upstream.shape(), upstream.dtype());
}

/// Gives x, the scale and the offset, an op's first inputs, the gradients that a fused kernel
/// finds. `run(arrays)` launches it.
template <class Run>
void give_fused_gradients(Backward& pass, const Tensor& upstream, Tensor for_x,
                          const Tensor& center, const Tensor& inverse_deviation, const Run& run) {
  const Tensor& x = pass.input(0);
  if (x.size() == 0) return;
  const int64_t columns = x.shape()[-1];
  const Tensor for_weights = Tensor::uninitialized({2, columns}, x.dtype());
  with_float_type(x.dtype(), [&]<class T>() {
    run(kernels::NormalizationGradient<T>{output_data<T>(for_x), output_data<T>(for_weights),
                                          upstream.data<T>(), x.data<T>(),
                                          data_or_null<T>(pass.input(1)), center.data<T>(),
                                          inverse_deviation.data<T>(), row_count(x), columns});
  });
  pass.give(0, std::move(for_x));
  for (const int i : {0, 1}) pass.give(1 + i, for_weights.view({columns}, {1}, i * columns));
}

// The three primitives take contiguous inputs, with one scale and offset for each last index.

struct NormalizeRows {
  static constexpr std::string_view name = "normalization";
  static constexpr Parameter inputs[] = {
      {"x"}, optional_floats("scale"), optional_floats("offset")};
  static constexpr bool widens = true;
  static constexpr Saves saves = Saves::inputs | Saves::outputs;
  double epsilon;
  bool centers;

  static std::array<Spec, 2> infer(const Tensor& x, const Tensor& /*scale*/,
                                   const Tensor& /*offset*/) {
    return {x.spec(), Spec{{2, row_count(x)}, compute_dtype(x.dtype())}};
  }
  void forward(const Tensor& x, const Tensor& scale, const Tensor& offset,
               std::array<Tensor, 2>& out) const {
    with_float_type(x.dtype(), [&]<class T>() {
      launch(kernels::NormalizeRows<T>{output_data<T>(out[0]), output_data<T>(out[1]), x.data<T>(),
                                       data_or_null<T>(scale), data_or_null<T>(offset),
                                       row_count(x), x.shape()[-1], epsilon, centers});
    });
  }
  void backward(Backward& pass) const {
    if (is_recording()) {
      return pass.give_through([&](TensorSpan in) {
        return Tensors{scaled_and_offset(standardized(in[0], -1, centers, epsilon), in[1], in[2])};
      });
    }
    const Tensor& statistics = pass.output(1);
    const int64_t rows = statistics.shape()[1];
    const Tensor upstream = contiguous(pass.take_upstream(0));
    give_fused_gradients(pass, upstream, room_for(upstream), statistics,
                         statistics.view({rows}, {1}, rows),
                         [&]<class T>(const kernels::NormalizationGradient<T>& arrays) {
                           launch(kernels::NormalizeRowsGradient<T>{arrays, centers});
                         });
  }
};

struct NormalizeColumns {
  static constexpr std::string_view name = "batch_normalization";
  static constexpr Parameter inputs[] = {
      {"x"},    optional_floats("scale"), optional_floats("offset"),
      {"mean"}, {"inverse_deviation"},    optional_floats("addend")};
  static constexpr int addend_input = 5;
  static constexpr bool widens = true;
  /// If set, the moments are constants that equal those of x with this epsilon.
  std::optional<double> own_epsilon;
  bool rectifies;

  Saves saves() const { return rectifies ? Saves::inputs | Saves::outputs : Saves::inputs; }
  static Spec infer(const Tensor& x, const auto&... /*weights*/) { return x.spec(); }
  void forward(const Tensor& x, const Tensor& scale, const Tensor& offset, const Tensor& center,
               const Tensor& inverse_deviation, const Tensor& addend, Tensor& out) const {
    with_float_type(x.dtype(), [&]<class T>() {
      launch(kernels::NormalizeColumns<T>{output_data<T>(out), x.data<T>(), center.data<T>(),
                                          inverse_deviation.data<T>(), data_or_null<T>(scale),
                                          data_or_null<T>(offset), row_count(x), x.shape()[-1],
                                          data_or_null<T>(addend), rectifies});
    });
  }
  void backward(Backward& pass) const {
    if (!is_recording() && !pass.needs(3) && !pass.needs(4)) return give_fused(pass);
    pass.give_through([&](TensorSpan in) {
      Dims rows;
      for (int axis = 0; axis < in[0].rank() - 1; ++axis) rows.push_back(axis);
      const Tensor normal =
          own_epsilon ? standardized(in[0], rows, true, *own_epsilon) : (in[0] - in[3]) * in[4];
      Tensor y = scaled_and_offset(normal, in[1], in[2]);
      if (in[addend_input].defined()) y += in[addend_input];
      return Tensors{rectifies ? relu(y) : y};
    });
  }

 private:
  void give_fused(Backward& pass) const {
    const Tensor upstream = contiguous(pass.take_upstream(0));
    const bool shares_sum = pass.needs(addend_input);
    Tensor for_sum = rectifies || !shares_sum ? room_for(upstream) : upstream;
    Tensor for_x = shares_sum ? Tensor::uninitialized(upstream.shape(), upstream.dtype()) : for_sum;
    give_fused_gradients(pass, upstream, std::move(for_x), pass.input(3), pass.input(4),
                         [&]<class T>(const kernels::NormalizationGradient<T>& arrays) {
                           launch(kernels::NormalizeColumnsGradient<T>{
                               arrays, own_epsilon.has_value(), data_or_null<T>(pass.output()),
                               output_data<T>(for_sum)});
                         });
    pass.give(addend_input, std::move(for_sum));
  }
};

struct ColumnMoments {
  static constexpr std::string_view name = "batch_normalization_training";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr bool differentiable = false;

  static std::array<Spec, 2> infer(const Tensor& x) {
    const Spec spec{{x.shape()[-1]}, x.dtype()};
    return {spec, spec};
  }
  static void forward(const Tensor& x, std::array<Tensor, 2>& out) {
    with_float_type(x.dtype(), [&]<class T>() {
      launch(kernels::ColumnMoments<T>{output_data<T>(out[0]), output_data<T>(out[1]), x.data<T>(),
                                       row_count(x), x.shape()[-1]});
    });
  }
};

/// Brings some axes of x together as its last, which is the layout that the primitives take.
class Features {
 public:
  Features(const Tensor& x, const Dims& axis, double epsilon) : x_(x) {
    require_not_negative("epsilon", epsilon);
    const unsigned chosen = Axes(axis).mask(x.rank());
    for (int i = 0; i < x.rank(); ++i) {
      if ((chosen >> i & 1) == 0) continue;
      places_.push_back(x.rank() - axis.rank() + axes_.rank());
      axes_.push_back(i);
      shape_.push_back(x.shape()[i]);
    }
    if (axes_ != places_) x_ = moveaxis(x, axes_, places_);
  }

  Tensor gathered() const { return flattened(x_); }
  /// The same for another tensor of x's shape, which may be undefined.
  Tensor gathered(const Tensor& other) const {
    if (!other.defined()) return other;
    return flattened(axes_ == places_ ? other : moveaxis(other, axes_, places_));
  }

  /// A scale, offset or moment as a contiguous vector.
  Tensor flat(std::string_view name, const Tensor& weight) const {
    if (!weight.defined()) return weight;
    if (weight.shape() != shape_) {
      fail<ShapeError>("{} is {}, but must have the shape of axes {} of x: {}", name,
                       weight.shape(), axes_, shape_);
    }
    return contiguous(shape_.rank() == 1 ? weight : reshape(weight, shape_.product()));
  }

  Tensor restored(Tensor result) const {
    if (shape_.rank() != 1) result = reshape(result, x_.shape());
    return axes_ == places_ ? result : moveaxis(result, places_, axes_);
  }

 private:
  Tensor flattened(const Tensor& moved) const {
    if (shape_.rank() == 1) return contiguous(moved);
    const Shape others = moved.shape().slice(0, moved.rank() - shape_.rank());
    return contiguous(reshape(moved, others.followed_by(shape_.product())));
  }

  Tensor x_;
  Dims axes_;
  Dims places_;
  Shape shape_;
};

struct OverFeatures {
  Dims axis = -1;
  double epsilon = 1e-7;
  REEL_OPTIONS(axis, epsilon)
};

struct LayerNormalization : OverFeatures {
  static constexpr std::string_view name = "layer_normalization";
  static constexpr Parameter inputs[] = {
      {"x", dtypes::floats}, optional_floats("gamma"), optional_floats("beta")};

  Tensor compose(const Tensor& x, const Tensor& gamma, const Tensor& beta) const {
    const Features features(x, axis, epsilon);
    return features.restored(apply_op(NormalizeRows{epsilon, true}, features.gathered(),
                                      features.flat("gamma", gamma),
                                      features.flat("beta", beta))[0]);
  }
};

struct RmsNormalization : OverFeatures {
  static constexpr std::string_view name = "rms_normalization";
  static constexpr Parameter inputs[] = {{"x", dtypes::floats}, optional_floats("scale")};

  Tensor compose(const Tensor& x, const Tensor& scale) const {
    const Features features(x, axis, epsilon);
    return features.restored(apply_op(NormalizeRows{epsilon, false}, features.gathered(),
                                      features.flat("scale", scale), Tensor())[0]);
  }
};

struct OverBatch {
  int axis = -1;
  double epsilon = 1e-3;
  REEL_OPTIONS(axis, epsilon)
};

struct BatchNormalization : OverBatch {
  static constexpr std::string_view name = "batch_normalization";
  static constexpr Parameter inputs[] = {{"x", dtypes::floats},
                                         {"mean", dtypes::floats},
                                         {"variance", dtypes::floats},
                                         optional_floats("offset"),
                                         optional_floats("scale")};

  Tensor compose(const Tensor& x, const Tensor& center, const Tensor& variance,
                 const Tensor& offset, const Tensor& scale,
                 const NormalizationEnding& ending = {}) const {
    const Features features(x, axis, epsilon);
    const Tensor spread = cast(features.flat("variance", variance), compute_dtype(x.dtype()));
    return features.restored(apply_op(
        NormalizeColumns{{}, ending.relu}, features.gathered(), features.flat("scale", scale),
        features.flat("offset", offset), features.flat("mean", center), rsqrt(spread + epsilon),
        features.gathered(ending.addend)));
  }
};

struct BatchNormalizationTraining : OverBatch {
  static constexpr std::string_view name = "batch_normalization_training";
  static constexpr Parameter inputs[] = {
      {"x", dtypes::floats}, optional_floats("offset"), optional_floats("scale")};

  std::array<Tensor, 3> compose(const Tensor& x, const Tensor& offset, const Tensor& scale,
                                const NormalizationEnding& ending = {}) const {
    const Features features(x, axis, epsilon);
    const Tensor rows = cast(features.gathered(), compute_dtype(x.dtype()));
    const auto [center, variance] = apply_op(ColumnMoments(), rows);
    const Tensor normal =
        apply_op(NormalizeColumns{epsilon, ending.relu}, rows, features.flat("scale", scale),
                 features.flat("offset", offset), center, rsqrt(variance + epsilon),
                 features.gathered(ending.addend));
    return {features.restored(cast(normal, x.dtype())), center, variance};
  }
};

}  // namespace

Tensor layer_normalization(const Tensor& x, const Tensor& gamma, const Tensor& beta,
                           const Dims& axis, double epsilon) {
  return apply_op(LayerNormalization{{axis, epsilon}}, x, gamma, beta);
}

Tensor rms_normalization(const Tensor& x, const Tensor& scale, const Dims& axis, double epsilon) {
  return apply_op(RmsNormalization{{axis, epsilon}}, x, scale);
}

Tensor batch_normalization(const Tensor& x, const Tensor& mean, const Tensor& variance, int axis,
                           const Tensor& offset, const Tensor& scale, double epsilon) {
  return apply_op(BatchNormalization{{axis, epsilon}}, x, mean, variance, offset, scale);
}

NormalizedBatch batch_normalization_training(const Tensor& x, int axis, const Tensor& offset,
                                             const Tensor& scale, double epsilon) {
  auto [output, center, variance] =
      apply_op(BatchNormalizationTraining{{axis, epsilon}}, x, offset, scale);
  return {std::move(output), std::move(center), std::move(variance)};
}

Tensor batch_normalization(const Tensor& x, const Tensor& mean, const Tensor& variance, int axis,
                           const Tensor& offset, const Tensor& scale, double epsilon,
                           const NormalizationEnding& ending) {
  return BatchNormalization{{axis, epsilon}}.compose(x, mean, variance, offset, scale, ending);
}

NormalizedBatch batch_normalization_training(const Tensor& x, int axis, const Tensor& offset,
                                             const Tensor& scale, double epsilon,
                                             const NormalizationEnding& ending) {
  auto [output, center, variance] =
      BatchNormalizationTraining{{axis, epsilon}}.compose(x, offset, scale, ending);
  return {std::move(output), std::move(center), std::move(variance)};
}

std::span<const Schema> normalization_schemas() {
  return schemas_of<LayerNormalization, RmsNormalization, BatchNormalization,
                    BatchNormalizationTraining>();
}

}  // namespace reel
