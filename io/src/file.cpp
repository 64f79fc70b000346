#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <reel/internal/fail.hpp>
#include <reel/internal/file.hpp>
#include <system_error>

namespace reel::io {

void fail_with_errno(std::string_view action) {
  fail<FileError>("cannot {}: {}", action, std::generic_category().message(errno));
}

File::~File() {
  if (is_open()) ::close(descriptor_);
}

File File::open(const std::string& path, int flags) {
  File file(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file.is_open()) fail_with_errno((flags & O_CREAT) != 0 ? "create" : "open");
  return file;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      fail_with_errno("write");
    }
  }
}

void File::sync() const {
  // EINVAL says that this kind of file has nothing to make durable.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail_with_errno("write");
}

}  // namespace reel::io
