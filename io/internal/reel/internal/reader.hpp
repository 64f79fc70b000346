// Reading bytes in order, with no trust in the sizes that they claim.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <reel/internal/fail.hpp>
#include <reel/io/source.hpp>
#include <span>
#include <string>
#include <string_view>

namespace reel::io {

/// Bytes from a file, from memory or from a decompressor. `what` names the part of the format that
/// is being read, for the FileError if the bytes run out.
class Reader {
 public:
  virtual ~Reader() = default;

  /// How many bytes are left, if that is certain without reading them.
  std::optional<uint64_t> remaining() const;
  /// These consume nothing.
  bool starts_with(std::string_view prefix) { return peek(prefix.size()) == prefix; }
  bool at_end() { return peek(1).empty(); }
  /// Returns the number of bytes read, which is less than `count` only at the end.
  size_t read_up_to(void* to, size_t count);
  /// These take memory only as bytes arrive.
  std::string read_string(uint64_t count, std::string_view what);
  std::string read_at_most(uint64_t limit);
  std::string read_rest();
  /// An unsigned integer of `count` bytes, the lowest first.
  uint64_t read_little_endian(size_t count, std::string_view what);
  /// Throws if it is certain that fewer than `count` bytes are left.
  void require(uint64_t count, std::string_view what) const;
  /// Throws if any byte is left. A decompressor verifies its checksum here.
  void require_end();

 protected:
  /// Reads at least one byte, or none at the end.
  virtual size_t produce(char* to, size_t count) = 0;
  virtual std::optional<uint64_t> unproduced() const { return std::nullopt; }

 private:
  std::string peek(size_t count);

  std::string peeked_;
};

[[noreturn]] void fail_cut_off(std::string_view what, uint64_t needed, uint64_t found);

/// The bytes of `source` as they are.
std::unique_ptr<Reader> open(const Source& source);
/// The bytes of `source`, decompressed if they are gzipped.
std::unique_ptr<Reader> open_maybe_gzipped(const Source& source);

/// Returns `body()`. Whatever it finds wrong is a fault of the file, so an Error becomes a
/// FileError that starts with `name`.
template <class Body>
decltype(auto) reading(std::string_view name, const Body& body) {
  try {
    return with_context(name, body);
  } catch (const MemoryError&) {
    throw;
  } catch (const Error& error) {
    throw FileError(error.what());
  }
}

/// The start of a file's `text`, in quotes and with control characters escaped, for a message.
std::string excerpt(std::string_view text);
/// The same for the first few of `names`, or "none".
std::string excerpts(std::span<const std::string> names);

}  // namespace reel::io
