// Running totals, and `prod`, whose gradient is made of them. No gradient here divides by x, so all
// are right where x is 0.
#include <bit>
#include <reel/internal/reduce.hpp>
#include <reel/ops.hpp>

#include "along_axis.hpp"

namespace reel {

namespace {

/// Fills `out` as kernels::Scan does. Either input may be undefined.
void scan_into(const Tensor& out, const Tensor& factors, const Tensor& terms, int axis,
               bool reversed = false) {
  with_float_or_int64(out.dtype(), [&]<class T>() {
    const Tensor a = factors.defined() ? packed(factors, dtype_of<T>) : factors;
    const Tensor b = terms.defined() ? packed(terms, dtype_of<T>) : terms;
    fill_as<T>(out, [&](T* totals) {
      launch(kernels::Scan<T>{totals, data_or_null<T>(a), data_or_null<T>(b),
                              AlongAxis(out.shape(), axis).extents(), reversed});
    });
  });
}

/// x moved one place on along `axis`, with `first` entering.
Tensor delayed(const Tensor& x, int axis, int first) {
  const Tensor entering = full(x.shape().with(axis, 1), first, x.dtype());
  return slice_along(concatenate({entering, x}, axis), axis, 0, x.shape(axis));
}

Tensor product_of_earlier(const Tensor& x, int axis) { return cumprod(delayed(x, axis, 1), axis); }

Tensor flowing_back(const Tensor& factors, const Tensor& upstream, int axis);

/// y[i] = y[i - 1] · factors[i] + terms[i], from 0.
struct LinearRecurrence {
  static constexpr std::string_view name = "linear_recurrence";
  static constexpr Parameter inputs[] = {{"factors"}, {"terms"}};
  static constexpr Saves saves = Saves::first_input | Saves::outputs;
  int axis;

  static Spec infer(const Tensor& factors, const Tensor& /*terms*/) { return factors.spec(); }
  void forward(const Tensor& factors, const Tensor& terms, Tensor& out) const {
    scan_into(out, factors, terms, axis);
  }
  void backward(Backward& pass) const {
    const Tensor flow = flowing_back(pass.input(), pass.take_upstream(), axis);
    if (pass.needs(0)) pass.give(0, flow * delayed(pass.output(), axis, 0));
    pass.give(1, flow);
  }
};

/// The whole gradient of each y[i], if y[i + 1] holds y[i] · factors[i + 1].
Tensor flowing_back(const Tensor& factors, const Tensor& upstream, int axis) {
  const Tensor next_factors = delayed(flip(factors, axis), axis, 0);
  return flip(apply_op(LinearRecurrence{axis}, next_factors, flip(upstream, axis)), axis);
}

/// `compute(x, axis)`, which keeps the shape. For a transpose, it works on what was transposed, so
/// that nothing is moved.
template <class Compute>
Tensor where_it_lies(const Tensor& x, int axis, const Compute& compute) {
  if (x.is_contiguous() || x.size() < kernels::task_elements / 4 ||
      !in_memory_order(x).is_contiguous())
    return compute(x, axis);
  const Dims order = memory_order(x);
  Dims inverse = order;
  for (int i = 0; i < x.rank(); ++i) inverse[order[i]] = i;
  return transpose(compute(transpose(x, order), static_cast<int>(inverse[axis])), inverse);
}

struct Running {
  static constexpr Parameter inputs[] = {{"x"}};
  int axis;

  static Spec infer(const Tensor& x) { return {x.shape(), promote(x.dtype(), DType::int32)}; }
};

struct RunningSum : Running {
  static constexpr std::string_view name = "cumsum";
  static constexpr Saves saves = Saves::nothing;
  bool reversed = false;

  void forward(const Tensor& x, Tensor& out) const { scan_into(out, {}, x, axis, reversed); }
  void backward(Backward& pass) const {
    pass.give(0, apply_op(RunningSum{{axis}, !reversed}, pass.take_upstream()));
  }
};

struct RunningProduct : Running {
  static constexpr std::string_view name = "cumprod";
  static constexpr Saves saves = Saves::inputs;

  void forward(const Tensor& x, Tensor& out) const { scan_into(out, x, {}, axis); }
  void backward(Backward& pass) const {
    const Tensor& x = pass.input();
    if (is_recording()) {
      return pass.give(0,
                       flowing_back(x, pass.take_upstream(), axis) * product_of_earlier(x, axis));
    }
    with_float_type(x.dtype(), [&]<class T>() {
      const Tensor factors = packed(x, dtype_of<T>);
      const Tensor upstream = packed(pass.take_upstream(), dtype_of<T>);
      Tensor out = Tensor::uninitialized(x.shape(), dtype_of<T>);
      launch(kernels::RunningProductGradient<T>{output_data<T>(out), factors.data<T>(),
                                                upstream.data<T>(),
                                                AlongAxis(x.shape(), axis).extents()});
      pass.give(0, std::move(out));
    });
  }
};

template <class Scan>
struct Cumulative {
  static constexpr std::string_view name = Scan::name;
  static constexpr Parameter inputs[] = {Parameter{"x"}};
  std::optional<int> axis{};
  REEL_OPTIONS(axis)

  Tensor compose(const Tensor& x) const {
    return where_it_lies(
        flat_unless(axis, x), AlongAxis(x.shape(), axis).axis(),
        [](const Tensor& each, int along) { return apply_op(Scan{{along}}, each); });
  }
};
using Cumsum = Cumulative<RunningSum>;
using Cumprod = Cumulative<RunningProduct>;

/// For each element, the product of the others along `axis`. x is float32 or float64.
Tensor product_of_others(const Tensor& x, int axis) {
  if (is_recording()) {
    return product_of_earlier(x, axis) * flip(product_of_earlier(flip(x, axis), axis), axis);
  }
  Tensor out = Tensor::uninitialized(x.shape(), x.dtype());
  with_float_type(x.dtype(), [&]<class T>() {
    launch(kernels::ProductOfOthers<T>{output_data<T>(out), packed(x).data<T>(),
                                       AlongAxis(x.shape(), axis).extents()});
  });
  return out;
}

struct Prod : OverAxes {
  static constexpr std::string_view name = "prod";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::inputs;

  Spec infer(const Tensor& x) const {
    return {reduced_shape(x.shape()), promote(x.dtype(), DType::int32)};
  }
  void forward(const Tensor& x, Tensor& out) const {
    reduce_into<kernels::Reduction::product>(out, x, axis);
  }
  void backward(Backward& pass) const {
    Tensor partial = cast(pass.input(), compute_dtype(pass.dtype()));
    Tensor gradient = aligned(pass.take_upstream(), pass.shape());
    unsigned remaining = axis.mask(partial.rank());
    while (remaining != 0) {
      const int next = std::countr_zero(remaining);
      gradient = where_it_lies(partial, next, product_of_others) * std::move(gradient);
      remaining &= remaining - 1;
      if (remaining != 0) partial = prod(partial, next, true);
    }
    pass.give(0, std::move(gradient));
  }
};

}  // namespace

Tensor cumsum(const Tensor& x, std::optional<int> axis) { return apply_op(Cumsum{axis}, x); }
Tensor cumprod(const Tensor& x, std::optional<int> axis) { return apply_op(Cumprod{axis}, x); }
Tensor prod(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Prod{{axis, keepdims}}, x);
}

std::span<const Schema> cumulative_schemas() { return schemas_of<Cumsum, Cumprod, Prod>(); }

}  // namespace reel
