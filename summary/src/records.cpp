#include "records.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace reel::summary {

namespace {

constexpr size_t length_size = 8;
constexpr size_t checksum_size = 4;

constexpr std::array<uint32_t, 256> crc_table = [] {
  constexpr uint32_t castagnoli = 0x82F63B78;
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit)
      table[byte] = (table[byte] >> 1) ^ (table[byte] & 1) * castagnoli;
  }
  return table;
}();

/// CRC-32C, masked as TensorFlow does so that data may itself hold checksums.
uint32_t checksum(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (const char byte : bytes) crc = crc_table[static_cast<uint8_t>(crc ^ byte)] ^ (crc >> 8);
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

uint64_t length_at(const char* bytes) {
  uint64_t length = 0;
  std::memcpy(&length, bytes, length_size);
  return length;
}

/// Writes the checksum of the `count` bytes at `at` after them, and returns what follows it.
char* seal(char* at, size_t count) {
  const uint32_t sum = checksum({at, count});
  std::memcpy(at + count, &sum, checksum_size);
  return at + count + checksum_size;
}

std::string read_checked(io::Reader& reader, uint64_t count, std::string_view what) {
  std::string bytes = reader.read_string(count, what);
  if (reader.read_little_endian(checksum_size, "a checksum") != checksum(bytes)) {
    fail<FileError>("the checksum of {} is wrong", what);
  }
  return bytes;
}

}  // namespace

void append_record(std::string& records, std::string_view data) {
  const uint64_t length = data.size();
  const size_t start = records.size();
  records.resize(start + length_size + length + 2 * checksum_size);
  std::memcpy(&records[start], &length, length_size);
  data.copy(&records[start + length_size + checksum_size], length);
}

void seal_records(std::string& records) {
  for (char* at = records.data(); at < records.data() + records.size();) {
    at = seal(seal(at, length_size), length_at(at));
  }
}

std::optional<std::string> read_record(io::Reader& reader) {
  if (reader.at_end()) return std::nullopt;
  const uint64_t length = length_at(read_checked(reader, length_size, "a length").data());
  return read_checked(reader, length, "an event");
}

}  // namespace reel::summary
