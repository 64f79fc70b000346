#include <reel/internal/zip.hpp>

#include "files.hpp"

using namespace reel;
using namespace reel::testing;
using namespace std::string_literals;

namespace {

std::string npy(const char* type, const char* shape, const std::string& data,
                const char* fortran_order = "False") {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({}), }}\n",
                                         type, fortran_order, shape);
  return "\x93NUMPY\x01\0"s + bytes_of({static_cast<uint16_t>(header.size())}) + header + data;
}

Tensor load(const std::string& bytes) { return io::load_npy(io::Source::memory(bytes)); }

std::string zipped(const std::string& name, const std::string& bytes, bool compress) {
  const TemporaryFolder folder;
  const io::ZipMember members[] = {{name, {bytes}}};
  io::write_zip(folder / "f", members, compress);
  return contents(folder / "f");
}

io::TensorMap unzip(const std::string& bytes) { return io::load_npz(io::Source::memory(bytes)); }

}  // namespace

TEST_CASE("npy and npz keep every dtype and layout") {
  const TemporaryFolder folder;
  for (const auto& named : assorted_tensors()) {
    io::save_npy(folder / "f", named.second);
    CHECK_SAME(io::load_npy(folder / "f"), named.second);
    CHECK(contents(folder / "f").find('\n') % 64 == 63);
  }
  for (const bool compress : {false, true}) {
    io::save_npz(folder / "f", assorted_tensors(), {.compress = compress});
    check_same(io::load_npz(folder / "f"), assorted_tensors());
    io::save_npz(folder / "f", {{"zeros", zeros({1 << 19})}}, {.compress = compress});
    CHECK((contents(folder / "f").size() < 10000) == compress);
    CHECK(io::load_npz(folder / "f").at("zeros").size() == 1 << 19);
  }
  io::save_npz(folder / "f", {});
  CHECK(io::load_npz(folder / "f").empty());
}

TEST_CASE("npy is read in either byte order and in Fortran order") {
  CHECK_SAME(load(npy("'>f4'", "1,", "\x3f\xc0\0\0"s)), tensor<float>({1.5}));
  CHECK_SAME(load(npy("'>i2'", "", "\xff\xfe")), tensor(-2));
  CHECK_SAME(load(npy("'|u1'", "2L, 3L", "\1\4\2\5\3\6", "True")),
             tensor<uint8_t>({1, 2, 3, 4, 5, 6}, {2, 3}));
}

TEST_CASE("arrays that are not numbers are refused") {
  CHECK_ERROR("Python objects", load(npy("'|O'", "1,", "pickle")));
  CHECK_ERROR("no dtype for \"<U3\"", load(npy("'<U3'", "1,", "")));
  CHECK_ERROR("records", load(npy("[('a', '<f4'), ('b', '<i8')]", "1,", "")));
  CHECK_ERROR("the header: malformed", load(npy("__import__('os')", "1,", "")));
  CHECK_ERROR("\"a.txt\" is not a .npy", unzip(zipped("a.txt", "text", false)));
}

TEST_CASE("cut-off, corrupt and lying npy and npz files are refused") {
  const std::string whole = npy("'|u1'", "4,", "abcd");
  check_refuses_prefixes(whole, io::load_npy);
  std::string archive = zipped("a.npy", whole, false);
  check_refuses_prefixes(archive, io::load_npz);
  archive[archive.find("abcd")] = 'x';
  CHECK_ERROR("\"a.npy\": the data is damaged (CRC error)", unzip(archive));

  const std::string lie = npy("'<f8'", "1000000, 1000000", "abcd");
  check_allocates_little([&] {
    const char* cause = "needs 8000000000000 bytes, but 4 are left";
    CHECK_ERROR(cause, load(lie));
    CHECK_ERROR(cause, unzip(zipped("a.npy", lie, false)));
    CHECK_ERROR(cause, unzip(zipped("a.npy", lie, true)));
    CHECK_ERROR("the limit is 10000", load("\x93NUMPY\x02\0\xff\xff\xff\xff"s));

    std::string oversized = zipped("a.npy", npy("'|u1'", "1000000000,", "abcd"), false);
    oversized.replace(oversized.find("PK\1\2") + 20, 8, bytes_of({2000000000, 2000000000}));
    CHECK_ERROR("cut off", unzip(oversized));
  });
}
