// IDX, npy, npz and safetensors.
#include <algorithm>

#include "json_mutation.hpp"
#include "target.hpp"
#include "written.hpp"

namespace reel::fuzz {

namespace {

using io::Source;
using testing::assorted_tensors;

void check(const Tensor& loaded, std::string_view file) {
  // Deflate expands about a thousand times, and widening four.
  const size_t bytes = loaded.size() * size_of(loaded.dtype());
  require(bytes <= 4200 * file.size(), "a tensor is no larger than its file can hold");
  if (loaded.dtype() != DType::bool_) return;
  const auto* flags = static_cast<const uint8_t*>(loaded.raw_data());
  require(std::all_of(flags, flags + bytes, [](uint8_t flag) { return flag <= 1; }),
          "a bool is 0 or 1");
}

/// reel writes no IDX, so these are put together here: 2 × 3 elements of each type.
Seeds idx_seeds() {
  const std::pair<char, size_t> types[] = {{8, 1}, {9, 1}, {11, 2}, {12, 4}, {13, 4}, {14, 8}};
  Seeds seeds;
  for (const auto& [type, size] : types) {
    seeds.push_back(std::string{0, 0, type, 2, 0, 0, 0, 2, 0, 0, 0, 3}.append(6 * size, '\xC1'));
  }
  seeds.push_back(testing::gzipped(seeds[0]));
  seeds.push_back(testing::gzipped(seeds[2].substr(0, 9)) + testing::gzipped(seeds[2].substr(9)));
  return seeds;
}

bool accepts_idx(std::string_view file) {
  return succeeds<FileError>([&] { check(io::load_idx(Source::memory(file)), file); });
}

Seeds npy_seeds() {
  Seeds seeds;
  for (const auto& named : assorted_tensors()) {
    seeds.push_back(written([&](const auto& path) { io::save_npy(path, named.second); }));
  }
  std::string transposed = seeds[0];
  seeds.push_back(transposed.replace(transposed.find("False"), 5, "True "));
  const io::TensorMap two{{"x", testing::sample({2, 3}, 1)}, {"y", arange(40)}};
  for (const bool compress : {false, true}) {
    seeds.push_back(written([&](const auto& path) { io::save_npz(path, two, {compress}); }));
  }
  return seeds;
}

bool accepts_npy(std::string_view file) {
  return succeeds<FileError>([&] { check(io::load_npy(Source::memory(file)), file); }) ||
         succeeds<FileError>([&] {
           for (const auto& named : io::load_npz(Source::memory(file))) check(named.second, file);
         });
}

Seeds safetensors_seeds() {
  Seeds seeds{written([](const auto& path) {
    io::save_safetensors(path, assorted_tensors(), {{"note", "a \"quoted\" wörd"}});
  })};
  for (const auto& named : assorted_tensors()) {
    seeds.push_back(written([&](const auto& path) { io::save_safetensors(path, {named}); }));
  }
  return seeds;
}

bool accepts_safetensors(std::string_view file) {
  io::TensorMap tensors;
  io::Metadata metadata;
  if (!succeeds<FileError>(
          [&] { tensors = io::load_safetensors(Source::memory(file), &metadata); }))
    return false;
  const io::SafetensorsHeader header = io::inspect_safetensors(Source::memory(file));
  require(header.metadata == metadata && header.specs.size() == tensors.size(),
          "inspecting a file lists what loading it gives");
  for (const auto& [name, tensor] : tensors) {
    require(header.specs.at(name) == tensor.spec(),
            "inspecting gives the shapes that loading does");
    check(tensor, file);
  }
  return true;
}

/// Changes the header as JSON, and keeps its length true.
std::string mutate_safetensors(std::string_view file, Random& random) {
  uint64_t length = 0;
  file.remove_prefix(file.copy(reinterpret_cast<char*>(&length), sizeof(length)));
  if (length > file.size()) return {};
  const std::string header = mutate_json(file.substr(0, length), random);
  return (testing::bytes_of<uint64_t>({header.size()}) + header).append(file.substr(length));
}

}  // namespace

Target idx_target() { return {"idx", idx_seeds, accepts_idx}; }
Target npy_target() { return {"npy", npy_seeds, accepts_npy}; }
Target safetensors_target() {
  return {"safetensors", safetensors_seeds, accepts_safetensors, mutate_safetensors};
}

}  // namespace reel::fuzz
