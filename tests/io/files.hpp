// Making the bytes of files by hand.
#pragma once

#include <zlib.h>

#include <reel/internal/reader.hpp>
#include <reel/io.hpp>
#include <support/testing.hpp>

namespace reel::testing {

inline std::string contents(const io::Source& source) { return io::open(source)->read_rest(); }

template <class T>
std::string bytes_of(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

inline std::string gzipped(const std::string& bytes) {
  const TemporaryFolder folder;
  const std::string path = folder / "bytes.gz";
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return contents(path);
}

/// One tensor of each dtype, a scalar, an empty one and a strided view, each under its own name.
inline io::TensorMap assorted_tensors() {
  io::TensorMap tensors{{"scalar", sample({}, 1)},
                        {"empty", sample({2, 0, 3}, 2)},
                        {"größe/\"view\"", sample({3, 4}, 3).view({4, 3}, {1, 4})}};
  for (const DType dtype : all_dtypes) {
    tensors[std::string(to_string(dtype))] = sample({3, 5}, 4, dtype);
  }
  return tensors;
}

inline void check_same(const io::TensorMap& actual, const io::TensorMap& expected) {
  CHECK(actual.size() == expected.size());
  for (const auto& named : expected) CHECK_SAME(actual.at(named.first), named.second);
}

/// Checks that `load` throws FileError for every proper prefix of `bytes`.
template <class Load>
void check_refuses_prefixes(std::string_view bytes, const Load& load) {
  for (size_t length = 0; length < bytes.size(); ++length) {
    CHECK_THROWS_AS(load(io::Source::memory(bytes.substr(0, length))), FileError);
  }
}

/// Checks that `body` never holds as much as a megabyte more in tensors than there was before.
template <class Body>
void check_allocates_little(const Body& body) {
  release_cached_memory();
  const size_t before = memory_stats().peak_bytes_in_use;
  body();
  CHECK(memory_stats().peak_bytes_in_use - before < size_t{1} << 20);
}

}  // namespace reel::testing
