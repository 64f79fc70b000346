// Activations by name. Only a program that spells one as a string links them all.
#include <reel/layers/activations.hpp>

#include "registry.hpp"

namespace reel {

namespace {

using Registry = detail::Registry<Activation::Function>;

const detail::NamedActivation* find_builtin(std::string_view name) {
  using namespace activations;
  for (const detail::NamedActivation* builtin :
       {&celu,           &elu,          &exponential, &gelu,        &glu,
        &hard_shrink,    &hard_sigmoid, &hard_silu,   &hard_swish,  &hard_tanh,
        &leaky_relu,     &linear,       &log_sigmoid, &log_softmax, &mish,
        &relu,           &relu6,        &selu,        &sigmoid,     &silu,
        &soft_shrink,    &softmax,      &softplus,    &softsign,    &sparse_plus,
        &sparse_sigmoid, &sparsemax,    &squareplus,  &swish,       &tanh,
        &tanh_shrink}) {
    if (builtin->name == name) return builtin;
  }
  return nullptr;
}

}  // namespace

Activation Activation::from_config(const Config& config) {
  if (config.is_null()) return {};
  const std::string& name = config.as_string();
  if (Function function = Registry::instance().find(name)) return {name, std::move(function)};
  if (const detail::NamedActivation* builtin = find_builtin(name)) return *builtin;
  detail::refuse_unregistered("activation", name);
}

void Activation::register_function(const std::string& name, Function function) {
  Registry::instance().add(name, std::move(function));
}

}  // namespace reel
