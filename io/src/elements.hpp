// A tensor's elements as the bytes of a file, whatever the format around them.
#pragma once

#include <bit>
#include <reel/core/tensor.hpp>
#include <reel/internal/reader.hpp>

namespace reel::io {

static_assert(std::endian::native == std::endian::little);

/// How a file stores one element.
struct Encoding {
  /// What it loads as.
  DType dtype;
  /// Less than the dtype's for an integer that has to be widened.
  size_t size = size_of(dtype);
  bool is_unsigned = false;
  bool big_endian = false;

  /// Whether this is just how a tensor of `dtype` lies in memory.
  constexpr bool is_native() const { return size == size_of(dtype) && !is_unsigned && !big_endian; }
};

/// One type, as each format names it. An empty name is one that the format lacks.
struct StoredType {
  std::string_view safetensors;
  std::string_view numpy;
  std::string_view idx;
  Encoding encoding;
};

inline constexpr StoredType stored_types[] = {
    {"BOOL", "b1", "", {DType::bool_}},
    {"U8", "u1", "\x08", {DType::uint8}},
    {"I32", "i4", "\x0c", {DType::int32}},
    {"I64", "i8", "", {DType::int64}},
    {"F16", "f2", "", {DType::float16}},
    {"BF16", "V2", "", {DType::bfloat16}},  // what NumPy writes for ml_dtypes.bfloat16
    {"F32", "f4", "\x0d", {DType::float32}},
    {"F64", "f8", "\x0e", {DType::float64}},
    {"I8", "i1", "\x09", {DType::int32, 1}},
    {"I16", "i2", "\x0b", {DType::int32, 2}},
    {"U16", "u2", "", {DType::int32, 2, true}},
    {"U32", "u4", "", {DType::int64, 4, true}},
    {"U64", "u8", "", {DType::int64, 8, true}},
};

/// The type that tensors of `dtype` are saved as.
const StoredType& stored_type(DType dtype);
/// The encoding that one format calls `name`: `find_encoding(&StoredType::numpy, "f4")`.
std::optional<Encoding> find_encoding(std::string_view StoredType::* format, std::string_view name);

/// Reads elements in row-major order. `what` names them in an error.
Tensor read_elements(Reader& reader, const Shape& shape, const Encoding& encoding,
                     std::string_view what);

/// The elements of `tensor` in row-major order: its own if it is contiguous, and a copy if not.
class ElementBytes {
 public:
  explicit ElementBytes(const Tensor& tensor);
  std::string_view view() const;

 private:
  Tensor contiguous_;
};

}  // namespace reel::io
