#include <zlib.h>

#include <algorithm>
#include <array>
#include <reel/internal/reader.hpp>

namespace reel::io {

namespace {

class GzipReader final : public Reader {
 public:
  explicit GzipReader(std::unique_ptr<Reader> compressed) : compressed_(std::move(compressed)) {
    constexpr int gzip_framing = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_framing) != Z_OK) {
      fail<MemoryError>("out of memory: cannot start to decompress");
    }
  }
  ~GzipReader() override { inflateEnd(&stream_); }
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;

 private:
  size_t produce(char* to, size_t count) override {
    const auto room = static_cast<uInt>(std::min<size_t>(count, INT32_MAX));
    stream_.next_out = reinterpret_cast<Bytef*>(to);
    stream_.avail_out = room;
    while (stream_.avail_out == room) {
      if (stream_.avail_in == 0) {
        stream_.next_in = input_.data();
        stream_.avail_in = compressed_->read_up_to(input_.data(), input_.size());
      }
      if (member_ended_) {
        if (stream_.avail_in == 0) break;
        inflateReset(&stream_);  // gzip files may be joined end to end
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      member_ended_ = status == Z_STREAM_END;
      if (status == Z_BUF_ERROR) fail<FileError>("the file is cut off within its gzip data");
      if (status != Z_OK && !member_ended_) {
        fail<FileError>("the gzip data is damaged: {}", stream_.msg ? stream_.msg : zError(status));
      }
    }
    return room - stream_.avail_out;
  }

  std::unique_ptr<Reader> compressed_;
  std::array<Bytef, 1 << 16> input_;
  z_stream stream_{};
  bool member_ended_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_maybe_gzipped(const Source& source) {
  std::unique_ptr<Reader> reader = open(source);
  if (!reader->starts_with("\x1f\x8b")) return reader;
  return std::make_unique<GzipReader>(std::move(reader));
}

}  // namespace reel::io
