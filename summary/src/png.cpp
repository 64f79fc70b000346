#include "png.hpp"

#include <zlib.h>

#include <bit>
#include <reel/internal/fail.hpp>

namespace reel::summary {

namespace {

std::string big_endian(uint32_t value) {
  value = std::byteswap(value);
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

const Bytef* bytes_of(const std::string& text) { return reinterpret_cast<const Bytef*>(&text[0]); }

std::string chunk(const char* type, const std::string& data) {
  const std::string checked = type + data;
  return big_endian(data.size()) + checked +
         big_endian(crc32_z(0, bytes_of(checked), checked.size()));
}

std::string deflated(const std::string& data) {
  uLongf size = compressBound(data.size());
  std::string result(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(result.data()), &size, bytes_of(data), data.size()) != 0) {
    fail<MemoryError>("out of memory: cannot compress an image");
  }
  result.resize(size);
  return result;
}

}  // namespace

std::string encode_png(const uint8_t* pixels, const Shape& shape) {
  const int64_t row_size = shape.product(1, 3);
  std::string rows;
  for (int64_t row = 0; row < shape[0]; ++row) {
    rows += '\0';  // no filter
    rows.append(reinterpret_cast<const char*>(pixels + row * row_size), row_size);
  }
  constexpr char bit_depth = 8;
  constexpr char colour_types[] = {0, 4, 2, 6};
  const std::string header = big_endian(shape[1]) + big_endian(shape[0]) +
                             std::string{bit_depth, colour_types[shape[2] - 1], 0, 0, 0};
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR", header) + chunk("IDAT", deflated(rows)) +
         chunk("IEND", "");
}

}  // namespace reel::summary
