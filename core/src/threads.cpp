// The pool behind parallel_for. Each thread has a lane of task indices. It takes tasks from the
// front of its own lane and then from the back of the others', so the caller never waits for a
// worker that has not started, and no thread waits at a barrier.
#include <pthread.h>

#include <atomic>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <reel/core/threads.hpp>
#include <reel/internal/cores.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/serial_scope.hpp>
#include <thread>
#include <vector>

namespace reel {

namespace {

constexpr int most_threads = 1024;
constexpr size_t cache_line = 64;
/// Longer than the gaps between the parallel ops of a training step, and short beside a time slice.
constexpr auto spin_time = std::chrono::microseconds(200);

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Spins until `ready()`, and says whether that came within `spin_time`.
template <class Ready>
bool spin_until(const Ready& ready) {
  std::chrono::steady_clock::time_point deadline;
  for (int round = 0;; ++round) {
    for (int i = 0; i < 256; ++i) {
      if (ready()) return true;
      relax();
    }
    const auto now = std::chrono::steady_clock::now();
    if (round == 0) deadline = now + spin_time;
    if (now > deadline) return false;
    // Lets the awaited thread run, should it be queued on this very core.
    std::this_thread::yield();
  }
}

/// One thread's share of a job, on a cache line of its own.
class alignas(cache_line) Lane {
 public:
  enum class End { front, back };

  void fill(int64_t begin, int64_t end, detail::Task task, const void* context) {
    task_ = task;
    context_ = context;
    range_.store(static_cast<uint64_t>(begin) << 32 | static_cast<uint64_t>(end));
  }
  bool has_tasks() const { return is_open(range_.load()); }

  /// Claims one task and runs it, if there is one. The job outlasts every claimed task.
  bool run_one(End end) {
    uint64_t range = range_.load(std::memory_order_relaxed);
    while (is_open(range)) {
      const uint64_t rest = end == End::front ? range + (uint64_t{1} << 32) : range - 1;
      if (!range_.compare_exchange_weak(range, rest, std::memory_order_acquire)) continue;
      task_(context_, static_cast<int64_t>(end == End::front ? range >> 32 : rest & UINT32_MAX));
      return true;
    }
    return false;
  }

 private:
  static bool is_open(uint64_t range) { return range >> 32 < (range & UINT32_MAX); }

