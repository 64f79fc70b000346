// The rules that hold for every loss, each checked on all of them.
#include "data.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

enum Form : uint8_t {
  /// A mean over the last axis, so that a vector is a batch of scalars.
  elementwise,
  /// One value from the whole of the last axis.
  by_row,
  /// One value from all that a sample has.
  by_sample,
  /// A sample's value depends on the other samples.
  by_batch,
};

struct Row {
  const char* class_name;
  const char* options;
  Maker truth;
  Maker guess;
  Form form;

  Loss loss(const char* reduction = "sum_over_batch_size") const {
    return Loss::from_config(
        config_for(class_name, options, Config::object({{"reduction", reduction}})));
  }
  losses::Batch batch(const Shape& shape = {6, 4}) const {
    return {truth(shape, 1), guess(shape, 2)};
  }
};

constexpr const char* logits = R"({"from_logits": true})";

// clang-format off
constexpr Row rows[] = {
    {"MeanSquaredError", "{}", reals, reals, elementwise},
    {"MeanAbsoluteError", "{}", reals, reals, elementwise},
    {"MeanAbsolutePercentageError", "{}", counts, reals, elementwise},
    {"MeanSquaredLogarithmicError", "{}", counts, counts, elementwise},
    {"Huber", R"({"delta": 0.7})", reals, reals, elementwise},
    {"LogCosh", "{}", reals, reals, elementwise},
    {"Hinge", "{}", bits, reals, elementwise},
    {"SquaredHinge", "{}", bits, reals, elementwise},
    {"Poisson", "{}", counts, counts, elementwise},
    {"LogPoisson", R"({"compute_full_loss": true})", counts, reals, elementwise},
    {"BinaryCrossentropy", R"({"label_smoothing": 0.1})", bits, fractions, elementwise},
    {"BinaryCrossentropy", logits, bits, reals, elementwise},
    {"BinaryFocalCrossentropy", R"({"apply_class_balancing": true})", bits, fractions, elementwise},
    {"BinaryFocalCrossentropy", R"({"from_logits": true, "gamma": 0.5})", bits, reals, elementwise},
    {"CosineSimilarity", "{}", reals, reals, by_row},
    {"CategoricalHinge", "{}", one_hots, reals, by_row},
    {"KLDivergence", "{}", simplex, simplex, by_row},
    {"CategoricalCrossentropy", R"({"label_smoothing": 0.1})", one_hots, simplex, by_row},
    {"CategoricalCrossentropy", logits, one_hots, reals, by_row},
    {"CategoricalFocalCrossentropy", R"({"alpha": [1, 2, 3, 4]})", one_hots, simplex, by_row},
    {"CategoricalFocalCrossentropy", R"({"from_logits": true, "gamma": 1.5})", one_hots, reals, by_row},
    {"SparseCategoricalCrossentropy", "{}", classes, simplex, by_row},
    {"SparseCategoricalCrossentropy", logits, classes, reals, by_row},
    {"CategoricalGeneralizedCrossEntropy", R"({"q": 0.7})", classes, simplex, by_row},
    {"Dice", R"({"axis": -1})", bits, fractions, by_row},
    {"Tversky", R"({"alpha": 0.3, "beta": 0.9, "axis": -1})", bits, fractions, by_row},
    {"L2Loss", "{}", reals, reals, by_sample},
    {"MeanPairwiseSquaredError", "{}", reals, reals, by_sample},
    {"CTC", "{}", transcripts, frames, by_sample},
    {"Circle", R"({"gamma": 4})", two_groups, directions, by_batch},
};
// clang-format on

void for_each_loss(const std::function<void(const Row&)>& check, Form most = by_batch) {
  for (const Row& row : rows) {
    INFO(std::string(row.class_name), " ", std::string(row.options));
    if (row.form <= most) check(row);
  }
}

Tensor some_weights() { return doubles({2, 0, 1, 0.5, 3, 1}); }
Tensor some_mask() { return tensor<bool>({true, true, false, true, true, false}); }

}  // namespace

TEST_CASE("every loss has the gradients of its value, to the second order") {
  for_each_loss([](const Row& row) {
    const losses::Batch batch = row.batch();
    const Loss loss = row.loss();
    const auto of_prediction = [&](const Tensors& x) {
      return loss(batch.y_true, x[0], some_weights());
    };
    CHECK(
        check_gradients(of_prediction, {batch.y_pred}, {.order = 2, .most_elements = 6}).failure ==
        "");
  });
}

