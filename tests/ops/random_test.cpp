#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/core/call.hpp>

#include "support/testing.hpp"

namespace reel::random {

namespace {

constexpr int64_t count = 40000;

/// Checks by Kolmogorov and Smirnov's test, at a level of about 1 in 10,000.
void check_distribution(const Tensor& x, const std::function<double(double)>& share_below) {
  const auto values = sort(x).to_vector<double>();
  double largest_gap = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    largest_gap = std::max(largest_gap, std::abs(share_below(values[i]) - (i + 0.5) / count));
  }
  CHECK(largest_gap < 2.2 / std::sqrt(count));
}

/// Checks that `flags` are true with this probability, within five standard errors.
void check_share(const Tensor& flags, double probability) {
  const double error = std::sqrt(probability * (1 - probability) / flags.size());
  CHECK(std::abs(mean(flags).item<double>() - probability) <= 5 * error);
}

double normal_share_below(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// One way to call each function, with `size` results.
std::vector<std::function<Tensor(Generator*)>> all_draws(int64_t size) {
  return {
      [=](Generator* from) { return uniform(size, {.generator = from}); },
      [=](Generator* from) { return normal(size, {.generator = from}); },
      [=](Generator* from) { return truncated_normal(size, {.generator = from}); },
      [=](Generator* from) { return randint(size, 0, 1000, {.generator = from}); },
      [=](Generator* from) { return permutation(size, {.generator = from}); },
      [=](Generator* from) { return categorical(zeros(9), size, {.generator = from}); },
      [=](Generator* from) { return shuffle(arange(size), {.generator = from}); },
      [=](Generator* from) { return dropout(ones(size), 0.5, {.generator = from}); },
  };
}

}  // namespace

TEST_CASE("floats follow their distributions") {
  seed(1);
  for (const DType dtype : {DType::float32, DType::float64}) {
    check_distribution(uniform(count, {-1, 3, dtype}), [](double x) { return (x + 1) / 4; });
    check_distribution(normal(count, {1, 2, dtype}),
                       [](double x) { return normal_share_below((x - 1) / 2); });
    const Tensor truncated = truncated_normal(count, {0, 3, dtype});
    CHECK(max(abs(truncated)).item<double>() <= 6);
    check_distribution(truncated, [](double x) {
      return (normal_share_below(x / 3) - normal_share_below(-2)) / std::erf(std::numbers::sqrt2);
    });
  }
}

TEST_CASE("numbers made from the same block or radius are independent") {
  seed(2);
  const Tensor x = normal(count);
  for (const int lag : {1, 16, 64, 256}) check_share(x * roll(x, lag) > 0, 0.5);
}

TEST_CASE("uniform never rounds up to maxval") {
  seed(3);
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32}) {
    for (const double maxval : {-4.0, 0.0, 1.0, 1024.0}) {
      const Tensor x = uniform(count, {maxval - 4, maxval, dtype});
      CHECK(x.dtype() == dtype);
      CHECK(max(x).item<double>() < maxval);
    }
  }
  CHECK_SAME(uniform(2, {.minval = 3, .maxval = 3}), full(2, 3));
}

TEST_CASE("integers, orders and classes are drawn fairly") {
  seed(4);
  const Tensor dice = randint(count, -1, 5);
  for (int face = -1; face < 5; ++face) check_share(dice == face, 1.0 / 6);
  check_share(randint(count, INT64_MIN, INT64_MAX, {.dtype = DType::int64}) < 0, 0.5);

  Tensors orders;
  for (int i = 0; i < 1200; ++i) orders.push_back(permutation(3));
  const Tensor codes = sum(stack(orders) * tensor<int>({100, 10, 1}), 1);
  for (const int code : {12, 21, 102, 120, 201, 210}) check_share(codes == code, 1.0 / 6);
  CHECK_SAME(sort(permutation(1000)), arange(1000));

  const Tensor classes = categorical(log(tensor<float>({0, 1, 0, 3, 0})) + 500, count);
  check_share(classes == 1, 0.25);
  check_share((classes == 1) | (classes == 3), 1);
}

TEST_CASE("dropout drops at its rate, and draws anew each time that a graph runs") {
  seed(5);
  check_share(dropout(ones(count), 0.1) == 0, 0.1);
  Generator generator;
  const auto call =
      dropout(Tensor::placeholder({{unknown}}), 0.5, {.generator = &generator}).origin();
  const Tensors inputs = {ones(count)};
  const Tensor first = call->run(inputs)[0];
  check_share(first == call->run(inputs)[0], 0.5);
  CHECK((generator == Generator()));
}

TEST_CASE("each call is one draw, and gives the same numbers on any number of threads") {
  for (const auto& draw : all_draws(count + 1)) {
    const auto on_threads = [&](int threads, Generator* generator) {
      const testing::ThreadCount scope(threads);
      return draw(generator);
    };
    seed(6);
    Generator own{6};
    const Tensor first = on_threads(1, &own);
    CHECK_SAME(on_threads(3, nullptr), first);
    CHECK(own.counter == 1);
    CHECK((default_generator() == own));
    CHECK(any(draw(&own) != first).item<bool>());
  }
}

TEST_CASE("a shorter draw is the start of a longer one") {
  const auto first = [](int64_t size) {
    seed(7);
    return stack({uniform(size), normal(size)});
  };
  for (int64_t size = 0; size < 35; ++size)
    CHECK_SAME(first(size), first(300)(Slice{}, Slice{0, size}));
}

TEST_CASE("bad arguments are refused, and draw nothing") {
  seed(8);
  CHECK_ERROR("uniform: [1, 0) is not", uniform(1, {1, 0}));
  CHECK_ERROR("not a finite range of float16", uniform(1, {0, 1e6, DType::float16}));
  CHECK_ERROR("holds no bfloat16", uniform(1, {1023, 1024, DType::bfloat16}));
  CHECK_ERROR("must be a float", normal(1, {.dtype = DType::int32}));
  CHECK_ERROR("stddev not negative", truncated_normal(1, {.stddev = -1}));
  CHECK_ERROR("holds no integer", randint(1, 2, 2));
  CHECK_ERROR("uint8 cannot hold 256", randint(1, 0, 257, {.dtype = DType::uint8}));
  CHECK_ERROR("negative size", permutation(-1));
  CHECK_ERROR("no finite largest value", categorical(full(2, -INFINITY), 1));
  CHECK_ERROR("rate is 1", dropout(ones(2), 1));
  CHECK_ERROR("rate is nan", dropout(ones(2), NAN));
  CHECK_ERROR("does not broadcast", dropout(ones(2), 0.5, {.noise_shape = {3}}));
  CHECK(default_generator().counter == 0);
}

}  // namespace reel::random
