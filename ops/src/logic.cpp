#include <reel/internal/map.hpp>
#include <reel/kernels/binary_functions.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

template <class Function, detail::Word op_name>
struct Comparison : BinaryMap<Function> {
  static constexpr std::string_view name = op_name.letters;
  static constexpr Parameter inputs[] = {Parameter{"x1"}, Parameter{"x2"}};
  static constexpr bool differentiable = false;
};

/// On bytes that are 0 or 1, "and" is the minimum, "or" the maximum and "xor" inequality.
template <class Function, detail::Word op_name>
struct Connective : Comparison<Function, op_name> {
  static Spec infer(const Tensor& x1, const Tensor& x2) {
    return {broadcast_shapes(x1.shape(), x2.shape()), DType::bool_};
  }
  static void forward(const Tensor& x1, const Tensor& x2, Tensor& out) {
    const Tensor* const both[] = {&x1, &x2};
    map(loop_of(Function(), DType::bool_), both, out);
  }
};
using LogicalAnd = Connective<kernels::Minimum, "logical_and">;
using LogicalOr = Connective<kernels::Maximum, "logical_or">;
using LogicalXor = Connective<kernels::NotEqual, "logical_xor">;

struct LogicalNot {
  static constexpr std::string_view name = "logical_not";
  static constexpr Parameter inputs[] = {{"x"}};
  static Tensor compose(const Tensor& x) { return equal(x, false); }
};

struct Where {
  static constexpr std::string_view name = "where";
  static constexpr Parameter inputs[] = {{"condition"}, {"x1"}, {"x2"}};
  static constexpr Saves saves = Saves::first_input;

  static Spec infer(const Tensor& condition, const Tensor& x1, const Tensor& x2) {
    return {broadcast_shapes(condition.shape(), broadcast_shapes(x1.shape(), x2.shape())),
            promote(x1.dtype(), x2.dtype())};
  }
  static void forward(const Tensor& condition, const Tensor& x1, const Tensor& x2, Tensor& out) {
    const auto run = [](const void* dtype, void* to, const Runs& runs) {
      launch(kernels::Select{to, static_cast<const bool*>(runs.in[0]), runs.in[1], runs.in[2],
                             *static_cast<const DType*>(dtype), runs.count});
    };
    const DType dtype = out.dtype();
    const Tensor* const all_three[] = {&condition, &x1, &x2};
    map({run, &dtype, {DType::bool_, dtype, dtype}, dtype, 1}, all_three, out);
  }
  static void backward(Backward& pass) {
    Tensor upstream = pass.take_upstream();
    if (pass.needs(2)) pass.give(2, where(pass.input(0), 0, upstream));
    if (pass.needs(1)) pass.give(1, where(pass.input(0), std::move(upstream), 0));
  }
};

}  // namespace

#define REEL_DEFINE(Function, op)                                    \
  Tensor op(Operand x1, Operand x2) {                                \
    return apply_binary<Comparison<kernels::Function, #op>>(x1, x2); \
  }
// clang-format off
REEL_COMPARISONS(REEL_DEFINE)
// clang-format on

Tensor logical_and(Operand x1, Operand x2) { return apply_binary<LogicalAnd>(x1, x2); }
Tensor logical_or(Operand x1, Operand x2) { return apply_binary<LogicalOr>(x1, x2); }
Tensor logical_xor(Operand x1, Operand x2) { return apply_binary<LogicalXor>(x1, x2); }
Tensor logical_not(Operand x) { return apply_op(LogicalNot(), x.tensor()); }

Tensor where(const Tensor& condition, Operand x1, Operand x2) {
  x1.meet(x2);
  x2.meet(x1);
  Operand lent = condition;
  return apply_elementwise(Where(), lent, x1, x2);
}

std::span<const Schema> logic_schemas() {
#define REEL_TYPE(Function, op) Comparison<kernels::Function, #op>,
  return schemas_of<REEL_COMPARISONS(REEL_TYPE) LogicalAnd, LogicalOr, LogicalXor, LogicalNot,
                    Where>();
}

}  // namespace reel
