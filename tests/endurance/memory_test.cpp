#include <malloc.h>

#include "models.hpp"

/// Defined only under a sanitizer, whose heap malloc's own figures leave out.
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace reel::testing {

namespace {

/// All that the process has allocated, the pool's cache included.
int64_t heap_bytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    return static_cast<int64_t>(__sanitizer_get_current_allocated_bytes());
  }
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

constexpr int64_t steps = REEL_TRAINING_STEPS;
/// Less than a byte for each step.
constexpr int64_t slack = 8192;

}  // namespace

TEST_SUITE_BEGIN("memory");

TEST_CASE("the heap's size is measured") {
  const int64_t before = heap_bytes();
  const std::vector<char> block(4 * slack);
  CHECK(heap_bytes() - before > 3 * slack);
}

TEST_CASE("memory is flat through a long fit") {
  constexpr int64_t epochs = 10;
  const Points points(200);
  const Model model = noisy_classifier();
  std::vector<int64_t> sizes;
  sizes.reserve(epochs);
  const callbacks::LambdaCallback measure(
      {.on_epoch_end = [&](auto&&...) { sizes.push_back(heap_bytes()); }});
  model.fit(points.x, points.y,
            {.batch_size = 4,
             .epochs = epochs,
             .verbose = 0,
             .callbacks = {measure},
             .steps_per_epoch = steps / epochs});
  REQUIRE(model.optimizer().iterations() == steps);
  CHECK(sizes.back() - sizes[1] < slack);
}

TEST_CASE("memory is flat through a long loop of one's own") {
  const Tensor x = sample({4, 2}, 1);
  const Variable weight(zeros({2, 1}));
  const Optimizer optimizer = optimizers::Adam();
  const auto heap_after = [&](int64_t count) {
    for (int64_t step = 0; step < count; ++step) {
      GradientTape tape;
      optimizer.apply({tape.gradient(mean(square(matmul(x, weight) - 1)), weight)}, {weight});
    }
    return heap_bytes();
  };
  const int64_t settled = heap_after(100);
  CHECK(heap_after(steps) - settled < slack);
}

TEST_CASE("memory is bounded when no batch has the shape of an earlier one") {
  constexpr int64_t most_samples = 24;
  constexpr int64_t most_steps = 20;
  const Model model = series_classifier(1);
  const Series all(most_samples, most_steps);
  release_cached_memory();
  const int64_t before = heap_bytes();
  model.train_on_batch(all.x, all.y);
  const auto largest_step = static_cast<int64_t>(memory_stats().peak_bytes_in_use);
  // Each thread's cache holds a few blocks of every small size that it has seen.
  const int64_t allowance = 3 * largest_step + num_threads() * (int64_t{2} << 20);

  int64_t most = 0;
  for (const int32_t index : random::permutation(most_samples * most_steps).to_vector<int32_t>()) {
    const Slice samples{0, 1 + index / most_steps};
    model.train_on_batch(all.x(samples, Slice{0, 1 + index % most_steps}), all.y(samples));
    most = std::max(most, heap_bytes() - before);
  }
  CHECK(most < allowance);
}

TEST_SUITE_END();

}  // namespace reel::testing
