#include "data/prefetch.hpp"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

namespace reel::detail {

namespace {

class Prefetcher {
 public:
  Prefetcher(Dataset::Reader source, size_t capacity)
      : source_(std::move(source)), capacity_(capacity), producer_([this] { produce(); }) {}
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  ~Prefetcher() {
    change([&] { abandoned_ = true; });
    producer_.join();
  }

  std::optional<Batch> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !ready_.empty() || finished_; });
    if (ready_.empty()) {
      if (failure_) std::rethrow_exception(failure_);
      return std::nullopt;
    }
    Batch batch = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    changed_.notify_one();
    return batch;
  }

 private:
  template <class Change>
  void change(const Change& apply) {
    {
      const std::lock_guard lock(mutex_);
      apply();
    }
    changed_.notify_one();
  }

  bool wait_for_room() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return ready_.size() < capacity_ || abandoned_; });
    return !abandoned_;
  }

  void produce() {
    try {
      while (wait_for_room()) {
        std::optional<Batch> batch = source_();
        if (!batch) break;
        change([&] { ready_.push_back(std::move(*batch)); });
      }
    } catch (...) {
      change([&] { failure_ = std::current_exception(); });
    }
    change([&] { finished_ = true; });
  }

  Dataset::Reader source_;
  size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> ready_;
  std::exception_ptr failure_;
  bool finished_ = false;
  bool abandoned_ = false;
  std::thread producer_;  // last, so that it starts once the rest exists
};

}  // namespace

Dataset::Reader prefetched(Dataset::Reader source, size_t capacity) {
  return [prefetcher = std::make_shared<Prefetcher>(std::move(source), capacity)] {
    return prefetcher->next();
  };
}

}  // namespace reel::detail
