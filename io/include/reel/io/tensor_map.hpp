#pragma once

#include <map>
#include <reel/core/tensor.hpp>
#include <string>

namespace reel::io {

/// Tensors by name: `{{"x", x}, {"y", y}}`.
struct TensorMap : std::map<std::string, Tensor> {
  using map::map;
  TensorMap(map tensors) : map(std::move(tensors)) {}

  /// Throws ValueError, listing the names that there are, if `name` is not among them.
  const Tensor& at(const std::string& name) const;
};

}  // namespace reel::io
