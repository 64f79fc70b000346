#include "files.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

io::TensorMap load(const std::string& header, const std::string& data = "") {
  return io::load_safetensors(io::Source::memory(bytes_of({header.size()}) + header + data));
}

std::string entry(const char* name, const char* dtype, const char* shape, const char* offsets) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}})", name, dtype,
                     shape, offsets);
}

io::TensorMap load_one(const char* dtype, const char* shape, const char* offsets,
                       const std::string& data = "") {
  return load("{" + entry("a", dtype, shape, offsets) + "}", data);
}

}  // namespace

TEST_CASE("safetensors keeps every dtype, layout and name, and the metadata") {
  const TemporaryFolder folder;
  const auto path = folder / "all.safetensors";
  const io::Metadata metadata{{"note", "line\n\"two\""}, {"step", "7"}};
  io::save_safetensors(path, assorted_tensors(), metadata);

  io::Metadata found;
  check_same(io::load_safetensors(path, &found), assorted_tensors());
  CHECK(found == metadata);
  const io::SafetensorsHeader header = io::inspect_safetensors(path);
  CHECK(header.metadata == metadata);
  CHECK(header.specs.at("bfloat16") == Spec{{3, 5}, DType::bfloat16});
  check_refuses_prefixes(contents(path), [](const auto& cut) { io::load_safetensors(cut); });
}

TEST_CASE("safetensors is written padded, with the widest elements first") {
  const TemporaryFolder folder;
  io::save_safetensors(folder / "f", {{"a", tensor<uint8_t>({7})}, {"b", tensor<float>({1.5})}});
  const std::string header =
      "{" + entry("b", "F32", "1", "0,4") + "," + entry("a", "U8", "1", "4,5") + "}      ";
  CHECK(contents(folder / "f") == bytes_of({size_t{112}}) + header + bytes_of({1.5F}) + "\x07");
}

TEST_CASE("integer types that reel lacks are widened") {
  CHECK_SAME(load_one("I8", "2", "0,2", "\x80\x01").at("a"), tensor<int32_t>({-128, 1}));
  CHECK_SAME(load_one("U16", "1", "0,2", "\xff\xff").at("a"), tensor<int32_t>({65535}));
  CHECK_SAME(load_one("U32", "2", "0,8", bytes_of({~0U, 1U})).at("a"),
             tensor<int64_t>({4294967295, 1}));
  CHECK_SAME(load_one("BOOL", "1", "0,1", "\x02").at("a"), tensor<bool>({true}));
  CHECK_ERROR("too large for int64", load_one("U64", "1", "0,8", bytes_of({UINT64_MAX})));
}

TEST_CASE("a lying safetensors header is refused before anything is allocated") {
  check_allocates_little([] {
    CHECK_ERROR("cut off", load_one("U8", "1099511627776", "0,1099511627776"));
    CHECK_ERROR("too many elements", load_one("U8", "4294967296,4294967296", "0,0"));
    CHECK_ERROR("negative size", load_one("U8", "-1", "0,1"));
    CHECK_ERROR("needs 8 bytes, but its offsets are 0 and 4", load_one("F32", "2", "0,4"));
    CHECK_ERROR("offsets are -4 and 0", load_one("F32", "1", "-4,0"));
    CHECK_ERROR("starts at offset 4", load_one("F32", "1", "4,8", "12345678"));
    CHECK_ERROR("tensor \"a\": reel has no dtype for \"F8_E5M2\"", load_one("F8_E5M2", "1", "0,1"));
    CHECK_ERROR("at most 8 axes", load_one("U8", "1,1,1,1,1,1,1,1,1", "0,1", "x"));
    CHECK_ERROR("more data", load_one("U8", "1", "0,1", "xy"));
    const std::string first = "{" + entry("a", "U8", "2", "0,2") + ",";
    CHECK_ERROR("starts at offset 1", load(first + entry("b", "U8", "2", "1,3") + "}", "xyz"));
    CHECK_ERROR("twice", load(first + entry("a", "U8", "1", "2,3") + "}", "xyz"));
    CHECK_ERROR("nested", load("{\"a\":" + std::string(100000, '[')));
    CHECK_ERROR("the limit is 16777216",
                io::load_safetensors(io::Source::memory(bytes_of({size_t{1} << 40}) + "{}")));
    CHECK_ERROR("not a safetensors file",
                io::load_safetensors(io::Source::memory("version https://git-lfs")));
  });
}

TEST_CASE("a save that is refused leaves the old file") {
  const TemporaryFolder folder;
  const auto path = folder / "f";
  io::save_safetensors(path, {{"a", tensor(1)}});
  CHECK_ERROR("tensor \"b\": the tensor is undefined", io::save_safetensors(path, {{"b", {}}}));
  CHECK_ERROR("UTF-8", io::save_safetensors(path, {{"\xff", tensor(2)}}));
  CHECK_ERROR("cannot be called", io::save_safetensors(path, {{"__metadata__", tensor(2)}}));
  CHECK_SAME(io::load_safetensors(path).at("a"), tensor(1));
  CHECK_ERROR("there is no tensor \"b\"; there are \"a\"", io::load_safetensors(path).at("b"));
}
