#include <bit>
#include <cmath>
#include <reel/internal/option_ranges.hpp>
#include <reel/internal/reduce.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

Tensor widened(const Tensor& x) { return cast(x, compute_dtype(float_dtype(x.dtype()))); }

/// A result that was computed from `widened(x)` with the reduced axes kept, in its final form.
Tensor finished(const Tensor& kept, const Tensor& x, const OverAxes& over) {
  return cast(over.keepdims ? kept : reshape(kept, over.reduced_shape(x.shape())),
              float_dtype(x.dtype()));
}

/// x to a power that has no finite derivative at 0, where the gradient is made 0.
Tensor root(const Tensor& x, double degree) {
  const auto plain = [&](const Tensor& base) {
    return degree == 2 ? sqrt(base) : power(base, 1 / degree);
  };
  if (!is_recording() || degree < 0) return plain(x);
  const Tensor is_zero = x == 0;
  return where(is_zero, 0, plain(where(is_zero, 1, x)));
}

/// The mean and the variance, with the reduced axes kept.
std::array<Tensor, 2> kept_moments(const Tensor& x, const Axes& axis) {
  const Tensor wide = widened(x);
  const Tensor center = mean(wide, axis, true);
  return {center, mean(square(wide - center), axis, true)};
}

struct Statistic : OverAxes {
  static constexpr Parameter inputs[] = {{"x"}};
};

struct Var : Statistic {
  static constexpr std::string_view name = "var";
  Tensor compose(const Tensor& x) const { return finished(kept_moments(x, axis)[1], x, *this); }
};

struct Stddev : Statistic {
  static constexpr std::string_view name = "std";
  Tensor compose(const Tensor& x) const {
    return finished(root(kept_moments(x, axis)[1], 2), x, *this);
  }
};

struct Moments {
  static constexpr std::string_view name = "moments";
  static constexpr Parameter inputs[] = {{"x"}};
  Axes axes{};
  bool keepdims = false;
  REEL_OPTIONS(axes, keepdims)

  std::array<Tensor, 2> compose(const Tensor& x) const {
    std::array<Tensor, 2> both = kept_moments(x, axes);
    for (Tensor& each : both) each = finished(each, x, {axes, keepdims});
    return both;
  }
};

struct Logsumexp : Statistic {
  static constexpr std::string_view name = "logsumexp";

  Tensor compose(const Tensor& x) const {
    const Tensor wide = widened(x);
    if (x.size() == 0) return finished(log(sum(wide, axis, true)), x, *this);
    const Tensor largest = max(stop_gradient(wide), axis, true);
    const Tensor shift = where(isfinite(largest), largest, 0);
    return finished(log(sum(exp(wide - shift), axis, true)) + shift, x, *this);
  }
};

/// Σ x² / 2 along one axis, which is kept. Over more, `reduce_with` could square partial sums.
struct HalfSumOfSquares {
  static constexpr std::string_view name = "half_sum_of_squares";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::inputs;
  int axis;

  Spec infer(const Tensor& x) const { return {x.shape().with(axis, 1), x.dtype()}; }
  void forward(const Tensor& x, Tensor& out) const {
    with_float_type(x.dtype(), [&]<class T>() {
      const auto pass = [](void* to, const void* from, const ReducedAxis& in) {
        launch(kernels::Reduce<kernels::Reduction::half_sum_of_squares, T>{
            static_cast<T*>(to), static_cast<const T*>(from), in.outer, in.length, in.inner,
            in.row_stride, in.outer_stride});
      };
      reduce_with(pass, dtype_of<T>, x, axis, out);
    });
  }
  static void backward(Backward& pass) { pass.give(0, pass.input() * pass.take_upstream()); }
};

/// With the reduced axes kept.
Tensor sum_of_squares(const Tensor& x, const Axes& axis) {
  const unsigned reduced = axis.mask(x.rank());
  if (reduced == 0) return square(x);
  const Tensor halves = apply_op(HalfSumOfSquares{31 - std::countl_zero(reduced)}, x);
  return 2 * (std::has_single_bit(reduced) ? halves : sum(halves, axis, true));
}

/// With the reduced axes kept.
Tensor vector_norm(const Tensor& x, double ord, const Axes& axis) {
  if (ord == 2) return root(sum_of_squares(x, axis), 2);
  if (ord == 1) return sum(abs(x), axis, true);
  if (ord == 0) return sum(abs(sign(x)), axis, true);
  if (std::isinf(ord)) return ord > 0 ? max(abs(x), axis, true) : min(abs(x), axis, true);
  const Tensor powers = ord > 1 ? power(abs(x), ord) : root(abs(x), 1 / ord);
  return root(sum(powers, axis, true), ord);
}

struct Norm {
  static constexpr std::string_view name = "norm";
  static constexpr Parameter inputs[] = {{"x"}};
  std::optional<double> ord{};
  Axes axis{};
  bool keepdims = false;
  REEL_OPTIONS(ord, axis, keepdims)

  Tensor kept_norm(const Tensor& x) const {
    const int axis_count = std::popcount(axis.mask(x.rank()));
    if (!ord || axis_count == 1) return vector_norm(x, ord.value_or(2), axis);
    if (axis_count != 2 || (std::abs(*ord) != 1 && !std::isinf(*ord))) {
      fail<ValueError>("ord {} over {} axes: one axis takes any ord, and two take ±1 or ±infinity",
                       *ord, axis_count);
    }
    const Dims axes = axis.is_all() ? Dims{0, 1} : axis.listed();
    const Tensor sums = sum(abs(x), axes[std::isinf(*ord) ? 1 : 0], true);
    return *ord > 0 ? max(sums, axes, true) : min(sums, axes, true);
  }
  Tensor compose(const Tensor& x) const {
    return finished(kept_norm(widened(x)), x, {axis, keepdims});
  }
};

struct Normalize {
  static constexpr std::string_view name = "normalize";
  static constexpr Parameter inputs[] = {{"x"}};
  Axes axis = -1;
  int order = 2;
  std::optional<double> epsilon{};
  REEL_OPTIONS(axis, order, epsilon)

  Tensor compose(const Tensor& x) const {
    require_at_least("order", order, 1);
    require_not_negative("epsilon", epsilon);
    const Tensor wide = widened(x);
    const Tensor size = maximum(vector_norm(wide, order, axis), epsilon.value_or(1e-7));
    return cast(wide / size, float_dtype(x.dtype()));
  }
};

}  // namespace

Tensor var(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Var{{{axis, keepdims}}}, x);
}
Tensor stddev(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Stddev{{{axis, keepdims}}}, x);
}
std::array<Tensor, 2> moments(const Tensor& x, const Axes& axes, bool keepdims) {
  return apply_op(Moments{axes, keepdims}, x);
}
Tensor logsumexp(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Logsumexp{{{axis, keepdims}}}, x);
}
Tensor norm(const Tensor& x, std::optional<double> ord, const Axes& axis, bool keepdims) {
  return apply_op(Norm{ord, axis, keepdims}, x);
}
Tensor normalize(const Tensor& x, const Axes& axis, int order, std::optional<double> epsilon) {
  return apply_op(Normalize{axis, order, epsilon}, x);
}

std::span<const Schema> statistics_schemas() {
  return schemas_of<Var, Stddev, Moments, Logsumexp, Norm, Normalize>();
}

}  // namespace reel
