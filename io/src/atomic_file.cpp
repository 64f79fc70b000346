#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <reel/internal/atomic_file.hpp>
#include <reel/internal/fail.hpp>

namespace reel::io {

namespace {

constexpr size_t buffer_size = size_t{1} << 16;

/// The file at `path`, once no other writer holds it.
File claim(const std::string& path) {
  while (true) {
    File file = File::open(path, O_WRONLY | O_CREAT | O_NOFOLLOW);
    if (::flock(file.descriptor(), LOCK_EX) != 0 && errno == EINTR) continue;
    // The writer that we waited for has renamed or removed the file that we locked.
    struct stat locked {};
    struct stat named {};
    if (::fstat(file.descriptor(), &locked) != 0) fail_with_errno("create");
    if (::lstat(path.c_str(), &named) == 0 && named.st_ino == locked.st_ino) return file;
  }
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  with_context(path_, [&] {
    struct stat old {};
    const bool exists = ::stat(path_.c_str(), &old) == 0;
    // Standard output may lead to a regular file, which others have open and have written to.
    if (exists &&
        (!S_ISREG(old.st_mode) || path_ == "/dev/stdout" || path_.starts_with("/dev/fd/"))) {
      file_ = File::open(path_, O_WRONLY);
      ::lseek(file_.descriptor(), 0, SEEK_END);
      return;
    }
    std::error_code error;
    const std::filesystem::path absolute = std::filesystem::absolute(path_, error);
    if (!error) target_ = std::filesystem::weakly_canonical(absolute, error);
    if (error) fail<FileError>("cannot create: {}", error.message());
    partial_ = target_ + ".partial";
    file_ = claim(partial_);
    if (::ftruncate(file_.descriptor(), 0) != 0) fail_with_errno("write");
    // Some file systems have no permissions to keep, which is no reason not to save.
    if (exists) ::fchmod(file_.descriptor(), old.st_mode & 0777);
  });
}

AtomicFile::~AtomicFile() {
  if (!partial_.empty()) ::unlink(partial_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  with_context(path_, [&] {
    if (buffer_.size() + bytes.size() > buffer_size) flush();
    if (bytes.size() > buffer_size) {
      file_.write(bytes);
    } else {
      buffer_ += bytes;
    }
  });
}

int64_t AtomicFile::seek(int64_t offset, int whence) {
  return with_context(path_, [&] {
    flush();
    const off_t place = ::lseek(file_.descriptor(), offset, whence);
    if (place < 0) fail_with_errno("write");
    return place;
  });
}

void AtomicFile::flush() {
  file_.write(buffer_);
  buffer_.clear();
}

void AtomicFile::commit() {
  with_context(path_, [&] {
    flush();
    if (partial_.empty()) return;
    file_.sync();
    if (std::rename(partial_.c_str(), target_.c_str()) != 0) fail_with_errno("replace");
    partial_.clear();
    File::open(std::filesystem::path(target_).parent_path(), O_RDONLY | O_DIRECTORY).sync();
  });
  file_ = File();
}

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace reel::io
