#pragma once

#include <reel/internal/reader.hpp>
#include <vector>

struct zip;

namespace reel::io {

/// The members of a zip archive, as streams of bytes. Their names are never used as paths.
class ZipReader {
 public:
  explicit ZipReader(const Source& source);

  const std::vector<std::string>& names() const { return names_; }
  /// The reader must not outlive this. It verifies the checksum in `require_end`.
  std::unique_ptr<Reader> open(const std::string& name) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::vector<std::string> names_;
};

struct ZipMember {
  std::string name;
  /// The content, in parts that are joined.
  std::vector<std::string_view> pieces;
};

/// Replaces the file at `path`, through an AtomicFile.
void write_zip(const std::string& path, std::span<const ZipMember> members, bool compress);

}  // namespace reel::io
