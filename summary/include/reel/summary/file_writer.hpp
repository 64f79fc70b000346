#pragma once

#include <memory>
#include <reel/summary/graph.hpp>
#include <reel/summary/summary.hpp>

namespace reel::summary {

class EventQueue;

struct FileWriterOptions {
  /// Events are written as soon as this many are waiting.
  int max_queue = 10;
  /// No event waits longer than this many seconds.
  double flush_secs = 120;
  /// Ends the file's name.
  std::string filename_suffix{};
};

/// Appends events to a new file in a folder that TensorBoard watches, from a thread of its own.
///
/// Any number of threads may use it at once. Copies are handles to the same file, which is flushed
/// and closed with the last of them. Once a write has failed, every call throws that FileError;
/// one that no call has seen is printed to standard error on destruction. A forked child makes a
/// writer of its own: using its parent's is an Error.
class FileWriter {
 public:
  /// Creates `logdir` if need be, and a file in it whose name no other writer has.
  explicit FileWriter(const std::string& logdir, const FileWriterOptions& options = {});

  void add_summary(const Summary& summary, int64_t step) const;
  /// TensorBoard shows one graph for each folder: the last.
  void add_graph(const Graph& graph) const;
  void add_graph(const GradientTape& tape) const { add_graph(Graph::of(tape)); }
  void add_graph(const Layer& model) const { add_graph(Graph::of(model)); }

  /// These make a summary and add it.
  void scalar(std::string_view name, double value, int64_t step) const;
  void scalar(std::string_view name, const Tensor& value, int64_t step) const;
  void histogram(std::string_view name, const Tensor& values, int64_t step,
                 const HistogramOptions& options = {}) const;
  void image(std::string_view name, const Tensor& images, int64_t step,
             const ImageOptions& options = {}) const;
  void text(std::string_view name, std::string_view text, int64_t step,
            const TextOptions& options = {}) const;

  /// Returns once all that was added is in the file, where other processes see it.
  void flush() const;
  /// Flushes, makes the file durable and closes it. Adding to it afterwards is an Error.
  void close() const;

  /// The event file.
  const std::string& path() const;

 private:
  std::shared_ptr<EventQueue> queue_;
};

}  // namespace reel::summary
