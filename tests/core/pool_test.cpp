#include <reel/internal/pool.hpp>
#include <thread>

#include "support/testing.hpp"

using namespace reel;

/// By default AddressSanitizer ends the process where the system would refuse an allocation.
extern "C" const char* __asan_default_options() { return "allocator_may_return_null=1"; }
/// Defined only under AddressSanitizer.
extern "C" [[gnu::weak]] int __asan_address_is_poisoned(const volatile void* address);

TEST_CASE("blocks are aligned and hold all that was asked for") {
  for (size_t bytes = 1; bytes < 5'000'000; bytes += bytes / 9 + 1) {
    const pool::Scratch<char> first(bytes);
    const pool::Scratch<char> second(bytes);
    CHECK(reinterpret_cast<uintptr_t>(first.data()) % pool::alignment == 0);
    CHECK(static_cast<size_t>(std::abs(first.data() - second.data())) >= bytes);
  }
}

TEST_CASE("a steady loop stops asking the system for memory") {
  const auto step = [] { sum(exp(ones({300, 500})) + ones({500}), 0); };
  const testing::ThreadCount threads(1);
  step();
  step();
  const size_t before = memory_stats().system_allocations;
  for (int i = 0; i < 20; ++i) step();
  CHECK(memory_stats().system_allocations == before);
}

TEST_CASE("the cache stays bounded when sizes keep changing") {
  release_cached_memory();
  for (int64_t size = 20'000; size < 20'000'000; size += size / 5) Tensor::uninitialized({size});
  CHECK(memory_stats().bytes_cached > 0);
  CHECK(memory_stats().bytes_cached <= 2 * memory_stats().peak_bytes_in_use);
  release_cached_memory();
  CHECK(memory_stats().bytes_cached == 0);
}

TEST_CASE("a thread's cache goes back to the pool when the thread ends") {
  const size_t before = memory_stats().bytes_in_use;
  std::thread([] { const Tensors many(100, ones({100}) + 1); }).join();
  CHECK(memory_stats().bytes_in_use == before);
}

TEST_CASE("running out of memory is an error like any other") {
  CHECK_THROWS_AS(zeros({int64_t{1} << 55}), MemoryError);
  CHECK(sum(ones({4})).item<float>() == 4);
}

TEST_CASE("AddressSanitizer sees one byte too many, and a freed block" *
          doctest::skip(__asan_address_is_poisoned == nullptr)) {
  const auto is_poisoned = [](const uint8_t* at) { return __asan_address_is_poisoned(at) != 0; };
  for (const int64_t size : {1, 7, 63, 64, 65, 448, 512, 4096, 100'001, 2 << 20, (2 << 20) - 64}) {
    CAPTURE(size);
    const uint8_t* first = nullptr;
    {
      const pool::Scratch<uint8_t> scratch(size);
      CHECK(!is_poisoned(&scratch[size - 1]));
      CHECK(is_poisoned(scratch.data() + size));
      const Tensor x = zeros({size}, DType::uint8);
      first = x.data<uint8_t>();
      CHECK(is_poisoned(first - 1));
      CHECK(!is_poisoned(first + size - 1));
      CHECK(is_poisoned(first + size));
    }
    CHECK(is_poisoned(first));
  }
}
