#include <reel/autograd/functional.hpp>
#include <reel/internal/op.hpp>

namespace reel {

namespace {

using ListFunction = std::function<Tensor(const Tensors&)>;

struct Identity {
  static constexpr std::string_view name = "identity";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  static Tensor view(const Tensor& x) { return x.detached(); }
  static void backward(Backward& pass) { pass.give(0, pass.take_upstream()); }
};

/// x, watched under an id of its own so that the tape can tell it from a captured copy. Outer tapes
/// still see through it.
Tensor argument_on(GradientTape& tape, const Tensor& x) {
  Tensor argument = apply_op(Identity(), x);
  tape.watch(argument);
  return argument;
}

constexpr TapeOptions arguments_only{.watch_accessed_variables = false};

}  // namespace

std::function<ValueAndGradients(const Tensors&)> value_and_grad(ListFunction function,
                                                                Unconnected unconnected) {
  return [function = std::move(function), unconnected](Tensors arguments) {
    GradientTape tape(arguments_only);
    for (Tensor& argument : arguments) argument = argument_on(tape, argument);
    const Tensor value = function(arguments);
    return ValueAndGradients{
        value, tape.gradient(value, arguments, {.unconnected_gradients = unconnected})};
  };
}

std::function<ValueAndGradient(const Tensor&)> value_and_grad(TensorFunction function,
                                                              Unconnected unconnected) {
  const ListFunction for_list = [f = std::move(function)](const Tensors& xs) { return f(xs[0]); };
  return [both = value_and_grad(for_list, unconnected)](const Tensor& x) {
    const ValueAndGradients result = both({x});
    return ValueAndGradient{result.value, result.gradients[0]};
  };
}

ValueAndGradients value_and_grad(const std::function<Tensor()>& function,
                                 const Variables& variables, Unconnected unconnected) {
  GradientTape tape(arguments_only);
  for (const Variable& variable : variables) tape.watch(variable);
  const Tensor value = function();
  return {value, tape.gradient(value, variables, {.unconnected_gradients = unconnected})};
}

TensorFunction grad(TensorFunction function, Unconnected unconnected) {
  return [both = value_and_grad(std::move(function), unconnected)](const Tensor& x) {
    return both(x).gradient;
  };
}

std::function<Tensors(const Tensors&)> grad(ListFunction function, Unconnected unconnected) {
  return [both = value_and_grad(std::move(function), unconnected)](const Tensors& xs) {
    return both(xs).gradients;
  };
}

Tensor jacobian(const TensorFunction& function, const Tensor& x, Unconnected unconnected) {
  GradientTape tape(arguments_only);
  const Tensor argument = argument_on(tape, x);
  return tape.jacobian(function(argument), argument, unconnected);
}

Tensor hessian(const TensorFunction& function, const Tensor& x, Unconnected unconnected) {
  // The gradient of a linear function does not depend on x, and that is no mistake.
  return jacobian(grad(function, unconnected), x, Unconnected::zero);
}

}  // namespace reel
