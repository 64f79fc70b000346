#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <reel/internal/fail.hpp>
#include <reel/summary/file_writer.hpp>

#include "event_queue.hpp"
#include "graph_def.hpp"
#include "protos.hpp"

namespace reel::summary {

namespace {

using proto::Builder;
using proto::Event;

/// Protocol buffers end at 2 GiB.
constexpr size_t largest_event = size_t{1} << 30;

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// Pushes an event whose content `fill(Builder<Event>&)` adds.
template <class Fill>
void push_event(EventQueue& queue, const Fill& fill) {
  std::string encoded;
  encoded.reserve(128);
  Builder<Event> event(encoded);
  event.add_double(Event::wall_time, now());
  fill(event);
  if (encoded.size() > largest_event) {
    fail<ValueError>("an event of {} bytes is over the limit of {}", encoded.size(), largest_event);
  }
  queue.push(encoded);
}

void check(const FileWriterOptions& options) {
  if (options.max_queue < 1) {
    fail<ValueError>("max_queue must be at least 1, but got {}", options.max_queue);
  }
  if (!(options.flush_secs > 0)) {
    fail<ValueError>("flush_secs must be above 0, but got {}", options.flush_secs);
  }
  if (options.filename_suffix.contains('/')) {
    fail<ValueError>("filename_suffix \"{}\" cannot have a slash", options.filename_suffix);
  }
}

std::shared_ptr<EventQueue> create_file(const std::string& logdir,
                                        const FileWriterOptions& options) {
  std::error_code error;
  std::filesystem::create_directories(logdir, error);
  if (error) fail<FileError>("cannot create the folder: {}", error.message());

  char host[256] = {};
  gethostname(host, sizeof(host) - 1);
  // TensorBoard reads a folder's files in order of name, so the time comes first.
  const std::string stem = fmt::format("events.out.tfevents.{:.6f}.{}", now(), host);
  for (int attempt = 0;; ++attempt) {
    const std::string path = std::filesystem::path(logdir) /
                             fmt::format("{}.{}{}", stem, attempt, options.filename_suffix);
    io::File file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file.is_open()) return EventQueue::start(std::move(file), path, options);
    if (errno != EEXIST) io::fail_with_errno("create an event file");
  }
}

}  // namespace

FileWriter::FileWriter(const std::string& logdir, const FileWriterOptions& options) {
  with_context("FileWriter", [&] { check(options); });
  queue_ = with_context(logdir, [&] { return create_file(logdir, options); });
  push_event(*queue_,
             [](Builder<Event>& event) { event.add_string(Event::file_version, "brain.Event:2"); });
  flush();
}

void FileWriter::add_summary(const Summary& summary, int64_t step) const {
  push_event(*queue_, [&](Builder<Event>& event) {
    event.add_int64(Event::step, step);
    Builder<proto::Summary> values(event, Event::summary);
    std::string tag;
    for (const Summary::Value& value : summary.values()) {
      tag.clear();
      Builder<proto::Value>(tag).add_string(proto::Value::tag, value.tag);
      values.add_bytes_vectored(proto::Summary::value, tag, value.encoded);
    }
  });
}

void FileWriter::add_graph(const Graph& graph) const {
  push_event(*queue_, [&](Builder<Event>& event) {
    event.add_bytes(Event::graph_def, encode_graph(graph));
  });
}

void FileWriter::scalar(std::string_view name, double value, int64_t step) const {
  add_summary(summary::scalar(name, value), step);
}

void FileWriter::scalar(std::string_view name, const Tensor& value, int64_t step) const {
  add_summary(summary::scalar(name, value), step);
}

void FileWriter::histogram(std::string_view name, const Tensor& values, int64_t step,
                           const HistogramOptions& options) const {
  add_summary(summary::histogram(name, values, options), step);
}

void FileWriter::image(std::string_view name, const Tensor& images, int64_t step,
                       const ImageOptions& options) const {
  add_summary(summary::image(name, images, options), step);
}

void FileWriter::text(std::string_view name, std::string_view text, int64_t step,
                      const TextOptions& options) const {
  add_summary(summary::text(name, text, options), step);
}

void FileWriter::flush() const { queue_->flush(); }
void FileWriter::close() const { queue_->close(); }
const std::string& FileWriter::path() const { return queue_->path(); }

}  // namespace reel::summary
