#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>
#include <reel/internal/reduce.hpp>
#include <reel/kernels/binary_functions.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

using kernels::Reduction;

struct Sum : OverAxes {
  static constexpr std::string_view name = "sum";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;

  Spec infer(const Tensor& x) const {
    return {reduced_shape(x.shape()), promote(x.dtype(), DType::int32)};
  }
  void forward(const Tensor& x, Tensor& out) const { reduce_into<Reduction::sum>(out, x, axis); }
  void backward(Backward& pass) const {
    const Shape shape = pass.shape();
    pass.give(0, broadcast_to(aligned(pass.take_upstream(), shape), shape));
  }
};

struct Mean : OverAxes {
  static constexpr std::string_view name = "mean";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;

  Spec infer(const Tensor& x) const { return {reduced_shape(x.shape()), float_dtype(x.dtype())}; }
  void forward(const Tensor& x, Tensor& out) const {
    const DType wide = compute_dtype(out.dtype());
    const Tensor total = wide == out.dtype() ? out : Tensor::uninitialized(out.shape(), wide);
    reduce_into<Reduction::sum>(total, x, axis);
    BinaryMap<kernels::Divide>::forward(total, tensor(reduced_count(x.shape()), wide), out);
  }
  void backward(Backward& pass) const {
    const Shape shape = pass.shape();
    // A half type may not hold the count.
    const Tensor share =
        cast(pass.take_upstream(), compute_dtype(pass.dtype())) / reduced_count(shape);
    pass.give(0, broadcast_to(aligned(cast(share, pass.dtype()), shape), shape));
  }
};

template <Reduction reduction>
struct Extreme : OverAxes {
  static constexpr std::string_view name = reduction == Reduction::max ? "max" : "min";
  static constexpr Parameter inputs[] = {Parameter{"x"}};
  static constexpr Saves saves = Saves::inputs | Saves::outputs;

  Spec infer(const Tensor& x) const {
    if (reduced_count(x.shape()) == 0)
      fail<ShapeError>("{} has no elements to choose from", x.shape());
    return {reduced_shape(x.shape()), x.dtype()};
  }
  void forward(const Tensor& x, Tensor& out) const { reduce_into<reduction>(out, x, axis); }
  void backward(Backward& pass) const {
    const Tensor& x = pass.input();
    const Tensor chosen = (x == aligned(pass.output(), x.shape())) | isnan(x);
    const Tensor share = aligned(pass.take_upstream(), x.shape()) / sum(chosen, axis, true);
    pass.give(0, where(chosen, share, 0));
  }
};

template <bool wants_all>
struct Quantifier : OverAxes {
  static constexpr std::string_view name = wants_all ? "all" : "any";
  static constexpr Parameter inputs[] = {Parameter{"x"}};
  static constexpr bool differentiable = false;

  Spec infer(const Tensor& x) const { return {reduced_shape(x.shape()), DType::bool_}; }
  void forward(const Tensor& x, Tensor& out) const {
    if (x.size() == 0) return fill(out, wants_all);
    reduce_into<wants_all ? Reduction::min : Reduction::max>(out, x, axis);
  }
};

struct L2Loss {
  static constexpr std::string_view name = "l2_loss";
  static constexpr Parameter inputs[] = {{"x", dtypes::numbers}};
  static constexpr Saves saves = Saves::inputs;

  static Spec infer(const Tensor& x) { return {{}, float_dtype(x.dtype())}; }
  static void forward(const Tensor& given, Tensor& out) {
    const Tensor ordered = in_memory_order(given);
    const Tensor& x = ordered.rank() > 0 && ordered.strides()[-1] == 0 ? given : ordered;
    with_float_type(out.dtype(), [&]<class T>() {
      const auto total_of = [](const void* values, int64_t count) -> double {
        T total;
        launch(kernels::Reduce<Reduction::half_sum_of_squares, T>{
            &total, static_cast<const T*>(values), 1, count, 1});
        return total;
      };
      // Other layouts and dtypes stream through the elementwise loop's small buffers.
      const bool is_ready = x.is_contiguous() && x.dtype() == dtype_of<T>;
      fill(out,
           is_ready ? total_of(x.raw_data(), x.size()) : sum_over_runs(x, dtype_of<T>, total_of));
    });
  }
  static void backward(Backward& pass) { pass.give(0, pass.input() * pass.take_upstream()); }
};

}  // namespace

Tensor sum(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Sum{{axis, keepdims}}, x);
}
Tensor mean(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Mean{{axis, keepdims}}, x);
}
Tensor max(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Extreme<Reduction::max>{{axis, keepdims}}, x);
}
Tensor min(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Extreme<Reduction::min>{{axis, keepdims}}, x);
}
Tensor any(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Quantifier<false>{{axis, keepdims}}, x);
}
Tensor all(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Quantifier<true>{{axis, keepdims}}, x);
}
Tensor l2_loss(const Tensor& x) { return apply_op(L2Loss(), x); }

std::span<const Schema> reduction_schemas() {
  return schemas_of<Sum, Mean, Extreme<Reduction::max>, Extreme<Reduction::min>, Quantifier<false>,
                    Quantifier<true>, L2Loss>();
}

}  // namespace reel
