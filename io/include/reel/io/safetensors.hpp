#pragma once

#include <reel/io/source.hpp>
#include <reel/io/tensor_map.hpp>

namespace reel::io {

/// The free text that a safetensors file holds beside its tensors.
using Metadata = std::map<std::string, std::string>;

/// The longest list of tensors and metadata, in bytes of JSON, that is read or written.
inline constexpr size_t max_safetensors_header = size_t{16} << 20;

/// All tensors of a safetensors file and, if `metadata` is given, that too. Integer types that reel
/// lacks are widened to int32 or int64. Needs no memory beyond the tensors'.
TensorMap load_safetensors(const Source& source, Metadata* metadata = nullptr);

struct SafetensorsHeader {
  std::map<std::string, Spec> specs;
  Metadata metadata;
};

/// What `load_safetensors` would give, without reading any elements.
SafetensorsHeader inspect_safetensors(const Source& source);

/// Names and metadata must be UTF-8. The same arguments always give the same bytes.
void save_safetensors(const std::string& path, const TensorMap& tensors,
                      const Metadata& metadata = {});

}  // namespace reel::io
