#pragma once

#include "signature.hpp"

namespace reel::cli {

/// Writes a .npz, .npy or .safetensors file, or else CSV, which with `classes` also gets the
/// likeliest one for each row.
void write_predictions(const std::string& path, const Signature& model, const TensorGroup& outputs,
                       const Names& classes);

}  // namespace reel::cli