  std::atomic<uint64_t> range_{0};
  detail::Task task_ = nullptr;
  const void* context_ = nullptr;
};

class Pool {
 public:
  explicit Pool(int threads) : lanes_(threads) {
    try {
      for (int lane = 1; lane < threads; ++lane) {
        workers_.emplace_back([this, lane] { work(lane); });
        // It may be queued behind the caller, and would then not start for milliseconds.
        move_off_core(workers_.back().native_handle(), current_core());
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The threads that did start, or the caller alone, will take the other lanes' tasks.
    }
  }

  ~Pool() {
    stopping_ = true;
    wake_workers();
    for (std::thread& worker : workers_) worker.join();
  }

  void run(int64_t count, detail::Task task, const void* context) {
    const auto lanes = static_cast<int64_t>(lanes_.size());
    unfinished_.store(static_cast<int>(count), std::memory_order_relaxed);
    const auto start_of = [&](int64_t lane) { return (count * lane + lanes - 1) / lanes; };
    for (int64_t lane = lanes - 1; lane >= 0; --lane) {
      lanes_[lane].fill(start_of(lane), start_of(lane + 1), task, context);
    }
    if (const int core = current_core(); core != caller_core_.load(std::memory_order_relaxed))
      caller_core_ = core;
    if (sleepers_.load() > 0) wake_workers();
    drain(0);
    await_workers();
    if (failed_.load(std::memory_order_relaxed)) {
      failed_ = false;
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

 private:
  void drain(size_t own) {
    int finished = 0;
    for (size_t i = 0; i < lanes_.size(); ++i) {
      Lane& lane = lanes_[own + i < lanes_.size() ? own + i : own + i - lanes_.size()];
      while (run_one(lane, i == 0 ? Lane::End::front : Lane::End::back)) ++finished;
    }
    if (finished > 0 && unfinished_.fetch_sub(finished) == finished && caller_sleeps_.load()) {
      unfinished_.notify_one();
    }
  }

  bool run_one(Lane& lane, Lane::End end) {
    try {
      return lane.run_one(end);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      return true;
    }
  }

  void await_workers() {
    if (spin_until([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) return;
    caller_sleeps_ = true;
    for (int left = unfinished_.load(); left != 0; left = unfinished_.load())
      unfinished_.wait(left);
    caller_sleeps_ = false;
  }

  void work(size_t own) {
    const auto is_wanted = [&] { return lanes_[own].has_tasks() || stopping_.load(); };
    while (!stopping_) {
      if (!spin_until(is_wanted)) {
        const int alarm = alarm_.load();
        ++sleepers_;
        if (!is_wanted()) alarm_.wait(alarm);
      }
      // The scheduler often wakes a worker on the caller's core, and is slow to move it.
      if (const int core = current_core(); core == caller_core_.load(std::memory_order_relaxed))
        move_off_core(pthread_self(), core);
      drain(own);
    }
  }

  /// Clears the count, so that a worker that is slow to wake costs the caller only one system call.
  void wake_workers() {
    sleepers_ = 0;
    ++alarm_;
    alarm_.notify_all();
  }

  std::vector<Lane> lanes_;
  std::vector<std::thread> workers_;
  std::atomic<bool> stopping_{false};
  std::atomic<bool> caller_sleeps_{false};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  std::atomic<int> caller_core_{-1};
  std::atomic<int> sleepers_{0};
  std::atomic<int> alarm_{0};
  alignas(cache_line) std::atomic<int> unfinished_{0};
};

constinit std::atomic<int> thread_count{0};
constinit thread_local bool is_serial = false;
/// Held by the one thread that is using or replacing the pool.
constinit std::atomic<bool> pool_taken{false};
/// Made on first use, and never destroyed at exit, when other threads may still be training.
constinit Pool* pool = nullptr;

class PoolLease {
 public:
  PoolLease() : held_(!pool_taken.exchange(true, std::memory_order_acquire)) {}
  ~PoolLease() {
    if (held_) pool_taken.store(false, std::memory_order_release);
  }
  PoolLease(const PoolLease&) = delete;
  PoolLease& operator=(const PoolLease&) = delete;
  bool held() const { return held_; }

 private:
  bool held_;
};

/// A forked child has none of the workers, so it abandons their pool and starts its own.
void forget_pool() {
  pool = nullptr;
  pool_taken = false;
}

int default_thread_count() {
  const char* text = std::getenv("REEL_NUM_THREADS");
  if (text == nullptr || *text == '\0') return std::min(usable_cores(), most_threads);
  int count = 0;
  const char* end = text + std::strlen(text);
  if (std::from_chars(text, end, count).ptr != end || count < 1 || count > most_threads) {
    fail<ValueError>("REEL_NUM_THREADS is \"{}\": it must be from 1 to {}", text, most_threads);
  }
  return count;
}

}  // namespace

SerialScope::SerialScope(bool active)
    : was_serial_(std::exchange(is_serial, is_serial || active)) {}
SerialScope::~SerialScope() { is_serial = was_serial_; }

int num_threads() {
  if (is_serial) return 1;
  if (thread_count.load(std::memory_order_relaxed) == 0) {
    int unset = 0;
    thread_count.compare_exchange_strong(unset, default_thread_count());
  }
  return thread_count.load(std::memory_order_relaxed);
}

void set_num_threads(int count) {
  if (count < 1 || count > most_threads) {
    fail<ValueError>("set_num_threads: got {}, but it must be from 1 to {}", count, most_threads);
  }
  for (;; std::this_thread::yield()) {
    const PoolLease lease;
    if (!lease.held()) continue;
    if (thread_count.exchange(count) != count) delete std::exchange(pool, nullptr);
    return;
  }
}

void detail::run_tasks(int64_t count, Task task, const void* context) {
  if (num_threads() > 1 && count <= INT32_MAX) {
    if (const PoolLease lease; lease.held()) {
      [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, forget_pool);
      if (pool == nullptr) pool = new Pool(num_threads());
      return pool->run(count, task, context);
    }
  }
  for (int64_t index = 0; index < count; ++index) task(context, index);
}

}  // namespace reel
