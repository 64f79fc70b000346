#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

#include <exception>
#include <reel/internal/atomic_file.hpp>
#include <reel/internal/zip.hpp>

namespace reel::io {

namespace {

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

struct ZipError : zip_error_t {
  ZipError() { zip_error_init(this); }
  explicit ZipError(int code) { zip_error_init_with_code(this, code); }
  ZipError(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(this); }
};

[[noreturn]] void refuse_archive(zip_error_t* error) {
  fail<FileError>("not a zip archive, or one that is cut off or damaged ({})",
                  zip_error_strerror(error));
}

/// Takes over `source`, which is null if making it set `error`.
Archive open_archive(zip_source_t* source, int flags, ZipError& error) {
  zip_t* archive = source == nullptr ? nullptr : zip_open_from_source(source, flags, &error);
  if (archive == nullptr) {
    zip_source_free(source);
    refuse_archive(&error);
  }
  return {archive, zip_discard};
}

Archive open_archive(const Source& source, uint64_t& size) {
  ZipError error;
  if (const auto& bytes = source.bytes()) {
    size = bytes->size();
    if (size == 0) fail_cut_off("a zip archive", 22, 0);
    return open_archive(zip_source_buffer_create(bytes->data(), size, 0, &error), 0, error);
  }
  const off_t end = ::lseek(File::open(source.name(), O_RDONLY).descriptor(), 0, SEEK_END);
  if (end < 0) fail_with_errno("read a zip archive from this");
  size = end;
  return open_archive(zip_source_file_create(source.name().c_str(), 0, -1, &error), ZIP_RDONLY,
                      error);
}

class MemberReader final : public Reader {
 public:
  MemberReader(zip_file_t* file, std::optional<uint64_t> size)
      : file_(file, zip_fclose), left_(size) {}

 private:
  size_t produce(char* to, size_t count) override {
    const zip_int64_t got = zip_fread(file_.get(), to, std::min<size_t>(count, INT32_MAX));
    if (got < 0) fail<FileError>("the data is damaged ({})", zip_file_strerror(file_.get()));
    if (left_) *left_ -= std::min<uint64_t>(*left_, got);
    return got;
  }
  std::optional<uint64_t> unproduced() const override { return left_; }

  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
  std::optional<uint64_t> left_;
};

/// What libzip sees as an empty archive that it may write.
struct Destination {
  AtomicFile file;
  /// No exception may pass through libzip.
  std::exception_ptr failure{};

  zip_int64_t obey(void* data, zip_uint64_t length, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT:
        zip_stat_init(static_cast<zip_stat_t*>(data));
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_WRITE:
        file.write({static_cast<const char*>(data), length});
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_SEEK_WRITE: {
        const auto* place = static_cast<const zip_source_args_seek_t*>(data);
        file.seek(place->offset, place->whence);
        return 0;
      }
      case ZIP_SOURCE_TELL_WRITE:
        return file.seek(0, SEEK_CUR);
      case ZIP_SOURCE_ERROR: {
        const ZipError error(ZIP_ER_WRITE);
        return zip_error_to_data(&error, data, length);
      }
      default:
        return 0;
    }
  }

  static zip_int64_t callback(void* self, void* data, zip_uint64_t length,
                              zip_source_cmd_t command) {
    auto& destination = *static_cast<Destination*>(self);
    try {
      return destination.obey(data, length, command);
    } catch (...) {
      destination.failure = std::current_exception();
      return -1;
    }
  }
};

bool add_member(zip_t* archive, const ZipMember& member, bool compress) {
  std::vector<zip_buffer_fragment_t> fragments;
  for (const std::string_view piece : member.pieces) {
    auto* bytes = reinterpret_cast<zip_uint8_t*>(const_cast<char*>(piece.data()));
    if (!piece.empty()) fragments.push_back({bytes, piece.size()});
  }
  zip_source_t* source = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
  if (source == nullptr) return false;
  const zip_int64_t index = zip_file_add(archive, member.name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) zip_source_free(source);
  constexpr int numpy_level = 6;
  return index >= 0 &&
         zip_set_file_compression(archive, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                  compress ? numpy_level : 0) == 0;
}

}  // namespace

ZipReader::ZipReader(const Source& source) : archive_(nullptr, zip_discard) {
  uint64_t room = 0;
  archive_ = open_archive(source, room);
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    zip_stat_t member;
    if (zip_stat_index(archive_.get(), i, 0, &member) != 0) {
      refuse_archive(zip_get_error(archive_.get()));
    }
    // This also refuses members that overlap, which make a small archive hold any amount.
    if (member.comp_size > room) fail_cut_off(excerpt(member.name), member.comp_size, room);
    room -= member.comp_size;
    if (zip_name_locate(archive_.get(), member.name, 0) != i) {
      fail<FileError>("the archive has {} twice", excerpt(member.name));
    }
    names_.emplace_back(member.name);
  }
}

std::unique_ptr<Reader> ZipReader::open(const std::string& name) const {
  zip_stat_t member;
  if (zip_stat(archive_.get(), name.c_str(), 0, &member) != 0) {
    fail<FileError>("the archive has no {}; it has {}", excerpt(name), excerpts(names_));
  }
  // Other methods can expand a kilobyte to gigabytes.
  const bool is_stored = member.comp_method == ZIP_CM_STORE;
  if (!is_stored && member.comp_method != ZIP_CM_DEFLATE) {
    fail<FileError>("{} is compressed by a method other than deflate", excerpt(name));
  }
  zip_file_t* file = zip_fopen_index(archive_.get(), member.index, 0);
  if (file == nullptr) refuse_archive(zip_get_error(archive_.get()));
  return std::make_unique<MemberReader>(
      file, is_stored ? std::optional<uint64_t>(member.comp_size) : std::nullopt);
}

void write_zip(const std::string& path, std::span<const ZipMember> members, bool compress) {
  // libzip writes nothing for no members, where NumPy expects an empty directory.
  if (members.empty()) return write_file(path, "PK\5\6" + std::string(18, '\0'));

  Destination destination{AtomicFile(path)};
  ZipError error;
  Archive archive = open_archive(
      zip_source_function_create(Destination::callback, &destination, &error), ZIP_TRUNCATE, error);
  for (const ZipMember& member : members) {
    if (member.name.contains('\0') || !add_member(archive.get(), member, compress)) {
      fail<ValueError>("{}: {} cannot be a name in a zip archive", path, excerpt(member.name));
    }
  }
  zip_t* const closing = archive.release();
  if (zip_close(closing) != 0) {
    archive.reset(closing);
    if (destination.failure) std::rethrow_exception(destination.failure);
    fail<FileError>("{}: cannot write: {}", path, zip_strerror(closing));
  }
  destination.file.commit();
}

}  // namespace reel::io
