#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>

namespace reel {

namespace {

/// A copy in the given dtype. The tape casts the gradient back.
struct Convert {
  static constexpr std::string_view name = "cast";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  DType dtype = DType::float32;
  REEL_OPTIONS(dtype)

  Spec infer(const Tensor& x) const { return {x.shape(), dtype}; }
  static void forward(const Tensor& x, Tensor& out) { convert_into(out, x); }
  static void backward(Backward& pass) { pass.give(0, pass.take_upstream()); }
};

struct StopGradient {
  static constexpr std::string_view name = "stop_gradient";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr bool differentiable = false;
  static Tensor view(const Tensor& x) { return x.detached(); }
};

}  // namespace

Tensor cast(const Tensor& x, DType dtype) {
  if (x.defined() && x.dtype() == dtype) return x;
  Operand lent = x;
  return apply_elementwise(Convert{dtype}, lent);
}

Tensor contiguous(const Tensor& x) {
  return x.is_contiguous() ? x : apply_op(Convert{x.dtype()}, x);
}

Tensor stop_gradient(const Tensor& x) { return apply_op(StopGradient(), x); }

std::span<const Schema> conversion_schemas() { return schemas_of<Convert, StopGradient>(); }

}  // namespace reel
