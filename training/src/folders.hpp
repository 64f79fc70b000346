#pragma once

#include <filesystem>
#include <reel/internal/fail.hpp>

namespace reel::detail {

/// Makes the folders that lead to `file`. Throws FileError if it cannot.
inline void make_folders_for(const std::filesystem::path& file) {
  std::error_code error;
  if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path(), error);
  if (error)
    fail<FileError>("{}: cannot make the folder: {}", file.parent_path().string(), error.message());
}

}  // namespace reel::detail
