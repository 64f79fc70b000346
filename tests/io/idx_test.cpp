#include "files.hpp"

using namespace reel;
using namespace reel::testing;
using namespace std::string_literals;

namespace {
Tensor load(const std::string& bytes) { return io::load_idx(io::Source::memory(bytes)); }
const std::string images = "\0\0\x08\x02\0\0\0\x02\0\0\0\x03\x01\x02\x03\x04\x05\xff"s;
}  // namespace

TEST_CASE("IDX reads the same gzipped, in joined gzip members, or not") {
  const Tensor expected = tensor<uint8_t>({1, 2, 3, 4, 5, 255}, {2, 3});
  CHECK_SAME(load(images), expected);
  CHECK_SAME(load(gzipped(images)), expected);
  CHECK_SAME(load(gzipped(images.substr(0, 7)) + gzipped(images.substr(7))), expected);
}

TEST_CASE("IDX elements are big-endian, and narrow integers keep their sign") {
  CHECK_SAME(load("\0\0\x09\x01\0\0\0\x02\xff\x7f"s), tensor<int32_t>({-1, 127}));
  CHECK_SAME(load("\0\0\x0b\x01\0\0\0\x02\xff\xfe\x01\x00"s), tensor<int32_t>({-2, 256}));
  CHECK_SAME(load("\0\0\x0d\x01\0\0\0\x01\x3f\xc0\0\0"s), tensor<float>({1.5}));
}

TEST_CASE("a gzipped IDX array of several megabytes arrives in order") {
  std::vector<uint8_t> values(0x280000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = i / 10007;
  const std::string file = "\0\0\x08\x01\0\x28\0\0"s + std::string(values.begin(), values.end());
  CHECK((load(gzipped(file)).to_vector<uint8_t>() == values));
}

TEST_CASE("a bad IDX file is refused with its cause") {
  CHECK_ERROR("/no/such/file: cannot open: No such file", io::load_idx("/no/such/file"));
  CHECK_ERROR("not an IDX file", load("<html>"));
  CHECK_ERROR("cut off: an array of [2, 3] needs 6 bytes, but 5 are left",
              load(images.substr(0, 17)));
  CHECK_ERROR("more data than its header lists", load(images + "x"));
  check_refuses_prefixes(images, io::load_idx);
  check_refuses_prefixes(gzipped(images), io::load_idx);

  std::string damaged = gzipped(images);
  damaged[damaged.size() - 6] ^= 1;
  CHECK_ERROR("gzip data is damaged: incorrect data check", load(damaged));
}

TEST_CASE("an IDX header that claims a terabyte allocates nothing") {
  const std::string lie = "\0\0\x08\x02\0\x10\0\0\0\x10\0\0abc"s;
  check_allocates_little([&] {
    CHECK_ERROR("needs 1099511627776 bytes, but 3 are left", load(lie));
    CHECK_ERROR("needs 1099511627776 bytes, but 3 are left", load(gzipped(lie)));
  });
}
