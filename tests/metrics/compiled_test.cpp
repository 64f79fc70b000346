#include <barrier>
#include <numeric>
#include <reel/metrics.hpp>
#include <thread>

#include "losses/data.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

using Report = std::vector<std::pair<std::string, double>>;

Report report_of(const Metrics& all) {
  Report report;
  for (const Metric& metric : all)
    report.emplace_back(metric.name(), metric.result().item<double>());
  return report;
}

/// A batch whose mean absolute error against zeros is `value`.
Tensor level(double value, int64_t size = 2) { return full({size}, value); }

/// Lets some threads add a number up, as the replicas of a model would.
class Replicas {
 public:
  explicit Replicas(int count) : parts_(count), barrier_(count) {}

  double sum(size_t rank, double part) {
    parts_[rank] = part;
    barrier_.arrive_and_wait();
    const double total = std::accumulate(parts_.begin(), parts_.end(), 0.0);
    barrier_.arrive_and_wait();
    return total;
  }

 private:
  std::vector<double> parts_;
  std::barrier<> barrier_;
};

}  // namespace

TEST_CASE("the total is the weighted losses plus regularization") {
  const CompiledLoss compiled(
      {{.name = "a", .loss = "mae"}, {.name = "free"}, {.loss = "mse", .weight = 0.5}});
  CHECK(compiled.metrics().empty());
  const Differentiated found = differentiate(level(3), [&](const Tensor& x) {
    return compiled({level(0), {}, level(0)}, {x, x, x}, {.regularization = {tensor(1.0), x}});
  });
  CHECK_SAME(found.value, tensor(3 + 4.5 + 1 + 6));
  CHECK_SAME(found.gradient, level(0.5 + 1.5 + 1));
  CHECK(report_of(compiled.metrics()) ==
        Report{{"loss", 14.5}, {"a_loss", 3}, {"output_3_loss", 9}});
}

TEST_CASE("one loss serves all outputs, and a single output has only the total") {
  const CompiledLoss several("mae");
  several({level(0), level(0)}, {level(1), level(2)});
  CHECK(report_of(several.metrics()) ==
        Report{{"loss", 3}, {"output_1_loss", 1}, {"output_2_loss", 2}});
  CHECK_ERROR("y_pred has 1 tensors, but there are 2 outputs", several(level(0), level(1)));

  const CompiledLoss single(losses::MeanAbsoluteError({.reduction = "none"}));
  CHECK_SAME(single(level(0), level(1)), tensor(2.0));
  CHECK(report_of(single.metrics()) == Report{{"loss", 2}});
}

TEST_CASE("outputs, weights and masks go by name in any order") {
  const CompiledLoss compiled(
      {{.name = "a", .loss = "mae"}, {.name = "b", .loss = "mae"}, {.name = "c"}});
  const PerOutput y_true = {{"b", level(1)}, {"a", level(0)}};
  const PerOutput y_pred = {{"c", level(9)}, {"a", tensor<float>({1, 7})}, {"b", level(3)}};
  compiled(y_true, y_pred,
           {.sample_weights = {{"b", level(2)}}, .masks = {{"a", tensor<bool>({true, false})}}});
  CHECK(report_of(compiled.metrics()) == Report{{"loss", 5}, {"a_loss", 1}, {"b_loss", 4}});
  CHECK_ERROR("sample_weights names \"d\", but the outputs are a, b, c",
              compiled(y_true, y_pred, {.sample_weights = {{"d", level(2)}}}));
  CHECK_ERROR("b: mean_absolute_error: y_true is an undefined",
              compiled({{"a", level(0)}}, y_pred));
  CHECK_ERROR("\"a\" is given twice", compiled({{"a", level(0)}, {"a", level(0)}}, y_pred));

  const CompiledLoss unnamed("mae");
  unnamed(y_true, {{"a", level(1)}, {"b", level(3)}});
  CHECK(report_of(unnamed.metrics()) == Report{{"loss", 3}, {"a_loss", 1}, {"b_loss", 2}});
}

