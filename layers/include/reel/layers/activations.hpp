#pragma once

#include <functional>
#include <memory>
#include <reel/core/config.hpp>
#include <reel/core/tensor.hpp>
#include <string_view>

namespace reel {

namespace detail {

/// One of Keras's activations.
struct NamedActivation {
  std::string_view name;
  Tensor (*function)(const Tensor&);
  Tensor operator()(const Tensor& x) const { return function(x); }
};

}  // namespace detail

/// Keras's activations, with its default parameters. Those along an axis take the last.
namespace activations {
extern const detail::NamedActivation celu, elu, exponential, gelu, glu, hard_shrink, hard_sigmoid,
    hard_silu, hard_swish, hard_tanh, leaky_relu, linear, log_sigmoid, log_softmax, mish, relu,
    relu6, selu, sigmoid, silu, soft_shrink, softmax, softplus, softsign, sparse_plus,
    sparse_sigmoid, sparsemax, squareplus, swish, tanh, tanh_shrink;
}  // namespace activations

/// What a layer applies to its result: one of `activations::`, its name such as "relu", or any
/// function of a tensor. By default linear.
class Activation {
 public:
  using Function = std::function<Tensor(const Tensor&)>;

  Activation() = default;
  Activation(const detail::NamedActivation& builtin) : builtin_(&builtin) {}
  Activation(const char* name) : Activation(from_config(name)) {}
  /// Your own function, which `from_config` finds once it is registered.
  Activation(std::string name, Function function);
  template <class F>
    requires(!std::is_same_v<F, Activation> && !std::is_same_v<F, detail::NamedActivation> &&
             std::is_invocable_r_v<Tensor, F, const Tensor&>)
  Activation(F function) : Activation("<lambda>", std::move(function)) {}

  Tensor operator()(const Tensor& x) const;
  bool is(const detail::NamedActivation& builtin) const { return builtin_ == &builtin; }

  /// The name alone, as in Keras.
  Config config() const;
  /// Null is linear.
  static Activation from_config(const Config& config);
  static void register_function(const std::string& name, Function function);

 private:
  struct Custom;
  const detail::NamedActivation* builtin_ = &activations::linear;
  std::shared_ptr<const Custom> custom_;
};

}  // namespace reel
