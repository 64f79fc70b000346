#include <algorithm>
#include <stdexcept>
#include <thread>

#include "fixtures.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

/// A model whose steps only note the first input of each sample.
Model recorder(std::vector<int>& seen) {
  Model model = line();
  model.compile({.train_step = [&](const Step& /*step*/, const Batch& batch) {
    for (const int value : batch.x[0].to_vector<int>()) seen.push_back(value);
  }});
  return model;
}

}  // namespace

TEST_CASE("fit learns, and evaluate and predict agree with its validation") {
  const Points points(200);
  const Points held_out(50, 2);
  const Model model = classifier();
  const History history =
      model.fit(points.x, points.y,
                {.epochs = 15, .verbose = 0, .validation_data = {held_out.x, held_out.y}});
  CHECK(history.epoch().size() == 15);
  CHECK(history.at("val_accuracy").back() > 0.85);
  const Logs logs = model.evaluate(held_out.x, held_out.y, {.batch_size = 7, .verbose = 0});
  CHECK(logs.at("loss") == doctest::Approx(history.at("val_loss").back()));
  const Tensor right = equal(argmax(model.predict(held_out.x), -1), held_out.y);
  CHECK(mean(cast(right, DType::float64)).item<double>() == doctest::Approx(logs.at("accuracy")));
  CHECK_CLOSE(model.predict(held_out.samples().batch(9)), model(held_out.x));
}

TEST_CASE("fit takes the steps that train_on_batch would, from tensors or from a stream") {
  const Points points(20);
  const Model stepped = noisy_classifier();
  for (const Batch& batch : points.samples().batch(8).repeat(2))
    stepped.train_on_batch(batch.x, batch.y);

  const Model fitted = noisy_classifier();
  fitted.fit(points.x, points.y,
             {.batch_size = 8,
              .epochs = 2,
              .verbose = 0,
              .validation_data = {points.x, points.y},
              .shuffle = false});
  CHECK_ALL_SAME(state_of(fitted), state_of(stepped));

  const Model streamed = noisy_classifier();
  const Dataset stream = Dataset::from_reader([&] { return points.samples().read({}); });
  streamed.fit(stream.batch(8).prefetch(), {.epochs = 2, .verbose = 0});
  CHECK_ALL_SAME(state_of(streamed), state_of(stepped));
}

TEST_CASE("one seed gives the same bits on any number of threads") {
  const Tensor x = sample({256, 300}, 1);
  const auto train = [&](int threads) {
    const ThreadCount count(threads);
    random::seed(4);
    const Model model = Sequential(
        {layers::Dense(200, {.activation = "relu"}), layers::Dropout(0.3), layers::Dense(3)});
    model.compile(classifying());
    model.fit(x, Points(256).y, {.batch_size = 128, .epochs = 2, .verbose = 0});
    return state_of(model);
  };
  CHECK_ALL_SAME(train(3), train(1));
}

TEST_CASE("each epoch sees every training sample once, in a new order") {
  std::vector<int> seen;
  random::seed(1);
  recorder(seen).fit(arange(30), {}, {.batch_size = 7, .epochs = 2, .verbose = 0});
  REQUIRE(seen.size() == 60);
  const Tensor epochs = tensor(seen, {2, 30});
  CHECK(!difference(epochs(0), epochs(1)).empty());
  CHECK_SAME(sort(epochs), broadcast_to(arange(30), {2, 30}));
}

TEST_CASE("with steps_per_epoch an epoch goes on where the last one stopped") {
  std::vector<int> seen;
  const History history =
      recorder(seen).fit(Dataset::from_tensor_slices(arange(5)).batch(2),
                         {.epochs = 5, .verbose = 0, .initial_epoch = 3, .steps_per_epoch = 2});
  CHECK(seen == std::vector{0, 1, 2, 3, 4, 0, 1});
  CHECK(history.epoch() == std::vector<int64_t>{3, 4});
}

