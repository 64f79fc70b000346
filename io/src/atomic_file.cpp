#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <optional>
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
    struct stat locked{};
    struct stat named{};
    if (::fstat(file.descriptor(), &locked) != 0) fail_with_errno("create");
    if (::lstat(path.c_str(), &named) == 0 && named.st_ino == locked.st_ino) return file;
  }
}

/// The descriptor of this process's that `path` names, if any.
std::optional<int> descriptor_named(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  constexpr std::string_view folder = "/dev/fd/";
  if (!path.starts_with(folder)) return std::nullopt;
  int descriptor = -1;
  const char* const end = path.data() + path.size();
  if (std::from_chars(path.data() + folder.size(), end, descriptor).ptr != end) return std::nullopt;
  return descriptor;
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  with_context(path_, [&] {
    // Opening it again would give it a place in the file that its other writers do not share.
    if (const std::optional<int> descriptor = descriptor_named(path_)) {
      file_ = File(::fcntl(*descriptor, F_DUPFD_CLOEXEC, 0));
      if (!file_.is_open()) fail_with_errno("open");
      return;
    }
    struct stat old{};
    const bool exists = ::stat(path_.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
      file_ = File::open(path_, O_WRONLY);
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
