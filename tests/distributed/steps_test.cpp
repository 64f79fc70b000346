// The ranks take the steps that one process would. 17 samples in batches of 8 make shares that are
// uneven on three ranks, and then empty on all but the first.
#include "ranks.hpp"

using namespace reel;
using namespace reel::layers;
using namespace reel::testing;

namespace {

/// Unlike Adam's, its steps show a gradient that is wrong by a constant factor.
Optimizer plain_descent() { return optimizers::SGD({.learning_rate = 0.1, .momentum = 0.5}); }

Loss from_logits(losses::Reduction reduction = {}) {
  return losses::SparseCategoricalCrossentropy({.from_logits = true, .reduction = reduction});
}

Tensors fitted(const Model& model, const Replicas& replicas, const CompileOptions& options,
               const Batch& data) {
  model.compile(on(replicas, options));
  return outcome_of(model, model.fit(data.x, data.y,
                                     {.batch_size = 8,
                                      .epochs = 2,
                                      .verbose = 0,
                                      .validation_data = {data.x, data.y, data.sample_weight},
                                      .sample_weight = data.sample_weight}));
}

Model regularized() {
  return Sequential({Input({4}),
                     Dense(8, {.activation = "tanh",
                               .kernel_regularizer = regularizers::L2(),
                               .activity_regularizer = regularizers::L1()}),
                     BatchNormalization({.synchronized = true}), Dense(3)});
}

/// Sequences of 5 tokens, in which 0 is padding, of lengths that differ between the shares.
Tensor padded_tokens() {
  const Tensor steps = reshape(arange(5), {1, 5});
  const Tensor samples = reshape(arange(17), {17, 1});
  return where(steps <= mod(samples * samples, 5), 1 + mod(samples + 2 * steps, 6), 0);
}

}  // namespace

TEST_CASE("with sample weights, regularization and synchronized statistics, by every reduction") {
  const Points points(17);
  for (const char* reduction : {"sum_over_batch_size", "mean_with_sample_weight", "sum"}) {
    CAPTURE(reduction);
    check_matches_one_process([&](const Replicas& replicas) {
      return fitted(regularized(), replicas,
                    {.optimizer = plain_descent(),
                     .loss = from_logits(reduction),
                     .metrics = {"accuracy"},
                     .weighted_metrics = {"accuracy"}},
                    {points.x, points.y, linspace(0, 1, 17)});
    });
  }
}

TEST_CASE("with gradients in buckets of any size, overlapping the backward pass or not") {
  const Points points(17);
  for (const bool overlap : {false, true}) {
    for (const int64_t bucket_bytes : {1, 150, 4 << 20}) {
      check_matches_one_process(
          [&](const Replicas& replicas) {
            const Optimizer clipping =
                optimizers::SGD({.learning_rate = 0.1, .global_clipnorm = 0.5});
            return fitted(regularized(), replicas, {.optimizer = clipping, .loss = from_logits()},
                          {points.x, points.y});
          },
          {.bucket_bytes = bucket_bytes, .overlap = overlap});
    }
  }
}

TEST_CASE("with masks, through recurrent and attention layers") {
  const Tensor tokens = padded_tokens();
  check_matches_one_process([&](const Replicas& replicas) {
    const Tensor input = Input({5}, {.dtype = DType::int32});
    Tensor h = Embedding(
        7, 4, {.embeddings_initializer = initializers::GlorotUniform(), .mask_zero = true})(input);
    h = GRU(4, {.return_sequences = true})(Bidirectional(LSTM(2, {.return_sequences = true}))(h));
    h = LayerNormalization()(Add()({h, MultiHeadAttention(2, 2)({h, h})}));
    return fitted({input, Dense(3)(h)}, replicas,
                  {.optimizer = plain_descent(), .loss = from_logits(), .metrics = {"accuracy"}},
                  {tokens, mod(tokens, 3), linspace(0.5, 1, 17)});
  });
}

