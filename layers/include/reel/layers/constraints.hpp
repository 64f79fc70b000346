#pragma once

#include <reel/core/options.hpp>
#include <reel/core/tensor.hpp>
#include <reel/layers/described.hpp>

namespace reel {

/// What an optimizer passes a weight through after each update: one of `constraints::`, its name in
/// Keras such as "non_neg", or any function of a tensor. By default none.
class Constraint : public detail::Described<Tensor(const Tensor&)> {
 public:
  using Described::Described;
  Constraint(const char* name) : Constraint(from_config(name)) {}
  template <class F>
    requires(!std::is_same_v<F, Constraint> && std::is_invocable_r_v<Tensor, F, const Tensor&>)
  Constraint(F function) : Described(unnamed, Config::object(), std::move(function)) {}

  Tensor operator()(const Tensor& weight) const { return defined() ? function()(weight) : weight; }

  /// Also takes a name alone, and null for none.
  static Constraint from_config(const Config& config);
  static void register_class(std::string class_name,
                             std::function<Constraint(const Config& options)> make);
};

/// Each norm is Euclidean, over `axis`: by default over the inputs of each unit of a Dense layer.
namespace constraints {

/// Negative elements become 0.
Constraint NonNeg();

struct MaxNormOptions {
  double max_value = 2.0;
  Axes axis = 0;
  REEL_OPTIONS(max_value, axis)
};
Constraint MaxNorm(const MaxNormOptions& options = {});

struct UnitNormOptions {
  Axes axis = 0;
  REEL_OPTIONS(axis)
};
Constraint UnitNorm(const UnitNormOptions& options = {});

struct MinMaxNormOptions {
  double min_value = 0.0;
  double max_value = 1.0;
  /// How much of the way into the range a norm moves at each step.
  double rate = 1.0;
  Axes axis = 0;
  REEL_OPTIONS(min_value, max_value, rate, axis)
};
Constraint MinMaxNorm(const MinMaxNormOptions& options = {});

}  // namespace constraints

}  // namespace reel
