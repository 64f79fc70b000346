#pragma once

#include <functional>

#include "io/files.hpp"

namespace reel::fuzz {

/// The bytes that `save(path)` writes.
inline std::string written(const std::function<void(const std::string& path)>& save) {
  const testing::TemporaryFolder folder;
  save(folder / "seed");
  return testing::contents(folder / "seed");
}

}  // namespace reel::fuzz
