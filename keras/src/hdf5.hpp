// The one place where reel meets the HDF5 library. Files are handled as images in memory, so the
// library opens nothing by itself.
#pragma once

#include <reel/io/tensor_map.hpp>

namespace reel::keras {

inline constexpr std::string_view hdf5_magic = "\x89HDF\r\n\x1a\n";

/// Every dataset, by its path. Integers become int64, and half precision float32 or bfloat16.
/// Throws FileError for a link, and for data that is compressed, lies elsewhere or is missing.
io::TensorMap read_hdf5(std::string image);
std::string write_hdf5(const io::TensorMap& datasets);

}  // namespace reel::keras
