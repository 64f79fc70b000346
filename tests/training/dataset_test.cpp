#include <algorithm>
#include <atomic>
#include <numeric>
#include <reel/core.hpp>
#include <reel/training/dataset.hpp>
#include <stdexcept>
#include <thread>

#include "support/testing.hpp"

using namespace reel;
using testing::sample;

namespace {

using Values = std::vector<int>;

Values values_of(const Dataset& dataset) {
  Values values;
  for (const Batch& batch : dataset) {
    for (const int value : batch.x.only().to_vector<int>()) values.push_back(value);
  }
  return values;
}

Values up_to(int count) {
  Values values(count);
  std::ranges::iota(values, 0);
  return values;
}

Dataset streamed(int count) {
  return Dataset::from_generator([count, next = 0]() mutable -> std::optional<Batch> {
    if (next == count) return std::nullopt;
    return Batch{tensor(next++)};
  });
}

/// 0, 1, … from each kind of source.
std::vector<Dataset> sources(int count) {
  return {Dataset::from_tensor_slices(arange(count)), streamed(count),
          Dataset::from_function(count, [](int64_t i) { return Batch{tensor(i)}; })};
}

}  // namespace

TEST_CASE("every source gives its elements in order, again and again") {
  for (const Dataset& source : sources(7)) {
    CHECK(values_of(source) == up_to(7));
    CHECK(values_of(source.batch(3)) == up_to(7));
    CHECK(values_of(source.batch(3, {.drop_remainder = true})) == up_to(6));
    CHECK(values_of(source.batch(100).prefetch()) == up_to(7));
    CHECK(values_of(source.shard(3, 1)) == Values{1, 4});
    CHECK(values_of(source.skip(2).take(3).batch(2)) == Values{2, 3, 4});
    CHECK(values_of(source.skip(9)).empty());
    CHECK(values_of(source.take(2).repeat(2)) == Values{0, 1, 0, 1});
    CHECK(values_of(source.take(2).repeat().take(5)) == Values{0, 1, 0, 1, 0});
    CHECK(values_of(source.take(0).repeat()).empty());
    CHECK(values_of(source.filter([](const Batch& one) { return one.x[0].item<int>() > 4; })) ==
          Values{5, 6});
  }
}

TEST_CASE("a dataset knows its size when it can") {
  const Dataset rows = Dataset::from_tensor_slices(arange(7));
  CHECK(rows.batch(3).size() == 3);
  CHECK(rows.batch(3, {.drop_remainder = true}).size() == 2);
  CHECK(rows.batch(8, {.drop_remainder = true}).size() == 0);
  CHECK(rows.batch(2).shard(3, 0).repeat(2).size() == 4);
  CHECK(!rows.repeat().size());
  CHECK(!streamed(7).batch(2).size());
}

TEST_CASE("batches of tensors in order are views") {
  const Tensor x = sample({10, 4}, 1);
  const Batch second = *++Dataset::from_tensor_slices(x).batch(3).begin();
  CHECK(second.x[0].data<float>() == x.data<float>() + 12);
}

TEST_CASE("shuffling permutes, anew in each pass, and repeats under one seed") {
  for (const Dataset& source : sources(50)) {
    const Dataset shuffled = source.shuffle(20).batch(8);
    random::seed(1);
    const Values first = values_of(shuffled);
    CHECK(first != up_to(50));
    CHECK(std::ranges::is_permutation(first, up_to(50)));
    CHECK(values_of(shuffled) != first);
    random::seed(1);
    CHECK(values_of(shuffled) == first);

    const Dataset fixed = source.shuffle(20, {.reshuffle_each_iteration = false});
    CHECK(values_of(fixed) == values_of(fixed));
    const Dataset seeded = source.shuffle(20, {.seed = 3});
    const Values seeded_first = values_of(seeded);
    CHECK(values_of(seeded) != seeded_first);
    CHECK(values_of(source.shuffle(20, {.seed = 3})) == seeded_first);
  }
}

TEST_CASE("each order of three is as likely as another") {
  random::seed(2);
  const Dataset shuffled = Dataset::from_tensor_slices(arange(3)).shuffle(3).batch(3);
  int counts[3][3] = {};
  for (int pass = 0; pass < 1800; ++pass) {
    const Values order = values_of(shuffled);
    ++counts[order[0]][order[1]];
  }
  for (int a = 0; a < 3; ++a) {
    for (const int step : {1, 2}) CHECK(std::abs(counts[a][(a + step) % 3] - 300) < 60);
  }
}

