#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace reel::io {

/// What a loader reads: a file or pipe, given by its path, or bytes in memory.
class Source {
 public:
  /// From a string, a C string or a std::filesystem::path.
  template <class Path>
    requires std::is_constructible_v<std::string, const Path&>
  Source(const Path& path) : name_(path) {}

  /// `bytes` are not copied, and must outlive the load. Errors call them `name`.
  static Source memory(std::string_view bytes, std::string_view name = "memory") {
    Source source(name);
    source.bytes_ = bytes;
    return source;
  }

  const std::string& name() const { return name_; }
  /// Nothing, if `name` is a path to open.
  const std::optional<std::string_view>& bytes() const { return bytes_; }

 private:
  std::string name_;
  std::optional<std::string_view> bytes_;
};

}  // namespace reel::io
