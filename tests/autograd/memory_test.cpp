#include <cstdlib>
#include <new>
#include <reel/autograd.hpp>
#include <reel/core/memory.hpp>

#include "support/testing.hpp"

using namespace reel;

namespace {

constinit thread_local int64_t heap_allocations = 0;

/// How many tensors of `size` floats the pool holds beyond those that it held at first.
class TensorCount {
 public:
  static constexpr int64_t size = 1 << 18;
  int64_t operator()() const { return (in_use() - before_ + each_ / 2) / each_; }

 private:
  static int64_t in_use() { return static_cast<int64_t>(memory_stats().bytes_in_use); }
  int64_t before_ = in_use();
  /// The pool rounds sizes up, so one is measured.
  int64_t each_ = [this] {
    const Tensor one = Tensor::uninitialized({size});
    return in_use() - before_;
  }();
};

Tensor eight_tanhs(Tensor h) {
  for (int i = 0; i < 8; ++i) h = tanh(h);
  return h;
}

}  // namespace

// Weak, since ThreadSanitizer has its own.
[[gnu::weak]] void* operator new(size_t bytes) {
  ++heap_allocations;
  if (void* block = std::malloc(bytes)) return block;
  throw std::bad_alloc();
}
[[gnu::weak]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::weak]] void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }

TEST_CASE("in steady state, recording and replay allocate nothing for an op") {
  const Variable x(ones({16}));
  const auto allocations_in_a_step = [&] {
    const int64_t before = heap_allocations + memory_stats().system_allocations;
    {
      GradientTape tape;
      Tensor h = x;
      for (int i = 0; i < 100; ++i) h = tanh(h * x + 0.1);
      tape.gradient(sum(h), x);
    }
    return heap_allocations + memory_stats().system_allocations - before;
  };
  for (int step = 0; step < 3; ++step) allocations_in_a_step();
  CHECK(allocations_in_a_step() == 0);
}

TEST_CASE("only a tape keeps intermediate results, and only until their gradient is found") {
  const Variable x(ones({TensorCount::size}));
  const TensorCount count;
  Tensor y = sum(eight_tanhs(x));
  CHECK(count() == 0);

  GradientTape tape;
  y = sum(eight_tanhs(ones({TensorCount::size})));
  CHECK(count() == 0);
  const Tensor first = custom_gradient(x, x, [&](const Tensor& g) {
    CHECK(count() == 1);
    return g;
  });
  y = sum(eight_tanhs(first));
  CHECK(count() == 8);
  tape.gradient(y, x);
  CHECK(count() == 0);
}

TEST_CASE("recompute_grad keeps only the result") {
  const Variable x(ones({TensorCount::size}));
  const TensorCount count;
  GradientTape tape;
  const Tensor y = sum(recompute_grad(eight_tanhs, x));
  CHECK(count() == 1);
  tape.gradient(y, x);
  CHECK(count() == 0);
}
