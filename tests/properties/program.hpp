// A straight line of ops, each on the values of earlier ones.
#pragma once

#include <reel/core/config.hpp>
#include <reel/core/tensor.hpp>
#include <string>
#include <vector>

namespace reel::testing {

/// A place in the list of all that a program's steps give.
using Value = size_t;

struct Program {
  struct Step {
    /// Empty for a step that gives the next of `inputs`.
    std::string op{};
    Config attributes{};
    std::vector<Value> arguments{};
    /// How many of its results are kept.
    size_t results = 1;
  };

  /// The values that no step uses. Each of the others is given up at its last use, so that an op
  /// may write over it.
  Tensors run(const Tensors& given) const;
  /// Those same values among all of them.
  Tensors outputs_among(const Tensors& values) const;
  /// A line for each step: "v2 = add(v0, v1) {}".
  std::string listing() const;

  Tensors inputs;
  std::vector<Step> steps;
};

}  // namespace reel::testing
