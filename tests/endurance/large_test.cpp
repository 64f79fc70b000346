// Tensors with more elements than an int32 counts.
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <reel/core/memory.hpp>
#include <reel/internal/reduce.hpp>

#include "support/testing.hpp"

namespace reel::testing {

namespace {

constexpr int64_t columns = 1 << 16;
constexpr int64_t rows = (1 << 15) + 3;
constexpr int64_t count = rows * columns;
static_assert(count > int64_t{1} << 31);
/// In the last row, where an offset of 32 bits has wrapped.
constexpr int64_t marked = count - 5;

void skip_unless_memory_allows() {
  int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  if (int64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) {
    memory = std::min(memory, limit);
  }
  if (memory >= int64_t{7} << 30) return;
  std::cout << "skipped: this needs a machine with 8 GB of memory\n";
  std::exit(77);
}

/// Checks that a test never holds much more than two such tensors.
struct WithinTwoCopies {
  WithinTwoCopies() {
    skip_unless_memory_allows();
    release_cached_memory();
  }
  ~WithinTwoCopies() { CHECK(memory_stats().peak_bytes_in_use < 2.6 * count); }
};

/// Zeros, but for a 2 near the start and a 7 at `marked`.
Tensor marked_bytes() {
  Tensor x = Tensor::uninitialized({rows, columns}, DType::uint8);
  auto* const bytes = x.mutable_data<uint8_t>();
  std::memset(bytes, 0, count);
  bytes[3] = 2;
  bytes[marked] = 7;
  return x;
}

int at(const Tensor& x, int64_t place) { return x.data<uint8_t>()[place]; }

}  // namespace

TEST_CASE("reductions that go slab by slab give what they give at once" *
          doctest::test_suite("memory")) {
  random::seed(1);
  // With few values there are ties between the slabs.
  const Tensor bytes = cast(random::randint(3 * slab_elements + 30, 0, 9), DType::uint8);
  const Tensor with_nans = where(arange(bytes.size()) % 3'000'001 == 2'999'999, NAN, bytes * 0.5);
  const auto check = [](const Tensor& x, DType wide, int axis) {
    INFO(x.dtype(), " ", x.shape(), " along ", axis);
    const Tensor whole = contiguous(cast(x, wide));
    CHECK_SAME(cast(max(x, axis), wide), max(whole, axis));
    CHECK_SAME(argmin(x, axis), argmin(whole, axis));
    CHECK_SAME(argmax(x, axis), argmax(whole, axis));
    if (!is_float(wide)) CHECK_SAME(cast(sum(x, axis), wide), sum(whole, axis));
  };
  check(reshape(bytes, {2, -1, 3}), DType::int64, 1);
  check(transpose(reshape(bytes, {-1, 2})), DType::int64, 1);
  check(reshape(bytes(Slice{30}), {-1, 1 << 10}), DType::int64, 1);
  check(reshape(cast(with_nans, DType::float16), {2, -1}), DType::float32, 1);
}

TEST_SUITE_BEGIN("large");

TEST_CASE_FIXTURE(WithinTwoCopies, "filling and elementwise ops reach every element") {
  const Tensor x = marked_bytes();
  const Tensor y = full({rows, columns}, 1, DType::uint8) + x;  // in the temporary's place
  CHECK(y.size() == count);
  CHECK(at(y, 3) == 3);
  CHECK(at(y, marked) == 8);
  CHECK(std::memchr(y.raw_data(), 0, count) == nullptr);
}

TEST_CASE_FIXTURE(WithinTwoCopies, "reductions see every element") {
  const Tensor x = marked_bytes();
  CHECK(sum(x).item<int64_t>() == 9);
  CHECK_SAME(argmax(x), tensor(marked, DType::int64));
  CHECK(max(x, 0)(-5).item<int>() == 7);
  CHECK_SAME(any(x > 2, 1)(Slice{-2}), tensor<bool>({false, true}));
}

TEST_CASE_FIXTURE(WithinTwoCopies, "slices and indices reach beyond 2^31") {
  const Tensor x = marked_bytes();
  const Tensor flat = reshape(x, -1);
  const Tensor expected = tensor<uint8_t>({2, 7});
  CHECK_SAME(contiguous(flat(Slice{3, {}, marked - 3})), expected);
  CHECK_SAME(take(flat, tensor<int64_t>({3, marked})), expected);
  CHECK_SAME(take(flat, tensor<int32_t>({3, -5})), expected);
  CHECK_SAME(max(take(x, tensor<int32_t>({0, rows - 1}), 0), 1), expected);
  CHECK(flip(flat)(4).item<int>() == 7);
  CHECK(at(concatenate({x(Slice{-1}), x}), columns + marked) == 7);
}

TEST_CASE_FIXTURE(WithinTwoCopies, "a transposed copy puts every element in its place") {
  const Tensor copy = contiguous(transpose(marked_bytes()));
  CHECK(at(copy, 3 * rows) == 2);
  CHECK(at(copy, (columns - 4) * rows - 1) == 7);
  CHECK(sum(copy).item<int64_t>() == 9);
}

TEST_CASE_FIXTURE(WithinTwoCopies,
                  "floats that are broadcast to that size have the right mean and product") {
  const Tensor column = cast(arange(rows) % 3, DType::float32);
  const Tensor x = broadcast_to(expand_dims(column, 1), {rows, columns});
  CHECK_CLOSE(mean(x), mean(column));
  CHECK_SAME(matmul(x, ones({columns})), column * columns);
}

TEST_SUITE_END();

}  // namespace reel::testing
