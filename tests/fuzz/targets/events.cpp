// An input is read as an event file and, since a change would spoil a checksum, also as the one
// event of a file with true checksums.
#include <reel/summary.hpp>

#include "records.hpp"
#include "target.hpp"
#include "written.hpp"

namespace reel::fuzz {

namespace {

Seeds seeds() {
  const testing::TemporaryFolder folder;
  const summary::FileWriter writer(folder.path());
  writer.scalar("loss", 0.25, 1);
  writer.add_summary(summary::merge({summary::scalar("other", 1), summary::scalar("loss", 2)}), -1);
  writer.histogram("loss", testing::sample({9}, 1), 2, {.buckets = 2});
  writer.image("image", ones({2, 2}), 3);
  writer.text("loss", "12345678", 4);
  writer.add_graph(summary::Graph{{{.name = "x", .op = "Const", .outputs = {{{2, 3}}}}}});
  writer.close();

  Seeds all{testing::contents(writer.path())};
  const auto reader = io::open(writer.path());
  while (const auto event = summary::read_record(*reader)) all.push_back(*event);
  return all;
}

bool is_whole(std::string_view file) {
  const summary::Scalars scalars = summary::read_scalars(io::Source::memory(file), "loss");
  require(scalars.events.size() <= file.size(), "each scalar takes some of the file");
  return scalars.damage.empty();
}

bool accepts(std::string_view input) {
  std::string sealed;
  summary::append_record(sealed, input);
  summary::seal_records(sealed);
  const bool is_event = is_whole(sealed);
  return is_whole(input) || is_event;
}

}  // namespace

Target events_target() { return {"events", seeds, accepts}; }

}  // namespace reel::fuzz
