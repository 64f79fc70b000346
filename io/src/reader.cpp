#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <reel/core/config.hpp>
#include <reel/internal/file.hpp>
#include <reel/internal/reader.hpp>

namespace reel::io {

namespace {

/// Moves up to `count` bytes from the start of `bytes`, and returns how many.
size_t take(std::string_view& bytes, char* to, size_t count) {
  count = bytes.copy(to, count);
  bytes.remove_prefix(count);
  return count;
}

class FileReader final : public Reader {
 public:
  explicit FileReader(const std::string& path) : file_(File::open(path, O_RDONLY)) {
    struct stat status{};
    if (::fstat(file_.descriptor(), &status) != 0) fail_with_errno("read");
    if (S_ISREG(status.st_mode)) left_ = status.st_size;
  }

 private:
  size_t produce(char* to, size_t count) override {
    if (count < buffer_.size() && buffered_.empty()) {
      buffered_ = {buffer_.data(), read_file(buffer_.data(), buffer_.size())};
    }
    if (buffered_.empty()) return read_file(to, count);
    return take(buffered_, to, count);
  }
  std::optional<uint64_t> unproduced() const override {
    return left_ ? *left_ + buffered_.size() : left_;
  }

  size_t read_file(char* to, size_t count) {
    // Bytes that are appended while we read are left out, so that `left_` stays true.
    count = std::min<uint64_t>({count, left_.value_or(count), INT32_MAX});
    ssize_t got = 0;
    while ((got = ::read(file_.descriptor(), to, count)) < 0) {
      if (errno != EINTR) fail_with_errno("read");
    }
    if (left_) *left_ -= got;
    return got;
  }

  File file_;
  std::optional<uint64_t> left_;
  std::array<char, 1 << 16> buffer_;
  std::string_view buffered_;
};

class MemoryReader final : public Reader {
 public:
  explicit MemoryReader(std::string_view bytes) : bytes_(bytes) {}

 private:
  size_t produce(char* to, size_t count) override { return take(bytes_, to, count); }
  std::optional<uint64_t> unproduced() const override { return bytes_.size(); }

  std::string_view bytes_;
};

void check_enough(uint64_t needed, uint64_t found, std::string_view what) {
  if (found < needed) fail_cut_off(what, needed, found);
}

}  // namespace

void fail_cut_off(std::string_view what, uint64_t needed, uint64_t found) {
  fail<FileError>("the file is cut off: {} needs {} bytes, but {} are left", what, needed, found);
}

std::optional<uint64_t> Reader::remaining() const {
  const std::optional<uint64_t> count = unproduced();
  return count ? *count + peeked_.size() : count;
}

std::string Reader::peek(size_t count) {
  std::string next(count, '\0');
  next.resize(read_up_to(next.data(), next.size()));
  peeked_.insert(0, next);
  return next;
}

size_t Reader::read_up_to(void* to, size_t count) {
  char* const bytes = static_cast<char*>(to);
  size_t done = peeked_.copy(bytes, count);
  peeked_.erase(0, done);
  while (done < count) {
    const size_t got = produce(bytes + done, count - done);
    if (got == 0) break;
    done += got;
  }
  return done;
}

std::string Reader::read_at_most(uint64_t limit) {
  constexpr uint64_t first_step = 1 << 16;
  constexpr uint64_t spare = 16;  // so that a parser can append a terminator without a copy
  std::string text;
  limit = std::min(limit, remaining().value_or(limit));
  if (remaining()) text.reserve(limit + spare);
  while (text.size() < limit) {
    const size_t had = text.size();
    const uint64_t step = remaining() ? limit : std::max<uint64_t>(had, first_step);
    const size_t wanted = std::min(step, limit - had);
    text.resize(had + wanted);
    text.resize(had + read_up_to(text.data() + had, wanted));
    if (text.size() < had + wanted) break;
  }
  return text;
}

std::string Reader::read_string(uint64_t count, std::string_view what) {
  require(count, what);
  std::string text = read_at_most(count);
  check_enough(count, text.size(), what);
  return text;
}

std::string Reader::read_rest() { return read_at_most(UINT64_MAX); }

uint64_t Reader::read_little_endian(size_t count, std::string_view what) {
  uint64_t value = 0;
  check_enough(count, read_up_to(&value, std::min(count, sizeof(value))), what);
  return value;
}

void Reader::require(uint64_t count, std::string_view what) const {
  check_enough(count, remaining().value_or(count), what);
}

void Reader::require_end() {
  if (!at_end()) fail<FileError>("the file has more data than its header lists");
}

std::unique_ptr<Reader> open(const Source& source) {
  if (source.bytes()) return std::make_unique<MemoryReader>(*source.bytes());
  return std::make_unique<FileReader>(source.name());
}

std::string excerpt(std::string_view text) {
  constexpr size_t longest = 80;
  return Config(text.substr(0, longest)).dump() + (text.size() > longest ? "..." : "");
}

std::string excerpts(std::span<const std::string> names) {
  constexpr size_t most = 20;
  if (names.empty()) return "none";
  std::string list = excerpt(names[0]);
  for (size_t i = 1; i < std::min(names.size(), most); ++i) list += ", " + excerpt(names[i]);
  return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

}  // namespace reel::io
