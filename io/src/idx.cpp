#include <bit>
#include <reel/io/idx.hpp>

#include "elements.hpp"

namespace reel::io {

Tensor load_idx(const Source& source) {
  return reading(source.name(), [&] {
    const std::unique_ptr<Reader> reader = open_maybe_gzipped(source);
    // Two zeros, the type and the rank.
    const std::string magic = reader->read_string(4, "the header");
    std::optional<Encoding> encoding = find_encoding(&StoredType::idx, magic.substr(2, 1));
    if (magic[0] != 0 || magic[1] != 0 || !encoding) {
      fail<FileError>("not an IDX file: it starts with {}", excerpt(magic));
    }
    encoding->big_endian = true;
    Shape shape;
    for (int axis = 0; axis < static_cast<uint8_t>(magic[3]); ++axis) {
      shape.push_back(std::byteswap<uint32_t>(reader->read_little_endian(4, "the header")));
    }
    Tensor result = read_elements(*reader, shape, *encoding, fmt::format("an array of {}", shape));
    reader->require_end();
    return result;
  });
}

}  // namespace reel::io
