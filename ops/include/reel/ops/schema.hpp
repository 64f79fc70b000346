// The table of all ops, for listing them, calling them by name and inferring their shapes. A
// program that uses none of this links only the ops that it calls.
#pragma once

#include <reel/core/config.hpp>
#include <reel/core/tensor.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace reel {

/// One tensor argument of an op.
struct Parameter {
  std::string_view name;
  DTypeSet dtypes = dtypes::all;
  /// Whether it may be an undefined tensor or, at the end, left out.
  bool optional = false;
  /// Whether it holds indices or flags, which keep their dtype when the other inputs are converted.
  bool keeps_dtype = false;
};

/// What an op takes and gives.
struct Schema {
  static constexpr int varies = -1;

  std::string_view name;
  /// The tensor arguments. A variadic op takes one or more that all fit the only entry.
  std::span<const Parameter> inputs;
  bool variadic;
  /// The number of results, or `varies` if the arguments decide it.
  int output_count;
  /// The other arguments, with their defaults.
  Config (*attributes)();
  Tensors (*invoke)(std::span<const Tensor> inputs, const Config& attributes);

  /// Runs the op. A wrong count, dtype, shape or attribute throws before any kernel runs.
  Tensors call(std::span<const Tensor> arguments, const Config& settings = {}) const;
  /// The shapes and dtypes that `call` would give, without computing. Sizes may be `unknown`.
  std::vector<Spec> infer(std::span<const Spec> arguments, const Config& settings = {}) const;
};

/// Every op, in order of name.
std::span<const Schema> schemas();
/// The op called `name`, as `keras.ops` spells it. Throws ValueError if there is none.
const Schema& schema(std::string_view name);

}  // namespace reel
