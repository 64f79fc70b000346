#pragma once

#include "../targets.hpp"
#include "libtorch.hpp"

namespace bench {

inline Tensor tensor_of(const Array& array) {
  return at::tensor(array.values)
      .reshape(array.shape)
      .to(array.is_integer ? at::kLong : at::kFloat);
}

using PairFunction = Tensor (*)(const Tensor& t, const Tensor& p);

/// The reduced loss of this name: libtorch's own where it has one, and otherwise as its users write
/// it.
PairFunction loss_named(const std::string& name);

}  // namespace bench