TEST_CASE("validation takes the end of the data, as often and as much as asked") {
  const Tensor y = tensor({0.0F, 0.0F, 2.0F, 4.0F});
  const auto val_loss = [&](FitOptions options) {
    options.verbose = 0;
    options.validation_split = 0.5;
    return line().fit(ones({4, 1}), y, options).at("val_loss");
  };
  CHECK(val_loss({}) == std::vector{10.0});
  CHECK(val_loss({.validation_steps = 1, .validation_batch_size = 1}) == std::vector{4.0});
  CHECK(val_loss({.epochs = 5, .validation_freq = 2}).size() == 2);
}

TEST_CASE("class weights are sample weights by label") {
  const Points points(20);
  const Tensor weights = take(tensor({1.0F, 3.0F, 0.5F}), points.y);
  const ClassWeights by_class{{1, 3}, {2, 0.5}};
  const auto expected =
      classifier()
          .fit(points.x, points.y, {.verbose = 0, .shuffle = false, .sample_weight = weights})
          .at("loss");
  CHECK(classifier()
            .fit(points.samples().batch(32), {.verbose = 0, .class_weight = by_class})
            .at("loss") == expected);
  const Model hot = classifier({.loss = losses::CategoricalCrossentropy({.from_logits = true})});
  CHECK(hot.test_on_batch(points.x, one_hot(points.y, 3), {.class_weight = by_class}).at("loss") ==
        doctest::Approx(expected[0]));
}

TEST_CASE("fit does not copy the data") {
  const Tensor x = zeros({2000, 1000});
  const Model model = Sequential({Input({1000}), layers::Dense(1)});
  model.compile({.loss = "mse"});
  release_cached_memory();
  const size_t before = memory_stats().bytes_in_use;
  model.fit(x, zeros({2000}), {.verbose = 0, .validation_split = 0.25});
  CHECK(memory_stats().peak_bytes_in_use - before < x.size() * sizeof(float) / 10);
}

TEST_CASE("what is wrong with a fit is found before any weight changes") {
  const Points points(10);
  const Tensor& x = points.x;
  const Tensor& y = points.y;
  const Model model = noisy_classifier();
  const Tensors before = model.get_weights();
  const Dataset nothing = Dataset::from_generator([] { return std::nullopt; });

  CHECK_ERROR("fit: the model is not compiled", Model(Layer(model)).fit(x, y));
  CHECK_ERROR("x has 10 samples but y has 9", model.fit(x, Points(9).y));
  CHECK_ERROR("sample_weight has 3", model.fit(x, y, {.sample_weight = ones({3})}));
  CHECK_ERROR("the training data is empty", model.fit(zeros({0, 4}), zeros({0})));
  CHECK_ERROR("the training data is empty", model.fit(nothing));
  CHECK_ERROR("the validation data is empty",
              model.fit(x, y, {.validation_data = points.samples().take(0)}));
  CHECK_ERROR("validation data: x has 10 samples but y has 9",
              model.fit(x, y, {.validation_data = {x, Points(9).y}}));
  CHECK_ERROR("validation data: ", model.fit(x, y, {.validation_data = {zeros({10, 5}), y}}));
  CHECK_ERROR("needs batch()", model.fit(points.samples()));
  CHECK_ERROR(
      "EarlyStopping: there is no metric to monitor called \"acc\"; the names are [loss, accuracy]",
      model.fit(x, y, {.callbacks = {callbacks::EarlyStopping({.monitor = "acc"})}}));
  CHECK_ERROR("fit has no validation_data",
              model.fit(x, y, {.callbacks = {callbacks::ReduceLROnPlateau()}}));
  CHECK_ERROR("batch_size is 0", model.fit(x, y, {.batch_size = 0}));
  CHECK_ERROR("batch_size is for tensors", model.fit(points.samples().batch(2), {.batch_size = 2}));
  CHECK_ERROR("validation_split is 1", model.fit(x, y, {.validation_split = 1}));
  CHECK_ERROR("validation_split 0.95 of 10", model.fit(x, y, {.validation_split = 0.95}));
  CHECK_ERROR("not both", model.fit(x, y, {.class_weight = {{0, 2}}, .sample_weight = ones({10})}));
  CHECK_ERROR("undefined", Model().fit(x, y));
  CHECK_ALL_SAME(model.get_weights(), before);
  CHECK(model.optimizer().iterations() == 0);
}

