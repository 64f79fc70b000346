#include <algorithm>
#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>
#include <reel/kernels/softmax.hpp>
#include <reel/ops.hpp>

#include "along_axis.hpp"

namespace reel {

namespace {

bool is_last_axis(int axis, const Tensor& x) {
  return normalize_axis(axis, x.rank()) == x.rank() - 1;
}

Tensor with_classes_last(const Tensor& x, int axis) {
  return is_last_axis(axis, x) ? x : moveaxis(x, axis, -1);
}

template <bool takes_log>
struct SoftmaxAlong {
  static constexpr std::string_view name = takes_log ? "log_softmax" : "softmax";
  static constexpr Parameter inputs[] = {Parameter{"x"}};
  static constexpr Saves saves = Saves::outputs;
  static constexpr bool widens = true;
  int axis = -1;

  static Spec infer(const Tensor& x) { return {x.shape(), float_dtype(x.dtype())}; }
  void forward(const Tensor& x, Tensor& out) const {
    const Tensor logits = packed(x);
    with_float_type(out.dtype(), [&]<class T>() {
      launch(kernels::Softmax<T>{output_data<T>(out), logits.data<T>(),
                                 AlongAxis(x.shape(), axis).extents(), takes_log});
    });
  }
  void backward(Backward& pass) const {
    const Tensor& y = pass.output();
    const Tensor g = contiguous(pass.take_upstream());
    if (is_recording()) {
      return pass.give(
          0, takes_log ? g - exp(y) * sum(g, axis, true) : y * (g - sum(g * y, axis, true)));
    }
    Tensor out = g.is_sole_owner() ? g : Tensor::uninitialized(y.shape(), y.dtype());
    with_float_type(y.dtype(), [&]<class T>() {
      launch(kernels::SoftmaxGradient<T>{output_data<T>(out), g.data<T>(), y.data<T>(),
                                         AlongAxis(y.shape(), axis).extents(), takes_log});
    });
    pass.give(0, std::move(out));
  }
};

template <bool takes_log>
struct Softmax {
  static constexpr std::string_view name = SoftmaxAlong<takes_log>::name;
  static constexpr Parameter inputs[] = {{"x", dtypes::numbers}};
  int axis = -1;
  REEL_OPTIONS(axis)

  Tensor compose(const Tensor& x) const {
    const kernels::Extents extents = AlongAxis(x.shape(), axis).extents();
    const bool fills_vectors = extents.length <= kernels::most_strided_classes &&
                               extents.inner >= 8 && x.strides()[axis] != 1;
    if (extents.inner == 1 || fills_vectors) return apply_op(SoftmaxAlong<takes_log>{axis}, x);
    return moveaxis(apply_op(SoftmaxAlong<takes_log>(), moveaxis(x, axis, -1)), -1, axis);
  }
};

/// `labels` as contiguous int64, once each is known to name a class.
Tensor class_indices(const Tensor& labels, int64_t classes) {
  Tensor indices = packed(labels, DType::int64);
  if (is_float(labels.dtype())) {
    const Tensor exact = packed(labels, DType::float64);
    const int64_t* whole = indices.data<int64_t>();
    for (const double label : std::span(exact.data<double>(), exact.size())) {
      if (label != static_cast<double>(*whole++))
        fail<ValueError>("label {} is not a whole number", label);
    }
  }
  for (const int64_t label : std::span(indices.data<int64_t>(), indices.size())) {
    if (label < 0 || label >= classes) {
      fail<ValueError>("label {} is out of range for {} classes: it must be from 0 to {}", label,
                       classes, classes - 1);
    }
  }
  return indices;
}

/// Gives the losses, and the statistics that the gradient kernel needs.
template <bool sparse>
struct CrossEntropyOfRows {
  static constexpr std::string_view name =
      sparse ? "sparse_softmax_cross_entropy_with_logits" : "softmax_cross_entropy_with_logits";
  static constexpr Parameter inputs[] = {Parameter{.name = "labels", .keeps_dtype = sparse},
                                         Parameter{"logits"}};
  static constexpr Saves saves = Saves::inputs | Saves::outputs;
  static constexpr bool widens = true;

  static std::array<Spec, 2> infer(const Tensor& /*labels*/, const Tensor& logits) {
    const DType dtype = float_dtype(logits.dtype());
    const int64_t kept = kernels::cross_entropy_statistics(logits.shape()[-1]);
    return {Spec{logits.shape().slice(0, logits.rank() - 1), dtype},
            Spec{{kept * row_count(logits)}, compute_dtype(dtype)}};
  }

  template <class T>
  static kernels::LabelledLogits<T> labelled(const Tensor& labels, const Tensor& logits) {
    return {logits.data<T>(), sparse ? nullptr : labels.data<T>(),
            sparse ? labels.data<int64_t>() : nullptr, row_count(logits), logits.shape()[-1]};
  }

  static void forward(const Tensor& labels, const Tensor& logits, std::array<Tensor, 2>& out) {
    with_float_type(logits.dtype(), [&]<class T>() {
      launch(kernels::CrossEntropy<T>{output_data<T>(out[0]), output_data<T>(out[1]),
                                      labelled<T>(packed(labels), packed(logits))});
    });
  }