TEST_CASE("invalid outputs are refused at construction") {
  CHECK_ERROR("two outputs are named \"a\"", CompiledLoss({{.name = "a"}, {.name = "a"}}));
  CHECK_ERROR("weight is nan", CompiledLoss({{.loss = "mse", .weight = testing::nan}}));
}

TEST_CASE("with nothing to add up the loss is a zero scalar") {
  CHECK_SAME(CompiledLoss()({}, level(1)), tensor(0.0));
  CHECK_SAME(CompiledLoss()({}, {}), tensor(0.0));
  CHECK_SAME(CompiledLoss()({}, {}, {.regularization = {tensor(2)}}), tensor(2.0));
}

TEST_CASE("losses of different dtypes are added in their common one") {
  const CompiledLoss compiled(
      {{.loss = losses::MeanAbsoluteError({.dtype = DType::float16})}, {.loss = "mae"}});
  CHECK_SAME(compiled({level(0), level(0)}, {level(1), doubles({1e-10, 1e-10})}),
             number(1 + 1e-10));
}

TEST_CASE("an output of weight 0 adds exactly 0") {
  const CompiledLoss compiled({{.loss = "mae"}, {.loss = "mse", .weight = 0}});
  const Differentiated found = differentiate(
      level(1), [&](const Tensor& x) { return compiled({level(0), level(0)}, {x, x + inf}); });
  CHECK_SAME(found.value, tensor(1.0));
  CHECK_SAME(found.gradient, level(0.5));
}

TEST_CASE("each output's logits reach its loss") {
  const CompiledLoss compiled({{.name = "a", .loss = "mae"}, {.name = "b", .loss = "bce"}});
  const Tensor x = level(-500);
  CHECK_SAME(compiled({level(0), level(1)}, {{"b", sigmoid(x)}, {"a", level(1)}},
                      {.logits = {{x, "sigmoid"}, {}}}),
             tensor(501.0));
}

TEST_CASE("each batch counts by its size") {
  const CompiledLoss compiled("mae");
  compiled(level(0, 3), level(1, 3));
  compiled(level(0, 0), level(9, 0));
  compiled(level(0, 1), level(5, 1));
  CHECK(report_of(compiled.metrics()) == Report{{"loss", 2}});
  compiled.reset_state();
  CHECK(report_of(compiled.metrics()) == Report{{"loss", 0}});
}

TEST_CASE("a call that throws or is rolled back leaves no trace") {
  const CompiledLoss compiled("mae");
  const auto step = [&](double value, int64_t second_size = 2) {
    compiled({level(0), level(0)}, {level(value), level(value, second_size)});
  };
  CHECK_ERROR("no mark", compiled.roll_back());
  CHECK_THROWS_AS(step(1, 3), ShapeError);
  CHECK(compiled.metrics().empty());
  compiled.mark();
  step(1);
  compiled.roll_back();
  CHECK(compiled.metrics().empty());

  step(1);
  const Report before = report_of(compiled.metrics());
  CHECK_THROWS_AS(step(5, 3), ShapeError);
  CHECK(report_of(compiled.metrics()) == before);
  compiled.mark();
  step(5);
  compiled.roll_back();
  CHECK(report_of(compiled.metrics()) == before);
}

