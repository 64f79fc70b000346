#pragma once

#include <filesystem>
#include <reel/internal/reader.hpp>

namespace reel::detail {

/// Whether `path` is a zip archive or an HDF5 file, as Keras's are and no checkpoint is. A pipe can
/// be read only once, so it is not looked into.
inline bool is_keras_file(const std::string& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return false;
  const std::unique_ptr<io::Reader> file = io::open(path);
  return file->starts_with("PK\3\4") || file->starts_with("\x89HDF");
}

}  // namespace reel::detail
