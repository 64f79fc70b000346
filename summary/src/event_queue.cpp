#include "event_queue.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <reel/internal/fail.hpp>

#include "records.hpp"

namespace reel::summary {

namespace {
constexpr size_t most_bytes_waiting = size_t{16} << 20;
/// Waking the thread costs a caller many times what an event does. So after a write the thread
/// rests this long, unwoken, and then looks for itself.
constexpr std::chrono::milliseconds rest{50};
/// Longer periods, infinity among them, would overflow the clock.
constexpr double longest_flush_secs = 1e6;

/// How many forks led to this process. It is cheaper to read than the process's id.
int generation() {
  static int forks = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}
}  // namespace

std::shared_ptr<EventQueue> EventQueue::start(io::File file, std::string path,
                                              const FileWriterOptions& options) {
  return {new EventQueue(std::move(file), std::move(path), options), [](EventQueue* queue) {
            if (!queue->is_inherited()) delete queue;
          }};
}

EventQueue::EventQueue(io::File file, std::string path, const FileWriterOptions& options)
    : file_(std::move(file)),
      path_(std::move(path)),
      max_queue_(options.max_queue),
      flush_period_(std::min(options.flush_secs, longest_flush_secs)),
      generation_(generation()),
      thread_([this] { run(); }) {}

EventQueue::~EventQueue() {
  const bool was_seen = failure_seen_;
  try {
    close();
  } catch (const Error& error) {
    if (!was_seen) std::fprintf(stderr, "reel: events were lost: %s\n", error.what());
  }
  thread_.join();
}

bool EventQueue::is_inherited() const { return generation_ != generation(); }

std::unique_lock<std::mutex> EventQueue::lock_as_caller() {
  if (is_inherited()) fail("{}: a forked child needs a FileWriter of its own", path_);
  return std::unique_lock(mutex_);
}

void EventQueue::push(std::string_view event) {
  std::unique_lock lock = lock_as_caller();
  if (waiting_.size() > most_bytes_waiting) {
    demanded_ = pushed_;
    wanted_.notify_one();
    progress_.wait(lock, [&] { return waiting_.size() <= most_bytes_waiting || closed_; });
  }
  throw_if_failed();
  if (closing_) fail("{}: the writer has been closed", path_);
  append_record(waiting_, event);
  if (++pushed_ - taken_ >= max_queue_ && std::exchange(asleep_, false)) {
    lock.unlock();
    wanted_.notify_one();
  }
}

void EventQueue::flush() {
  std::unique_lock lock = lock_as_caller();
  const uint64_t goal = demanded_ = pushed_;
  wanted_.notify_one();
  progress_.wait(lock, [&] { return written_ >= goal || closed_; });
  throw_if_failed();
}

void EventQueue::close() {
  std::unique_lock lock = lock_as_caller();
  closing_ = true;
  wanted_.notify_one();
  progress_.wait(lock, [&] { return closed_; });
  throw_if_failed();
}

void EventQueue::throw_if_failed() {
  if (failure_.empty()) return;
  failure_seen_ = true;
  fail<FileError>("{}: {}", path_, failure_);
}

void EventQueue::run() {
  const auto is_urgent = [&] { return closing_ || demanded_ > taken_; };
  const auto is_full = [&] { return pushed_ - taken_ >= max_queue_; };
  std::unique_lock lock(mutex_);
  try {
    while (!closing_ || pushed_ > taken_) {
      const auto due = std::chrono::steady_clock::now() + flush_period_;
      wanted_.wait_for(lock, std::min<std::chrono::duration<double>>(rest, flush_period_),
                       is_urgent);
      asleep_ = true;
      wanted_.wait_until(lock, due, [&] { return is_urgent() || is_full(); });
      asleep_ = false;
      write_waiting(lock);
    }
    file_.sync();
  } catch (const std::exception& error) {
    if (!lock) lock.lock();
    failure_ = error.what();
  }
  file_ = io::File();
  closed_ = true;
  progress_.notify_all();
}

void EventQueue::write_waiting(std::unique_lock<std::mutex>& lock) {
  writing_.swap(waiting_);
  taken_ = pushed_;
  lock.unlock();
  seal_records(writing_);
  file_.write(writing_);
  writing_.clear();
  lock.lock();
  written_ = taken_;
  progress_.notify_all();
}

}  // namespace reel::summary
