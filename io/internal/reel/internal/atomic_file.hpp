#pragma once

#include <cstdint>
#include <reel/internal/file.hpp>
#include <string>
#include <string_view>

namespace reel::io {

/// Replaces a file all at once: whenever the process or the machine dies, `path` holds either all
/// of its old content or all of the new.
///
/// The bytes go to "`path`.partial", which is removed unless `commit` succeeds. One that a killed
/// process left is taken over by the next save, and writers of one path take turns. A symbolic link
/// is followed, and the old file's permissions are kept. A pipe, a device, /dev/stdout or /dev/fd/N
/// is written to directly. Errors are FileErrors that name `path`.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Small pieces are buffered.
  void write(std::string_view bytes);
  /// Moves the place of the next write as lseek(2) does, and returns it.
  int64_t seek(int64_t offset, int whence);
  /// Makes the content durable, and then gives it its name.
  void commit();

 private:
  void flush();

  std::string path_;
  std::string target_;
  std::string partial_;  // empty once there is nothing to rename or remove
  std::string buffer_;
  File file_;
};

/// Replaces the file at `path` with `bytes`, through an AtomicFile.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace reel::io
