#include "elements.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace reel::io {

namespace {

/// A tensor whose first `count` bytes come from `reader`.
Tensor read_raw(Reader& reader, const Spec& spec, uint64_t count, std::string_view what) {
  reader.require(count, what);
  // What a pipe or a decompressor holds is known only once it has been read.
  constexpr uint64_t block_size = 1 << 20;
  std::vector<std::string> blocks;
  uint64_t staged = 0;
  while (!reader.remaining() && count - staged > block_size) {
    std::string& block = blocks.emplace_back(block_size, '\0');
    const size_t got = reader.read_up_to(block.data(), block_size);
    staged += got;
    if (got < block_size) fail_cut_off(what, count, staged);
  }
  Tensor result = Tensor::uninitialized(spec.shape, spec.dtype);
  char* to = static_cast<char*>(result.mutable_raw_data());
  for (std::string& block : blocks) {
    to += block.copy(to, block_size);
    std::string().swap(block);
  }
  staged += reader.read_up_to(to, count - staged);
  if (staged < count) fail_cut_off(what, count, staged);
  return result;
}

/// Spreads `count` packed integers out to T's width. Going backwards overwrites none still needed.
template <class T>
void widen(T* values, int64_t count, const Encoding& encoding, std::string_view what) {
  const size_t unused_bits = 64 - 8 * encoding.size;
  for (int64_t i = count - 1; i >= 0; --i) {
    uint64_t bits = 0;
    std::memcpy(&bits, reinterpret_cast<const char*>(values) + i * encoding.size, encoding.size);
    if (encoding.is_unsigned && bits > INT64_MAX) {
      fail<FileError>("{} holds {}, which is too large for int64", what, bits);
    }
    const int64_t with_sign = static_cast<int64_t>(bits << unused_bits) >> unused_bits;
    values[i] = static_cast<T>(encoding.is_unsigned ? static_cast<int64_t>(bits) : with_sign);
  }
}

}  // namespace

const StoredType& stored_type(DType dtype) {
  return *std::ranges::find_if(stored_types, [&](const StoredType& type) {
    return type.encoding.dtype == dtype && type.encoding.is_native();
  });
}

std::optional<Encoding> find_encoding(std::string_view StoredType::* format,
                                      std::string_view name) {
  for (const StoredType& type : stored_types) {
    if (!name.empty() && type.*format == name) return type.encoding;
  }
  return std::nullopt;
}

Tensor read_elements(Reader& reader, const Shape& shape, const Encoding& encoding,
                     std::string_view what) {
  const int64_t count = checked_size(shape);
  const uint64_t byte_count = count * encoding.size;
  Tensor result = read_raw(reader, {shape, encoding.dtype}, byte_count, what);
  auto* const bytes = static_cast<uint8_t*>(result.mutable_raw_data());
  if (encoding.big_endian && encoding.size > 1) {
    for (uint8_t* at = bytes; at < bytes + byte_count; at += encoding.size) {
      std::reverse(at, at + encoding.size);
    }
  }
  if (encoding.dtype == DType::bool_) {
    for (int64_t i = 0; i < count; ++i) bytes[i] = bytes[i] != 0;
  } else if (encoding.size < size_of(encoding.dtype) || encoding.is_unsigned) {
    if (encoding.dtype == DType::int32) {
      widen(result.mutable_data<int32_t>(), count, encoding, what);
    } else {
      widen(result.mutable_data<int64_t>(), count, encoding, what);
    }
  }
  return result;
}

ElementBytes::ElementBytes(const Tensor& tensor) : contiguous_(tensor) {
  if (tensor.is_contiguous()) return;
  contiguous_ = Tensor::uninitialized(tensor.shape(), tensor.dtype());
  tensor.copy_to(contiguous_.mutable_raw_data(), tensor.dtype());
}

std::string_view ElementBytes::view() const {
  return {static_cast<const char*>(contiguous_.raw_data()),
          contiguous_.size() * size_of(contiguous_.dtype())};
}

}  // namespace reel::io
