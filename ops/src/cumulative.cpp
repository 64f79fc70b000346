// Running totals, and `prod`, whose gradient is made of them. No gradient here divides by x, so all
// are right where x is 0.
#include <bit>
#include <reel/internal/reduce.hpp>
#include <reel/ops.hpp>

#include "along_axis.hpp"

namespace reel {

namespace {

/// Fills `out` as kernels::Scan does. Either input may be undefined.
void scan_into(const Tensor& out, const Tensor& factors, const Tensor& terms, int axis) {
  with_float_or_int64(out.dtype(), [&]<class T>() {
    const Tensor a = factors.defined() ? packed(factors, dtype_of<T>) : factors;
    const Tensor b = terms.defined() ? packed(terms, dtype_of<T>) : terms;
    fill_as<T>(out, [&](T* totals) {
      launch(kernels::Scan<T>{totals, a.defined() ? a.data<T>() : nullptr,
                              b.defined() ? b.data<T>() : nullptr,
                              AlongAxis(out.shape(), axis).extents()});
    });
  });
}

/// x moved one place on along `axis`, with `first` entering.
Tensor delayed(const Tensor& x, int axis, int first) {
  const Tensor entering = full(x.shape().with(axis, 1), first, x.dtype());
  return slice_along(concatenate({entering, x}, axis), axis, 0, x.shape(axis));
}

Tensor flowing_back(const Tensor& factors, const Tensor& upstream, int axis);

/// y[i] = y[i - 1] · factors[i] + terms[i], from 0.
struct Recurrence {
  static constexpr std::string_view name = "recurrence";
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
  return flip(apply_op(Recurrence{axis}, next_factors, flip(upstream, axis)), axis);
}

struct Running {
  static constexpr Parameter inputs[] = {{"x"}};
  std::optional<int> axis{};
  REEL_OPTIONS(axis)

  int along() const { return axis.value_or(0); }
  Spec infer(const Tensor& x) const {
    const AlongAxis shape(x.shape(), axis);
    return {shape.replaced_by(shape.length()), promote(x.dtype(), DType::int32)};
  }
};

struct Cumsum : Running {
  static constexpr std::string_view name = "cumsum";
  static constexpr Saves saves = Saves::nothing;

  void forward(const Tensor& x, Tensor& out) const { scan_into(out, {}, x, along()); }
  void backward(Backward& pass) const {
    const Tensor totals = cumsum(flip(pass.take_upstream(), along()), along());
    pass.give(0, reshape(flip(totals, along()), pass.shape()));
  }
};

struct Cumprod : Running {
  static constexpr std::string_view name = "cumprod";
  static constexpr Saves saves = Saves::inputs | Saves::outputs;

  void forward(const Tensor& x, Tensor& out) const { scan_into(out, x, {}, along()); }
  void backward(Backward& pass) const {
    const Tensor flow =
        flowing_back(flat_unless(axis, pass.input()), pass.take_upstream(), along());
    pass.give(0, reshape(flow * delayed(pass.output(), along(), 1), pass.shape()));
  }
};

/// For each element, the product of the others along `axis`.
Tensor product_of_others(const Tensor& x, int axis) {
  const auto of_earlier = [&](const Tensor& each) { return cumprod(delayed(each, axis, 1), axis); };
  return of_earlier(x) * flip(of_earlier(flip(x, axis)), axis);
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
      gradient = product_of_others(partial, next) * std::move(gradient);
      remaining &= remaining - 1;
      if (remaining != 0) partial = prod(partial, next, true);
    }
    pass.give(0, std::move(gradient));
  }
};

}  // namespace

Tensor cumsum(const Tensor& x, std::optional<int> axis) { return apply_op(Cumsum{{axis}}, x); }
Tensor cumprod(const Tensor& x, std::optional<int> axis) { return apply_op(Cumprod{{axis}}, x); }
Tensor prod(const Tensor& x, const Axes& axis, bool keepdims) {
  return apply_op(Prod{{axis, keepdims}}, x);
}

std::span<const Schema> cumulative_schemas() { return schemas_of<Cumsum, Cumprod, Prod>(); }

}  // namespace reel
