#pragma once

#include <cstdint>

namespace reel {

/// How many threads share an op's work, the caller included. By default it is the environment's
/// REEL_NUM_THREADS, or else the number of cores that affinity and container limits allow.
int num_threads();
/// Sets that number, from 1 to 1024, for the whole process. Results do not depend on it.
void set_num_threads(int count);

namespace detail {
using Task = void (*)(const void* context, int64_t index);
void run_tasks(int64_t count, Task task, const void* context);
}  // namespace detail

/// Calls `body(begin, end)` on consecutive ranges of `grain` indices that cover [0, count).
///
/// The ranges depend only on `count` and `grain`, never on the number of threads. Each thread
/// starts on the same share of them in every call, so it finds the same data in its cache. A single
/// range, or a call made while the pool is busy, runs on the caller. The first exception that
/// `body` throws is rethrown once all ranges have ended.
template <class Body>
void parallel_for(int64_t count, int64_t grain, const Body& body) {
  if (count <= 0) return;
  if (grain < 1) grain = 1;
  if (count <= grain) return body(int64_t{0}, count);
  const auto run_range = [&](int64_t index) {
    const int64_t begin = index * grain;
    body(begin, count - begin < grain ? count : begin + grain);
  };
  detail::run_tasks((count + grain - 1) / grain,
                    [](const void* context, int64_t index) {
                      (*static_cast<decltype(&run_range)>(context))(index);
                    },
                    &run_range);
}

}  // namespace reel
