// The format: a magic string, a version, the header's length, the header as a Python dict, and then
// the elements. A .npz file is a zip archive of these.
#include <fmt/ranges.h>

#include <algorithm>
#include <reel/core/config.hpp>
#include <reel/internal/atomic_file.hpp>
#include <reel/internal/zip.hpp>
#include <reel/io/npy.hpp>
#include <reel/ops/conversion.hpp>
#include <reel/ops/views.hpp>

#include "elements.hpp"

namespace reel::io {

namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view extension = ".npy";
constexpr size_t longest_header = 10000;  // NumPy's own limit

/// `{'fortran_order': False, 'shape': (3,), }` differs from JSON only in spelling.
Config parse_python_literal(std::string_view literal) {
  std::string json;
  bool in_string = false;
  for (const char c : literal) {
    if (c == '\'' || c == '"') {
      in_string = !in_string;
      json += '"';
    } else if (in_string) {
      json += c;
    } else if (c == ')' || c == '}' || c == ']') {
      if (json.ends_with(',')) json.pop_back();
      json += c == '}' ? '}' : ']';
    } else if (c != ' ' && c != 'L') {  // Python 2 wrote 3L
      json += c == '(' ? '[' : c == 'T' ? 't' : c == 'F' ? 'f' : c;
    }
  }
  return Config::parse(json);
}

Encoding parse_type(const Config& description) {
  if (!description.is_string()) fail<FileError>("an array of records cannot be a tensor");
  std::string_view type = description.as_string();
  const bool big_endian = type.starts_with('>');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  if (type.starts_with('O')) {
    fail<FileError>("an array of Python objects is refused: loading it would run a pickle");
  }
  std::optional<Encoding> encoding = find_encoding(&StoredType::numpy, type);
  if (!encoding) fail<FileError>("reel has no dtype for {}", excerpt(description.as_string()));
  encoding->big_endian = big_endian;
  return *encoding;
}

Tensor read_npy(Reader& reader) {
  if (!reader.starts_with(magic)) fail<FileError>("not a .npy file: it lacks NumPy's magic string");
  const int version = static_cast<uint8_t>(reader.read_string(8, "the version")[magic.size()]);
  if (version < 1 || version > 3) fail<FileError>(".npy version {} is not known", version);
  const uint64_t length = reader.read_little_endian(version == 1 ? 2 : 4, "the header's length");
  if (length > longest_header) {
    fail<FileError>("the header claims {} bytes; the limit is {}", length, longest_header);
  }
  const std::string literal = reader.read_string(length, "the header");
  const Config header = with_context("the header", [&] { return parse_python_literal(literal); });

  const Encoding encoding = parse_type(header.at("descr"));
  const bool is_reversed = header.at("fortran_order").as_bool();
  Shape shape;
  for (const Config& size : header.at("shape").as_list()) shape.push_back(size.as_int());
  const std::string what = fmt::format("an array of {}", shape);
  if (is_reversed) std::ranges::reverse(shape);
  const Tensor stored = read_elements(reader, shape, encoding, what);
  reader.require_end();
  return is_reversed ? contiguous(transpose(stored)) : stored;
}

/// All that comes before the elements.
std::string preamble(const Tensor& tensor) {
  std::string header = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
      size_of(tensor.dtype()) == 1 ? '|' : '<', stored_type(tensor.dtype()).numpy,
      fmt::join(tensor.shape().begin(), tensor.shape().end(), ", "), tensor.rank() == 1 ? "," : "");
  constexpr size_t alignment = 64;
  header.append(-(magic.size() + 4 + header.size() + 1) % alignment, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(header.size() & 0xFF),
                                       static_cast<char>(header.size() >> 8)};
  return std::string(magic) + version_and_length + header;
}

}  // namespace

Tensor load_npy(const Source& source) {
  return reading(source.name(), [&] { return read_npy(*open(source)); });
}

void save_npy(const std::string& path, const Tensor& tensor) {
  with_context(path, [&] {
    AtomicFile file(path);
    file.write(preamble(tensor));
    file.write(ElementBytes(tensor).view());
    file.commit();
  });
}

TensorMap load_npz(const Source& source) {
  return reading(source.name(), [&] {
    const ZipReader archive(source);
    TensorMap tensors;
    for (const std::string& name : archive.names()) {
      if (!name.ends_with(extension)) fail<FileError>("{} is not a .npy file", excerpt(name));
      tensors[name.substr(0, name.size() - extension.size())] =
          with_context(excerpt(name), [&] { return read_npy(*archive.open(name)); });
    }
    return tensors;
  });
}

void save_npz(const std::string& path, const TensorMap& tensors, const NpzOptions& options) {
  // The members point into these, so they must not move.
  std::vector<std::pair<std::string, ElementBytes>> contents;
  contents.reserve(tensors.size());
  std::vector<ZipMember> members;
  for (const auto& named : tensors) {
    with_context(path + ": tensor " + excerpt(named.first), [&] {
      const auto& [start, elements] = contents.emplace_back(preamble(named.second), named.second);
      members.push_back({named.first + std::string(extension), {start, elements.view()}});
    });
  }
  write_zip(path, members, options.compress);
}

}  // namespace reel::io