TEST_CASE("through convolutions") {
  check_matches_one_process([](const Replicas& replicas) {
    const Model model = Sequential({Input({8, 8, 2}), Conv2D(4, 3, {.activation = "relu"}),
                                    MaxPooling2D(), SeparableConv2D(4, 2), Flatten(), Dense(3)});
    return fitted(model, replicas, {.optimizer = plain_descent(), .loss = from_logits()},
                  {sample({17, 8, 8, 2}, 1), Points(17).y});
  });
}

TEST_CASE("with several outputs, and metrics that are no means") {
  const Points points(17);
  check_matches_one_process([&](const Replicas& replicas) {
    const Tensor input = Input({4});
    const Model model(input, {Dense(3, {.activation = "softmax", .name = "kind"})(input),
                              Dense(2, {.name = "place"})(input)});
    return fitted(
        model, replicas,
        {.optimizer = plain_descent(),
         .loss = {{"kind", Loss("categorical_crossentropy")}, {"place", Loss("huber")}},
         .loss_weights = {{"kind", 1.0}, {"place", 0.5}},
         .metrics = {{"kind", Metrics{metrics::AUC(), metrics::F1Score(), metrics::Precision()}},
                     {"place", Metrics{metrics::R2Score(), metrics::RootMeanSquaredError()}}}},
        {points.x, {one_hot(points.y, 3), sample({17, 2}, 5)}});
  });
}

TEST_CASE("in single steps, from weights that are not yet built") {
  const Points points(1);
  const Points more(7, 2);
  check_matches_one_process([&](const Replicas& replicas) {
    const Model model = Sequential({Dense(8, {.activation = "tanh"}), Dense(3)});
    model.compile(on(replicas));
    const Tensor logs =
        tensor({model.train_on_batch(points.x, points.y).at("loss"),
                model.train_on_batch(more.x, more.y).at("accuracy"),
                model.test_on_batch(more.x, more.y).at("loss"),
                model.evaluate(more.x, more.y, {.batch_size = 2, .verbose = 0}).at("loss")});
    return Tensors{logs, model.predict(more.x)};
  });
}

TEST_CASE("from shards, of which a rank reads only its own") {
  const Points points(13);
  check_matches_one_process([&](const Replicas& replicas) {
    const Dataset samples = Dataset::from_function(13, [&](int64_t index) {
      CHECK(index % replicas.size() == replicas.rank());
      return Batch{points.x(index), points.y(index)};
    });
    const Dataset batches =
        samples.shard(replicas.size(), replicas.rank()).batch(6 / replicas.size());
    const Model model = regularized();
    model.compile(on(replicas, {.optimizer = plain_descent(), .loss = from_logits()}));
    return outcome_of(model,
                      model.fit(batches, {.epochs = 2, .verbose = 0, .validation_data = batches}));
  });
}

TEST_CASE("in a loop of one's own") {
  const Points points(17);
  const Batch all{points.x, points.y, linspace(0, 1, 17)};
  check_matches_one_process([&](const Replicas& replicas) {
    const Model model = regularized();
    const Variables weights = model.trainable_weights();
    const Optimizer optimizer = plain_descent();
    const CompiledLoss loss(from_logits());
    const Metric accuracy = "accuracy";
    replicas.synchronize(model);
    replicas.distribute(loss);

    for (int64_t begin = 0; begin < 17; begin += 8) {
      const Batch batch = replicas.share_of(all.slice(begin, std::min<int64_t>(begin + 8, 17)));
      const CallContext context(
          {.training = true, .sum_across_replicas = replicas.sum_across_replicas()});
      GradientTape tape;
      const Tensor scores = model(batch.x.only());
      Tensors penalties = model.regularization_losses();
      penalties.append_range(context.losses());
      const Tensor share =
          loss(batch.y.only(), scores,
               {.sample_weights = batch.sample_weight.only(), .regularization = penalties});
      optimizer.apply(replicas.gradient(tape, share, weights), weights);
      accuracy.update_state(batch.y.only(), scores);
    }
    Tensors outcome = model.get_weights();
    for (const Metric& metric : {loss.metrics()[0], accuracy})
      outcome.push_back(replicas.merged(metric).result());
    return outcome;
  });
}
