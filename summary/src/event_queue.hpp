#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <reel/internal/file.hpp>
#include <reel/summary/file_writer.hpp>
#include <thread>

namespace reel::summary {

/// Events on their way to a file. Callers only copy bytes under a lock; a thread of its own does
/// the checksums and the writing.
class EventQueue {
 public:
  static std::shared_ptr<EventQueue> start(io::File file, std::string path,
                                           const FileWriterOptions& options);

  /// Waits only if the disk has fallen far behind.
  void push(std::string_view event);
  void flush();
  void close();
  const std::string& path() const { return path_; }

 private:
  EventQueue(io::File file, std::string path, const FileWriterOptions& options);
  ~EventQueue();

  /// Whether this is a forked child's copy, which has no thread and whose lock may be held for
  /// ever.
  bool is_inherited() const;
  /// Throws if it is.
  std::unique_lock<std::mutex> lock_as_caller();
  void run();
  /// Writes all that waits. `lock` is released meanwhile.
  void write_waiting(std::unique_lock<std::mutex>& lock);
  void throw_if_failed();

  io::File file_;
  const std::string path_;
  const uint64_t max_queue_;
  const std::chrono::duration<double> flush_period_;
  const int generation_;

  std::mutex mutex_;
  std::condition_variable wanted_;    // the thread waits here
  std::condition_variable progress_;  // callers wait here
  std::string waiting_;
  std::string writing_;
  // Counts of events since the start.
  uint64_t pushed_ = 0;
  uint64_t taken_ = 0;
  uint64_t written_ = 0;
  uint64_t demanded_ = 0;
  bool asleep_ = false;
  bool closing_ = false;
  bool closed_ = false;
  std::string failure_;
  bool failure_seen_ = false;

  std::thread thread_;
};

}  // namespace reel::summary
