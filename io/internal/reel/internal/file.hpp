#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace reel::io {

/// Throws FileError: "cannot `action`: ", then what `errno` means.
[[noreturn]] void fail_with_errno(std::string_view action);

/// An open file descriptor, closed at the end of its scope. Errors do not name the file.
class File {
 public:
  File() = default;
  /// Takes over what `open` returned, which may be -1.
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  /// `flags` are those of open(2).
  static File open(const std::string& path, int flags);

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  void write(std::string_view bytes) const;
  /// Returns once what was written would survive a power cut.
  void sync() const;

 private:
  int descriptor_ = -1;
};

}  // namespace reel::io
