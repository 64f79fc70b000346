#include <fcntl.h>
#include <reel/internal/atomic_file.hpp>
#include <thread>

#include "files.hpp"

using namespace reel;
using namespace reel::testing;
namespace fs = std::filesystem;

namespace {
auto file_count(const TemporaryFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}
}  // namespace

TEST_CASE("a file changes only on commit, and nothing is left beside it") {
  const TemporaryFolder folder;
  io::write_file(folder / "f", "old");
  {
    io::AtomicFile abandoned(folder / "f");
    abandoned.write(std::string(100000, 'x'));
    CHECK(contents(folder / "f") == "old");
  }
  CHECK(contents(folder / "f") == "old");
  CHECK(file_count(folder) == 1);
}

TEST_CASE("a save takes over what a killed one left") {
  const TemporaryFolder folder;
  io::write_file(folder / "f.partial", "half of a longer file");
  io::write_file(folder / "f", "new");
  CHECK(contents(folder / "f") == "new");
  CHECK(file_count(folder) == 1);
}

TEST_CASE("a save follows links and keeps permissions") {
  const TemporaryFolder folder;
  io::write_file(folder / "f", "old");
  const auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder / "f", private_file);
  fs::create_symlink("f", folder / "link");
  io::write_file(folder / "link", "new");
  CHECK(contents(folder / "f") == "new");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(folder / "f").permissions() == private_file);
}

TEST_CASE("writers of one path never mix their bytes") {
  const TemporaryFolder folder;
  const auto writer = [&](char letter) {
    for (int i = 0; i < 5; ++i) io::write_file(folder / "f", std::string(200000, letter));
  };
  std::thread other(writer, 'a');
  writer('b');
  other.join();
  const std::string bytes = contents(folder / "f");
  CHECK((bytes == std::string(200000, bytes[0])));
  CHECK(file_count(folder) == 1);
}

TEST_CASE("a failed save names the file and the cause") {
  const TemporaryFolder folder;
  CHECK_ERROR("none/f: cannot create: No such file", io::write_file(folder / "none/f", "x"));
  CHECK_ERROR("Is a directory", io::write_file(folder.path(), "x"));
}

TEST_CASE("a save to an open descriptor shares its place in the file") {
  const TemporaryFolder folder;
  const io::File output = io::File::open(folder / "f", O_WRONLY | O_CREAT);
  output.write("before ");
  io::write_file("/dev/fd/" + std::to_string(output.descriptor()), "saved ");
  output.write("after");
  CHECK(contents(folder / "f") == "before saved after");
  CHECK_ERROR("/dev/fd/99999: cannot open", io::write_file("/dev/fd/99999", "x"));
}