TEST_CASE("every loss has gradients for soft targets and for learned weights") {
  for_each_loss([](const Row& row) {
    const losses::Batch batch = row.batch();
    const Tensor y_true = is_float(batch.y_true.dtype())
                              ? 0.1 + 0.1 * fractions({6, 4}, 3) + 0.7 * batch.y_true
                              : batch.y_true;
    const Loss loss = row.loss("mean_with_sample_weight");
    const auto of_all = [&](const Tensors& x) { return loss(x[0], x[1], x[2], some_mask()); };
    CHECK(check_gradients(of_all, {y_true, batch.y_pred, some_weights()}, {.most_elements = 6})
              .failure == "");
  });
}

TEST_CASE("every reduction follows from the unreduced losses") {
  for_each_loss([](const Row& row) {
    const losses::Batch batch = row.batch();
    const Tensor each = row.loss("none")(batch);
    REQUIRE(each.shape() == Shape{6});
    const losses::Batch weighted{batch.y_true, batch.y_pred, some_weights(), some_mask()};
    const Tensor terms = each * some_weights() * some_mask();
    CHECK_CLOSE(row.loss("none")(weighted), terms, 1e-12);
    CHECK_CLOSE(row.loss("sum")(weighted), sum(terms), 1e-12);
    // The sample with no weight counts in the divisor; the two that are masked do not.
    CHECK_CLOSE(row.loss("sum_over_batch_size")(weighted), sum(terms) / 4, 1e-12);
    CHECK_CLOSE(row.loss("mean")(weighted), sum(terms) / 4, 1e-12);
    CHECK_CLOSE(row.loss("mean_with_sample_weight")(weighted), sum(terms) / 5.5, 1e-12);
    CHECK_CLOSE(row.loss()(batch.y_true, batch.y_pred, tensor(3)), 3 * mean(each), 1e-12);
    CHECK_CLOSE(row.loss("mean_with_sample_weight")(batch.y_true, batch.y_pred, tensor(3)),
                mean(each), 1e-12);
    CHECK_SAME(row.loss()(batch.y_true, batch.y_pred, {}, zeros({6})), number(0));
  });
}

TEST_CASE("weights and masks line up from the batch axis") {
  for_each_loss(
      [](const Row& row) {
        const losses::Batch batch = row.batch({3, 3, 4});
        const Tensor each = row.loss("none")(batch);
        const Tensor weights = doubles({1, 0, 2});
        const Tensor expected = each * expand_dims(weights, 1);
        CHECK_CLOSE(row.loss("none")(batch.y_true, batch.y_pred, weights), expected, 1e-12);
        CHECK_CLOSE(row.loss("none")(batch.y_true, batch.y_pred, reshape(weights, {3, 1, 1})),
                    expected, 1e-12);
        CHECK_CLOSE(row.loss()(batch.y_true, batch.y_pred, weights, weights), sum(expected) / 6,
                    1e-12);
        CHECK_ERROR("sample_weight is [4]", row.loss()(batch.y_true, batch.y_pred, ones({4})));
        CHECK_ERROR("mask is [3, 2]", row.loss()(batch.y_true, batch.y_pred, {}, ones({3, 2})));
      },
      by_row);
}

TEST_CASE("a sample that has no weight or is masked adds exactly 0, whatever it holds") {
  for_each_loss(
      [](const Row& row) {
        const losses::Batch batch = row.batch();
        const auto run = [&](const Tensor& y_pred) {
          return differentiate(y_pred, [&](const Tensor& p) {
            return row.loss()(batch.y_true, p, some_weights(), some_mask());
          });
        };
        const Differentiated clean = run(batch.y_pred);
        for (const double poison : {inf, -inf, testing::nan, 0.0}) {
          const Differentiated found =
              run(with_sample(with_sample(batch.y_pred, 1, poison), 2, poison));
          CHECK_SAME(found.value, clean.value);
          CHECK_SAME(found.gradient, clean.gradient);
        }
      },
      by_sample);
}

TEST_CASE("NaN in a sample that counts reaches the loss") {
  for_each_loss([](const Row& row) {
    const losses::Batch batch = row.batch();
    CHECK_SAME(row.loss()(batch.y_true, with_sample(batch.y_pred, 0, testing::nan), some_weights()),
               number(testing::nan));
    if (!is_float(batch.y_true.dtype())) return;
    CHECK_SAME(row.loss()(with_sample(batch.y_true, 0, testing::nan), batch.y_pred),
               number(testing::nan));
  });
}

