// The format: the header's length in 8 bytes, the header in JSON, and then the tensors' elements,
// end to end with no gap.
#include <algorithm>
#include <reel/core/config.hpp>
#include <reel/internal/atomic_file.hpp>
#include <reel/io/safetensors.hpp>

#include "elements.hpp"

namespace reel::io {

namespace {

constexpr std::string_view metadata_key = "__metadata__";

struct Entry {
  std::string name;
  Shape shape;
  Encoding encoding;
  int64_t begin;
  int64_t end;
};

struct Header {
  /// In the order of their elements.
  std::vector<Entry> entries;
  Metadata metadata;
};

std::string describe(const std::string& name) { return "tensor " + excerpt(name); }

Entry parse_entry(const std::string& name, const Config& config) {
  const std::string& dtype = config.at("dtype").as_string();
  const std::optional<Encoding> encoding = find_encoding(&StoredType::safetensors, dtype);
  if (!encoding) fail<FileError>("reel has no dtype for {}", excerpt(dtype));
  Shape shape;
  for (const Config& size : config.at("shape").as_list()) shape.push_back(size.as_int());
  const std::vector<Config>& offsets = config.at("data_offsets").as_list();
  if (offsets.size() != 2) fail<FileError>("\"data_offsets\" must be two numbers");
  const int64_t begin = offsets[0].as_int();
  const int64_t end = offsets[1].as_int();
  const auto needed = static_cast<int64_t>(checked_size(shape) * encoding->size);
  if (begin < 0 || end < begin || end - begin != needed) {
    fail<FileError>("{} {} needs {} bytes, but its offsets are {} and {}", dtype, shape, needed,
                    begin, end);
  }
  return {name, shape, *encoding, begin, end};
}

Header read_header(Reader& reader) {
  const uint64_t length = reader.read_little_endian(8, "the header's length");
  if (length > 0 && !reader.starts_with("{")) {
    fail<FileError>("not a safetensors file: no JSON header follows its first 8 bytes");
  }
  if (length > max_safetensors_header) {
    fail<FileError>("the header claims {} bytes; the limit is {}", length, max_safetensors_header);
  }
  const Config json = Config::parse(reader.read_string(length, "the header"));

  Header header;
  for (size_t i = 0; i < json.keys().size(); ++i) {
    const std::string& name = json.keys()[i];
    const Config& value = json.values()[i];
    with_context(name == metadata_key ? name : describe(name), [&] {
      if (name != metadata_key) return header.entries.push_back(parse_entry(name, value));
      for (size_t j = 0; j < value.keys().size(); ++j) {
        header.metadata[value.keys()[j]] = value.values()[j].as_string();
      }
    });
  }

  std::ranges::sort(header.entries, [](const Entry& a, const Entry& b) {
    return std::pair(a.begin, a.end) < std::pair(b.begin, b.end);
  });
  int64_t end = 0;
  for (const Entry& entry : header.entries) {
    if (entry.begin != end) {
      fail<FileError>("{} starts at offset {}, but the data before it ends at {}",
                      describe(entry.name), entry.begin, end);
    }
    end = entry.end;
  }
  reader.require(end, "the tensors' data");
  return header;
}

std::string header_text(const std::vector<const TensorMap::value_type*>& tensors,
                        const Metadata& metadata) {
  Config header = Config::object();
  if (!metadata.empty()) {
    Config texts;
    for (const auto& [key, text] : metadata) texts.append(key, text);
    header.append(std::string(metadata_key), std::move(texts));
  }
  uint64_t offset = 0;
  for (const auto* named : tensors) {
    const auto& [name, tensor] = *named;
    if (name == metadata_key) fail<ValueError>("a tensor cannot be called \"{}\"", name);
    Config shape = Config::list();
    for (const int64_t size : tensor.shape()) shape.push_back(size);
    const uint64_t begin = std::exchange(offset, offset + tensor.size() * size_of(tensor.dtype()));
    header.append(name, Config::object({{"dtype", stored_type(tensor.dtype()).safetensors},
                                        {"shape", shape},
                                        {"data_offsets", Config::list({begin, offset})}}));
  }
  std::string text = header.dump();
  if (Config::parse(text) != header) fail<ValueError>("names and metadata must be UTF-8");
  text.append(-text.size() % 8, ' ');
  if (text.size() > max_safetensors_header) {
    fail<ValueError>("the header needs {} bytes; the limit is {}", text.size(),
                     max_safetensors_header);
  }
  return text;
}

}  // namespace

TensorMap load_safetensors(const Source& source, Metadata* metadata) {
  return reading(source.name(), [&] {
    const std::unique_ptr<Reader> reader = open(source);
    Header header = read_header(*reader);
    TensorMap tensors;
    for (const Entry& entry : header.entries) {
      tensors[entry.name] =
          read_elements(*reader, entry.shape, entry.encoding, describe(entry.name));
    }
    reader->require_end();
    if (metadata != nullptr) *metadata = std::move(header.metadata);
    return tensors;
  });
}

SafetensorsHeader inspect_safetensors(const Source& source) {
  Header header = reading(source.name(), [&] { return read_header(*open(source)); });
  SafetensorsHeader result{.specs = {}, .metadata = std::move(header.metadata)};
  for (const Entry& entry : header.entries) {
    result.specs[entry.name] = {entry.shape, entry.encoding.dtype};
  }
  return result;
}

void save_safetensors(const std::string& path, const TensorMap& tensors, const Metadata& metadata) {
  with_context(path, [&] {
    std::vector<const TensorMap::value_type*> ordered;
    for (const auto& named : tensors) {
      with_context(describe(named.first), [&] { named.second.raw_data(); });
      ordered.push_back(&named);
    }
    // With the widest elements first, every tensor is aligned for a reader that maps the file.
    std::ranges::stable_sort(ordered, [](const auto* a, const auto* b) {
      return size_of(a->second.dtype()) > size_of(b->second.dtype());
    });
    const std::string header = header_text(ordered, metadata);
    const uint64_t length = header.size();

    AtomicFile file(path);
    file.write({reinterpret_cast<const char*>(&length), sizeof(length)});
    file.write(header);
    for (const auto* named : ordered) file.write(ElementBytes(named->second).view());
    file.commit();
  });
}

}  // namespace reel::io
