// NumPy's files. NumPy has no bfloat16, so that is stored as ml_dtypes stores it, with type "V2".
#pragma once

#include <reel/io/source.hpp>
#include <reel/io/tensor_map.hpp>

namespace reel::io {

/// The array in a .npy file, in either byte order and in C or Fortran order. Integer types that
/// reel lacks are widened to int32 or int64. Arrays of objects, text or records are refused.
Tensor load_npy(const Source& source);
void save_npy(const std::string& path, const Tensor& tensor);

/// The arrays in a .npz file, compressed or not.
TensorMap load_npz(const Source& source);

struct NpzOptions {
  /// As `numpy.savez_compressed` does.
  bool compress = false;
};

void save_npz(const std::string& path, const TensorMap& tensors, const NpzOptions& options = {});

}  // namespace reel::io
