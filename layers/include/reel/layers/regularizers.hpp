#pragma once

#include <reel/core/options.hpp>
#include <reel/core/tensor.hpp>
#include <reel/layers/described.hpp>

namespace reel {

/// A penalty on a weight or on a layer's output: one of `regularizers::`, its name in Keras such as
/// "l2", or any function from a tensor to a scalar. By default none.
class Regularizer : public detail::Described<Tensor(const Tensor&)> {
 public:
  using Described::Described;
  Regularizer(const char* name) : Regularizer(from_config(name)) {}
  template <class F>
    requires(!std::is_same_v<F, Regularizer> && std::is_invocable_r_v<Tensor, F, const Tensor&>)
  Regularizer(F function) : Described(unnamed, Config::object(), std::move(function)) {}

  /// The penalty, of rank 0.
  Tensor operator()(const Tensor& x) const;

  /// Also takes a name alone, and null for none.
  static Regularizer from_config(const Config& config);
  static void register_class(std::string class_name,
                             std::function<Regularizer(const Config& options)> make);
};

namespace regularizers {

/// l1 · sum(|x|).
Regularizer L1(double l1 = 0.01);
/// l2 · sum(x²).
Regularizer L2(double l2 = 0.01);

struct L1L2Options {
  double l1 = 0.0;
  double l2 = 0.0;
  REEL_OPTIONS(l1, l2)
};
/// The sum of the two above.
Regularizer L1L2(const L1L2Options& options = {});

struct OrthogonalOptions {
  double factor = 0.01;
  Choice<"mode", "rows", "columns"> mode{};
  REEL_OPTIONS(factor, mode)
};
/// factor · the mean absolute cosine between two of a matrix's rows, or columns.
Regularizer OrthogonalRegularizer(const OrthogonalOptions& options = {});

}  // namespace regularizers

}  // namespace reel