TEST_CASE("predict refuses data whose features it would take for samples") {
  const Model model = Sequential({layers::Dense(3)});
  CHECK_ERROR("a Dataset needs batch()", model.predict(Points(5).samples()));
  CHECK_ERROR("8 samples gave 6 results", model.predict(ones({8}), {.batch_size = 4}));
}

TEST_CASE("a dataset with no end needs a number of steps") {
  const Model model = classifier();
  const Dataset endless = Points(4).samples().repeat().skip(1).shuffle(3).batch(2).prefetch();
  CHECK_ERROR("so steps_per_epoch is needed", model.fit(endless, {.epochs = 2}));
  CHECK_ERROR("so validation_steps is needed",
              model.fit(endless.take(2), {.validation_data = endless}));
  CHECK_ERROR("so steps is needed", model.evaluate(endless));
  CHECK_ERROR("so steps is needed", model.predict(endless));
  CHECK(model.predict(endless, {.steps = 3}).shape(0) == 6);
  CHECK_ERROR("verbose is 3", model.predict(endless.take(1), {.verbose = 3}));
}

TEST_CASE("a producer's exception ends the fit after the steps before it") {
  const Points points(4);
  const Dataset failing = Dataset::from_generator([&, left = 2]() mutable {
    if (left-- == 0) throw std::runtime_error("disk on fire");
    return Batch{points.x, points.y};
  });
  const Model model = classifier();
  CHECK_THROWS_WITH(model.fit(failing.prefetch(), {.verbose = 0}), "disk on fire");
  CHECK(model.optimizer().iterations() == 2);
  CHECK(model.fit(points.x, points.y, {.verbose = 0}).epoch().size() == 1);
}

TEST_CASE("fit ends on the moving average of the weights, if the optimizer keeps one") {
  const Model model = line();
  model.compile(
      {.optimizer = optimizers::SGD({.learning_rate = 0.25, .use_ema = true, .ema_momentum = 0.5}),
       .loss = "mse"});
  model.fit(ones({1, 1}), ones({1}), {.epochs = 2, .verbose = 0});
  CHECK(weight_of(model) == doctest::Approx((0.5 + 0.75) / 2));
}

TEST_CASE("several threads may predict at once, even with a model that is not built") {
  const Tensor x = Points(300).x;
  const Model model = Sequential({layers::Dense(8), layers::Dropout(0.5), layers::Dense(3)});
  Tensors results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Tensor& result : results) threads.emplace_back([&] { result = model.predict(x); });
  for (std::thread& thread : threads) thread.join();
  for (const Tensor& result : results) CHECK_CLOSE(result, model(x));
}

TEST_CASE("progress is a bar on a terminal, and plain lines elsewhere") {
  const Points points(40);
  const auto printed = [&](int verbose, bool terminal) {
    return output_of(
        [&] {
          classifier().fit(points.x, points.y, {.batch_size = 10, .epochs = 2, .verbose = verbose});
        },
        terminal);
  };
  const std::string bar = printed(1, true);
  for (const char* part :
       {"\r\x1b[KEpoch 1/2 1/4 [===         ] ", " left - loss: ", "Epoch 2/2 - 4/4 - "}) {
    CHECK_MESSAGE(bar.contains(part), bar);
  }
  const std::string plain = printed(1, false);
  CHECK(std::ranges::count(plain, '\n') == 2);
  CHECK(plain.find_first_of("\r\x1b") == std::string::npos);
  CHECK(plain.contains(" - accuracy: 0."));
  CHECK(!printed(2, true).contains('\x1b'));
  CHECK(printed(0, true).empty());
  CHECK(output_of([] { classifier().summary(); }).contains("67"));
}
