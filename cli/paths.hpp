#pragma once

#include <strings.h>

#include <filesystem>

namespace reel::cli {

/// Whether `path` has this extension, such as ".npz", in any letter case.
inline bool has_extension(const std::filesystem::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

}  // namespace reel::cli
