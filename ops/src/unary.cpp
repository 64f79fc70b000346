// The ops of one number. Their formulas are in the kernels' unary_functions.hpp.
#include <reel/internal/map.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

/// A fused gradient: only reached when no tape is recording.
template <class Function>
struct GradientOp {
  static constexpr std::string_view name = "gradient";
  static constexpr Parameter inputs[] = {Parameter{"upstream"}, Parameter{"saved"}};
  static constexpr bool differentiable = false;
  kernels::GradientOf<Function> gradient;

  static Spec infer(const Tensor& upstream, const Tensor& /*saved*/) { return upstream.spec(); }
  void forward(const Tensor& upstream, const Tensor& saved, Tensor& out) const {
    const Tensor* const both[] = {&upstream, &saved};
    map(loop_of(gradient, out.dtype()), both, out);
  }
};

template <class Function, detail::Word op_name>
struct UnaryOp : Function {
  static constexpr std::string_view name = op_name.letters;
  static constexpr Parameter inputs[] = {Parameter{"x"}};

  static DType operand_dtype(const Tensor& x) {
    if (!Function::takes_integers) return float_dtype(x.dtype());
    return x.dtype() == DType::bool_ ? DType::int32 : x.dtype();
  }
  static Spec infer(const Tensor& x) {
    return {x.shape(),
            std::is_base_of_v<kernels::Predicate, Function> ? DType::bool_ : operand_dtype(x)};
  }
  void forward(const Tensor& x, Tensor& out) const {
    const Tensor* const only[] = {&x};
    map(loop_of<Function>(*this, operand_dtype(x)), only, out);
  }

  void backward(Backward& pass) const {
    if constexpr (Function::saves != Saves::nothing) {
      const Tensor& saved = Function::saves == Saves::inputs ? pass.input() : pass.output();
      if (is_recording()) return pass.give(0, this->gradient(pass.take_upstream(), saved));
      Operand upstream = pass.take_upstream();
      Operand lent = saved;
      pass.give(0, apply_elementwise(GradientOp<Function>{{*this}}, upstream, lent));
    } else if constexpr (requires { Function::gradient(Tensor()); }) {
      pass.give(0, Function::gradient(pass.take_upstream()));
    }
  }
};

}  // namespace

#define REEL_DEFINE(Function, op) \
  Tensor op(Operand x) { return apply_elementwise(UnaryOp<kernels::Function, #op>(), x); }
// clang-format off
REEL_FLOAT_FUNCTIONS(REEL_DEFINE)
REEL_NUMBER_FUNCTIONS(REEL_DEFINE)
REEL_PLAIN_FUNCTIONS(REEL_DEFINE)
// clang-format on

Tensor leaky_relu(Operand x, double negative_slope) {
  return apply_elementwise(UnaryOp<kernels::LeakyRelu, "leaky_relu">{{{}, negative_slope}}, x);
}
Tensor elu(Operand x, double alpha) {
  return apply_elementwise(UnaryOp<kernels::Elu, "elu">{{{}, alpha}}, x);
}
Tensor celu(Operand x, double alpha) {
  return apply_elementwise(UnaryOp<kernels::Celu, "celu">{{{}, alpha}}, x);
}
Tensor gelu(Operand x, bool approximate) {
  return apply_elementwise(UnaryOp<kernels::Gelu, "gelu">{{{}, approximate}}, x);
}

std::span<const Schema> unary_schemas() {
#define REEL_ROW(Function, op) schema_of<UnaryOp<kernels::Function, #op>>(),
  static constexpr Schema rows[] = {REEL_FLOAT_FUNCTIONS(REEL_ROW) REEL_ADJUSTABLE_FUNCTIONS(
      REEL_ROW) REEL_NUMBER_FUNCTIONS(REEL_ROW) REEL_PLAIN_FUNCTIONS(REEL_ROW)};
  return rows;
}

}  // namespace reel