TEST_CASE("shuffled rows stay whole and beside their labels, in any layout") {
  for (const int width : {1, 3, 5, 16, 37, 3000}) {
    for (const DType dtype : {DType::uint8, DType::float32}) {
      const Tensor wide = cast(sample({20, width}, width) * 30 + 100, dtype);
      for (const Tensor& x : {wide, transpose(contiguous(transpose(wide)))}) {
        for (const Batch& batch :
             Dataset::from_tensor_slices(x, arange(20)).shuffle(20).batch(15)) {
          for (int64_t i = 0; i < batch.size(); ++i) {
            const Batch one = batch.slice(i, i + 1);
            const int row = one.y[0].item<int>();
            CHECK_SAME(one.x[0], Batch{wide}.slice(row, row + 1).x[0]);
          }
        }
      }
    }
  }
}

TEST_CASE("a mapped function draws the same numbers with and without prefetch") {
  const Dataset noisy = streamed(9).map([](const Batch& /*one*/) {
    return Batch{tensor(static_cast<int>(random::default_generator().bits() >> 40))};
  });
  random::seed(5);
  const Values direct = values_of(noisy);
  CHECK(direct[0] != direct[1]);
  CHECK(values_of(noisy) != direct);
  random::seed(5);
  CHECK(values_of(noisy.prefetch(3)) == direct);
}

TEST_CASE("what a producer throws reaches the reader, after the elements before it") {
  const Dataset failing = streamed(9).map([](const Batch& one) {
    if (one.x[0].item<int>() == 3) throw std::runtime_error("bad record");
    return one;
  });
  const Dataset::Reader next = failing.prefetch(8).read({});
  for (int i = 0; i < 3; ++i) CHECK(next().value().x[0].item<int>() == i);
  CHECK_THROWS_WITH_AS(next(), "bad record", std::runtime_error);
}

TEST_CASE("an endless stream is read only as far as the buffers reach") {
  std::atomic<int> produced = 0;
  const Dataset endless = Dataset::from_generator([&] { return Batch{tensor(produced++)}; });
  {
    const Dataset::Reader next = endless.shuffle(10).batch(4).prefetch(2).read({});
    CHECK(next().value().size() == 4);
    while (produced < 9 + 3 * 4) std::this_thread::yield();
  }
  CHECK(produced == 9 + 3 * 4);
}

TEST_CASE("a shard of a function computes only its own elements") {
  Values asked;
  const Dataset all = Dataset::from_function(6, [&](int64_t i) {
    asked.push_back(static_cast<int>(i));
    return Batch{tensor(i)};
  });
  CHECK(values_of(all.shard(2, 1).batch(2)) == Values{1, 3, 5});
  CHECK(asked == Values{1, 3, 5});
  CHECK(all.shard(2, 1).batch(2).is_sharded());
}

TEST_CASE("names survive batching") {
  const Dataset named = Dataset::from_tensor_slices({{"a", arange(4)}, {"b", arange(4) * 2}});
  const Batch batch = *named.map([](const Batch& one) { return one; }).batch(4).begin();
  CHECK_SAME(batch.x["b"], arange(4) * 2);
  CHECK_ERROR("no tensor \"c\"; the names are [a, b]", batch.x["c"]);
}

TEST_CASE("bad datasets are refused") {
  CHECK_ERROR("x has 4 samples but y has 3", Dataset::from_tensor_slices(arange(4), arange(3)));
  CHECK_ERROR("x is a scalar", Dataset::from_tensor_slices(tensor(1)));
  CHECK_ERROR("map: the function is empty", streamed(1).map(nullptr));
  CHECK_ERROR("batch_size is 0", streamed(1).batch(0));
  CHECK_ERROR("index is 2", streamed(1).shard(2, 2));
  CHECK_ERROR("two tensors are named \"a\"", TensorGroup({{"a", arange(1)}, {"a", arange(1)}}));
  const Dataset ragged = Dataset::from_function(2, [](int64_t i) { return Batch{arange(i + 1)}; });
  CHECK_ERROR("int32 [1] in one sample and int32 [2] in another", values_of(ragged.batch(2)));
}