TEST_CASE("shapes may differ by a trailing axis of size 1, and never broadcast") {
  for_each_loss([](const Row& row) {
    const losses::Batch batch = row.batch();
    CHECK_THROWS_AS(row.loss()(batch.y_true(Slice{0, 1}), batch.y_pred), ShapeError);
    CHECK_THROWS_AS(row.loss()(batch.y_true, batch.y_pred(Slice{0, 1})), ShapeError);
    CHECK_ERROR("y_true is an undefined tensor", row.loss()({}, batch.y_pred));
    if (row.truth == transcripts) return;
    CHECK_CLOSE(row.loss()(expand_dims(batch.y_true, -1), batch.y_pred), row.loss()(batch), 1e-12);
    if (batch.y_true.rank() == 2)
      CHECK_THROWS_AS(row.loss()(batch.y_true(ellipsis, Slice{0, 1}), batch.y_pred), ShapeError);
  });
}

TEST_CASE("for an elementwise loss a vector is a batch of scalars") {
  for_each_loss(
      [](const Row& row) {
        const losses::Batch column = row.batch({6, 1});
        const Loss loss = row.loss("none");
        const Tensor expected = loss(column.y_true, column.y_pred, some_weights());
        CHECK_SAME(loss(squeeze(column.y_true), squeeze(column.y_pred), some_weights()), expected);
        CHECK_SAME(loss(squeeze(column.y_true), column.y_pred, some_weights()), expected);
        // One number at each time step, with a mask for each.
        const losses::Batch steps = row.batch({2, 3, 1});
        const Tensor mask = reshape(some_mask(), {2, 3});
        CHECK_SAME(loss(squeeze(steps.y_true), steps.y_pred, {}, mask),
                   loss(steps.y_true, steps.y_pred, {}, mask));
      },
      elementwise);
}

TEST_CASE("half types compute in float32, and views give what their copies do") {
  for_each_loss([](const Row& row) {
    const losses::Batch batch = row.batch();
    const Loss loss = row.loss();
    for (const DType dtype : {DType::float16, DType::bfloat16}) {
      const Tensor half = cast(batch.y_pred, dtype);
      CHECK_SAME(loss(batch.y_true, half), loss(batch.y_true, cast(half, DType::float32)));
    }
    const auto run = [&](const Tensor& y_pred) {
      return differentiate(y_pred, [&](const Tensor& p) { return loss(batch.y_true, p); });
    };
    const Differentiated exact = run(batch.y_pred);
    const Differentiated single =
        run(transpose(cast(contiguous(transpose(batch.y_pred)), DType::float32)));
    CHECK_CLOSE(single.value, cast(exact.value, DType::float32), 1e-5);
    CHECK_CLOSE(single.gradient, cast(exact.gradient, DType::float32), 1e-5);
    CHECK_CLOSE(loss(flip(batch.y_true, 0), flip(batch.y_pred, 0)), exact.value, 1e-12);
  });
}

TEST_CASE("an empty batch has a loss of 0") {
  for_each_loss([](const Row& row) {
    const losses::Batch batch = row.batch();
    const Slice none{0, 0};
    const Differentiated found = differentiate(batch.y_pred(none), [&](const Tensor& p) {
      return row.loss()(batch.y_true(none), p, some_weights()(none), some_mask()(none));
    });
    CHECK_SAME(found.value, number(0));
    CHECK(found.gradient.size() == 0);
  });
}

TEST_CASE("a label that names no class is an error") {
  for_each_loss([](const Row& row) {
    const losses::Batch batch = row.batch();
    const bool is_binary = std::string_view(row.class_name).starts_with("Binary");
    if (!is_binary && row.truth != classes && row.truth != transcripts) return;
    for (const double label : {-1.0, 4.0, 1.5}) {
      CHECK_THROWS_AS(row.loss()(with_sample(batch.y_true, 3, label), batch.y_pred), ValueError);
    }
  });
}

TEST_CASE("every loss comes back from its config") {
  for_each_loss([](const Row& row) {
    const Loss loss = Loss::from_config(config_for(
        row.class_name, row.options, Config::object({{"name", "mine"}, {"dtype", "float32"}})));
    const Loss again = Loss::from_config(Config::parse(loss.config().dump()));
    CHECK(again.config().dump() == loss.config().dump());
    CHECK(again.name() == "mine");
    CHECK(again(row.batch()).dtype() == DType::float32);
    CHECK_SAME(again(row.batch()), loss(row.batch()));
    CHECK_ERROR("colour", Loss::from_config(config_for(row.class_name, R"({"colour": 1})")));
  });
}