TEST_CASE("replicas with uneven or empty shards take the step of the whole batch") {
  const Tensor x = reals({7, 3}, 1);
  const Tensor kernel = reals({3, 4}, 2);
  const Tensor labels = tensor<int>({0, 1, 2, 3, 1, 1, 0});
  const Tensor targets = reals({7, 4}, 3);
  const Tensor weights = doubles({1, 2, 0, 3, 0.5, 1, 4});
  const Tensor mask = tensor<bool>({false, true, true, true, false, true, true});
  const Slice shards[] = {{0, 1}, {1, 1}, {1, 5}, {5, 7}};

  for (const char* reduction : {"sum_over_batch_size", "mean_with_sample_weight", "sum"}) {
    INFO(std::string(reduction));
    const auto compile = [&] {
      return CompiledLoss({{.loss = losses::SparseCategoricalCrossentropy(
                                {.from_logits = true, .ignore_class = 1, .reduction = reduction})},
                           {.loss = losses::Huber({.reduction = reduction}), .weight = 0.5}});
    };
    const auto step = [&](const CompiledLoss& compiled, const Slice& part) {
      return differentiate(kernel, [&](const Tensor& w) {
        const Tensor y = matmul(x(part), w);
        return compiled({labels(part), targets(part)}, {y, y},
                        {.sample_weights = {weights(part), weights(part)},
                         .masks = {{}, mask(part)},
                         .regularization = {l2_loss(w), mean(square(y))}});
      });
    };
    const CompiledLoss alone = compile();
    const Differentiated whole = step(alone, {});

    Replicas replicas(std::size(shards));
    std::vector<CompiledLoss> compiled(std::size(shards));
    std::vector<Differentiated> shares(std::size(shards));
    std::vector<std::thread> threads;
    for (size_t rank = 0; rank < std::size(shards); ++rank) {
      compiled[rank] = compile();
      compiled[rank].distribute([&, rank](double part) { return replicas.sum(rank, part); });
      threads.emplace_back([&, rank] { shares[rank] = step(compiled[rank], shards[rank]); });
    }
    for (std::thread& thread : threads) thread.join();

    for (size_t rank = 1; rank < shares.size(); ++rank) {
      shares[0].value += shares[rank].value;
      shares[0].gradient += shares[rank].gradient;
      for (size_t i = 0; i < 3; ++i)
        compiled[0].metrics()[i].merge_state(compiled[rank].metrics()[i]);
    }
    CHECK_CLOSE(shares[0].value, whole.value, 1e-12);
    CHECK_CLOSE(shares[0].gradient, whole.gradient, 1e-12);
    for (size_t i = 0; i < 3; ++i)
      CHECK_CLOSE(compiled[0].metrics()[i].result(), alone.metrics()[i].result(), 1e-12);
  }
}

TEST_CASE("only the weighted metrics see the weights, and all see the masks") {
  const metrics::MeanAbsoluteError error({.name = "mae"});
  const CompiledMetrics compiled({{.metrics = {error, "mae"}, .weighted_metrics = {error, "mse"}}});
  CHECK(compiled.metrics().empty());
  compiled.update_state(
      level(0, 3), tensor<float>({1, 3, 9}),
      {.sample_weights = tensor<float>({3, 1, 1}), .masks = tensor<bool>({true, true, false})});
  CHECK(report_of(compiled.metrics()) ==
        Report{{"mae", 2}, {"mae_1", 2}, {"weighted_mae", 1.5}, {"mse", 3}});
  CHECK(error.result().item<double>() == 2);
  compiled.reset_state();
  CHECK(error.result().item<double>() == 0);
}

TEST_CASE("several outputs each get their own metrics") {
  const CompiledMetrics shared({{.metrics = {"mae"}}});
  shared.update_state({level(0), level(0)}, {level(1), level(2)});
  CHECK(report_of(shared.metrics()) == Report{{"output_1_mae", 1}, {"output_2_mae", 2}});

  const CompiledMetrics named({{.name = "a"}, {.name = "b", .weighted_metrics = {"mse"}}});
  named.update_state({{"b", level(0)}}, {level(1), level(2)});
  CHECK(report_of(named.metrics()) == Report{{"b_mse", 4}});
}

TEST_CASE("an update that throws or is rolled back changes no metric") {
  const metrics::F1Score score({.average = "micro", .threshold = 0});
  const CompiledMetrics compiled({{.metrics = {"mae", score, metrics::Precision()}}});
  CHECK_ERROR("y_pred holds 5", compiled.update_state(level(1), level(5)));
  CHECK(score.state().empty());
  compiled.mark();
  compiled.update_state(level(1), level(0.75));
  compiled.roll_back();
  CHECK(score.state().empty());

  compiled.update_state(level(1), level(0.75));
  const Report before = report_of(compiled.metrics());
  CHECK(before == Report{{"mae", 0.25}, {"f1_score", 1}, {"precision", 1}});
  CHECK_THROWS_AS(compiled.update_state(level(0), level(5)), ValueError);
  CHECK(report_of(compiled.metrics()) == before);
  compiled.mark();
  compiled.update_state(level(0), level(1));
  compiled.roll_back();
  CHECK(report_of(compiled.metrics()) == before);
}