  static void backward(Backward& pass) {
    const Tensor& labels = pass.input(0);
    const Tensor& logits = pass.input(1);
    const Tensor g = pass.take_upstream(0);
    if (pass.needs(0)) pass.give(0, -expand_dims(g, -1) * log_softmax(logits));
    if (!pass.needs(1)) return;
    if (is_recording()) {
      const Tensor rows =
          sparse ? cast(expand_dims(labels, -1) == arange(logits.shape()[-1]), g.dtype()) : labels;
      return pass.give(1, expand_dims(g, -1) * (softmax(logits) * sum(rows, -1, true) - rows));
    }
    const Tensor upstream = g.rank() == 1 ? g : packed(g);
    Tensor out = Tensor::uninitialized(logits.shape(), logits.dtype());
    with_float_type(logits.dtype(), [&]<class T>() {
      launch(kernels::CrossEntropyGradient<T>{
          output_data<T>(out), upstream.data<T>(), g.rank() == 1 ? g.strides()[0] : 1,
          pass.output(1).data<T>(), labelled<T>(packed(labels), packed(logits))});
    });
    pass.give(1, std::move(out));
  }
};

void require_same_shape(const Tensor& labels, const Tensor& logits) {
  if (labels.shape() == logits.shape()) return;
  fail<ShapeError>("the labels are {} and the logits {}, but they must have one shape",
                   labels.shape(), logits.shape());
}

template <bool sparse>
struct CrossEntropy {
  static constexpr std::string_view name = CrossEntropyOfRows<sparse>::name;
  static constexpr Parameter inputs[] = {Parameter{"labels"}, {"logits", dtypes::numbers}};
  int axis = -1;
  REEL_OPTIONS(axis)

  Tensor compose(const Tensor& labels, const Tensor& logits) const {
    const Tensor rows = with_classes_last(logits, axis);
    if constexpr (sparse) {
      if (!std::ranges::equal(labels.shape(),
                              std::span(rows.shape().begin(), rows.shape().end() - 1))) {
        fail<ShapeError>("the labels are {}, but logits of {} need one for each row: {}",
                         labels.shape(), logits.shape(), logits.shape().without(axis));
      }
      const Tensor indices =
          labels.is_placeholder() ? labels : class_indices(labels, rows.shape()[-1]);
      return apply_op(CrossEntropyOfRows<true>(), indices, rows)[0];
    } else {
      require_same_shape(labels, logits);
      return apply_op(CrossEntropyOfRows<false>(), with_classes_last(labels, axis), rows)[0];
    }
  }
};

struct SigmoidCrossEntropy {
  static constexpr std::string_view name = "sigmoid_cross_entropy_with_logits";
  static constexpr Parameter inputs[] = {{"labels"}, {"logits", dtypes::numbers}};
  static constexpr Saves saves = Saves::inputs;
  static constexpr bool widens = true;

  static Spec infer(const Tensor& labels, const Tensor& logits) {
    require_same_shape(labels, logits);
    return {logits.shape(), float_dtype(logits.dtype())};
  }
  static void forward(const Tensor& labels, const Tensor& logits, Tensor& out) {
    const Tensor* const both[] = {&labels, &logits};
    map(loop_of(kernels::SigmoidCrossEntropy(), out.dtype()), both, out);
  }
  static void backward(Backward& pass) {
    const Tensor g = pass.take_upstream();
    const Tensor& labels = pass.input(0);
    const Tensor& logits = pass.input(1);
    if (pass.needs(0)) pass.give(0, -g * logits);
    if (!pass.needs(1)) return;
    if (is_recording())
      return pass.give(1, g * kernels::SigmoidCrossEntropySlope::value(labels, logits));
    Tensor slope = Tensor::uninitialized(logits.shape(), logits.dtype());
    const Tensor* const both[] = {&labels, &logits};
    map(loop_of(kernels::SigmoidCrossEntropySlope(), slope.dtype()), both, slope);
    pass.give(1, std::move(slope) * g);
  }
};

}  // namespace

Tensor softmax(const Tensor& x, int axis) { return apply_op(Softmax<false>{axis}, x); }
Tensor log_softmax(const Tensor& x, int axis) { return apply_op(Softmax<true>{axis}, x); }

Tensor softmax_cross_entropy_with_logits(const Tensor& labels, const Tensor& logits, int axis) {
  return apply_op(CrossEntropy<false>{axis}, labels, logits);
}

Tensor sparse_softmax_cross_entropy_with_logits(const Tensor& labels, const Tensor& logits,
                                                int axis) {
  return apply_op(CrossEntropy<true>{axis}, labels, logits);
}

Tensor sigmoid_cross_entropy_with_logits(const Tensor& labels, const Tensor& logits) {
  return apply_op(SigmoidCrossEntropy(), labels, logits);
}

std::span<const Schema> softmax_schemas() {
  return schemas_of<Softmax<false>, Softmax<true>, CrossEntropy<false>, CrossEntropy<true>,
                    SigmoidCrossEntropy>();
}

}  // namespace reel
