#include "fixtures.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

/// Has every kind of thing that a checkpoint must keep.
Model full_model() {
  random::seed(3);
  const Tensor x = Input({4}, {.name = "x"});
  const Tensor frozen = layers::Dense(4, {.name = "frozen", .trainable = false})(x);
  const Tensor hidden = layers::Dropout(0.25)(tanh(frozen) + x);
  Model model(
      x, {layers::Dense(3, {.activation = "softmax", .name = "label"})(hidden),
          layers::Dense(1, {.kernel_regularizer = regularizers::L2(), .name = "size"})(hidden)});
  const optimizers::schedules::CosineDecay decay(
      {.initial_learning_rate = 0.05, .decay_steps = 20});
  model.compile({.optimizer = optimizers::AdamW({.learning_rate = decay, .weight_decay = 0.5}),
                 .loss = {{"label", "sparse_categorical_crossentropy"},
                          {"size", losses::Huber({.delta = 0.5})}},
                 .loss_weights = {1, 0.25},
                 .metrics = {{"label", {"accuracy"}}}});
  model.optimizer().exclude_from_weight_decay({}, {"bias"});
  return model;
}

Logs step(const Model& model) {
  const Points points(8);
  return model.train_on_batch(points.x, {points.y, sum(points.x, 1)});
}

/// Rewrites a checkpoint with `edit` applied.
void tamper(const std::string& path,
            const std::function<void(io::TensorMap&, io::Metadata&)>& edit) {
  io::Metadata notes;
  io::TensorMap tensors = io::load_safetensors(path, &notes);
  edit(tensors, notes);
  io::save_safetensors(path, tensors, notes);
}

}  // namespace

TEST_CASE("a loaded model trains on as the saved one does") {
  const TemporaryFolder folder;
  const Model model = full_model();
  for (int steps_before = 0; steps_before < 3; ++steps_before) {
    model.save(folder / "model");
    const Model loaded = load_model(folder / "model");
    const Model rebuilt = full_model();
    rebuilt.load_checkpoint(folder / "model");
    const std::string logs = to_string(step(model));
    for (const Model& copy : {loaded, rebuilt}) {
      CHECK(to_string(step(copy)) == logs);
      CHECK_ALL_SAME(state_of(copy), state_of(model));
    }
  }
  CHECK(!load_model(folder / "model", {.compile = false}).compiled());
}

TEST_CASE("a file of format 1 still opens") {
  const Model model = load_model(REEL_TEST_DATA "/format_1.safetensors");
  CHECK(model.optimizer().iterations() == 3);
  // What the model that wrote it gave for its next two steps.
  CHECK(step(model).at("loss") == doctest::Approx(1.174394).epsilon(1e-4));
  CHECK(step(model).at("loss") == doctest::Approx(1.213903).epsilon(1e-4));
}

TEST_CASE("weights load from either kind of file") {
  const TemporaryFolder folder;
  const Model model = classifier();
  model.save(folder / "whole");
  model.save_weights(folder / "weights");
  for (const char* name : {"whole", "weights"}) {
    const Model other = classifier(classifying(), 2);
    other.load_weights(folder / name);
    CHECK_ALL_SAME(other.get_weights(), model.get_weights());
  }
  CHECK_ERROR("holds only weights", load_model(folder / "weights"));
  CHECK_ERROR("holds only weights", model.load_checkpoint(folder / "weights"));
  CHECK_ERROR("no weights yet", Model(layers::Dense(2)).save(folder / "whole"));
  CHECK_ERROR("no weights yet", Model(layers::Dense(2)).load_weights(folder / "whole"));
}

TEST_CASE("a file that does not fit changes nothing") {
  const TemporaryFolder folder;
  const std::string path = folder / "model";
  const Points points(8);
  const Model source = classifier();
  const Model model = classifier(classifying(), 2);
  for (const Model& each : {source, source, model}) each.train_on_batch(points.x, points.y);
  const Tensors before = state_of(model);

  const auto refuses = [&](const char* words, const auto& edit) {
    source.save(path);
    tamper(path, edit);
    CHECK_ERROR(words, model.load_checkpoint(path));
    CHECK_THROWS_AS(load_model(path), FileError);
    CHECK_ALL_SAME(state_of(model), before);
  };
  const std::string last = "weights/dense_1/bias";
  refuses("has no \"weights/dense_1/bias\"", [&](auto& tensors, auto&) { tensors.erase(last); });
  refuses("is float32 [4], but the model's is float32 [3]",
          [&](auto& tensors, auto&) { tensors[last] = zeros({4}); });
  refuses("is float64 [3]",
          [&](auto& tensors, auto&) { tensors[last] = zeros({3}, DType::float64); });
  refuses("no place for its \"weights/extra\"",
          [](auto& tensors, auto&) { tensors["weights/extra"] = zeros({1}); });
  refuses("has no \"optimizer/iteration\"",
          [](auto& tensors, auto&) { tensors.erase("optimizer/iteration"); });
  refuses("format version is 2", [](auto&, auto& notes) { notes["format_version"] = "2"; });
  refuses("not a checkpoint", [](auto&, auto& notes) { notes.clear(); });
  refuses("optimizer", [](auto&, auto& notes) { notes["optimizer"] = "{"; });

  source.save(path);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  CHECK_ERROR(path, model.load_weights(path));
  CHECK_ALL_SAME(state_of(model), before);
}

TEST_CASE("an architecture that is larger than its file is refused before it is built") {
  const TemporaryFolder folder;
  classifier().save(folder / "model");
  tamper(folder / "model", [](io::TensorMap& /*tensors*/, io::Metadata& notes) {
    std::string& architecture = notes["architecture"];
    const std::string units = "\"units\":8";
    architecture.replace(architecture.find(units), units.size(), units + "000000000");
  });
  CHECK_ERROR("more than the file holds", load_model(folder / "model"));
}

TEST_CASE("so is a graph that would take far longer to build than to read") {
  const TemporaryFolder folder;
  const Tensor x = Input({8});
  Model(x, unstack(x, 1)[0]).save(folder / "model");
  tamper(folder / "model", [](io::TensorMap& /*tensors*/, io::Metadata& notes) {
    notes["architecture"].insert(notes["architecture"].find("null,8") + 6, "000000000");
  });
  CHECK_ERROR("more than 1048576 results", load_model(folder / "model"));
}

TEST_CASE(
    "a model whose optimizer holds a lambda is saved, and resumes once it is compiled again") {
  const TemporaryFolder folder;
  const Points points(8);
  const auto options = [] {
    CompileOptions compile = classifying();
    compile.optimizer =
        optimizers::Adam({.learning_rate = [](int64_t step) { return 1.0 / (9 + step); }});
    return compile;
  };
  const Model model = classifier(options());
  model.train_on_batch(points.x, points.y);
  model.save(folder / "model");

  const Model loaded = load_model(folder / "model");
  CHECK(!loaded.compiled());
  loaded.compile(options());
  loaded.load_checkpoint(folder / "model");
  CHECK_ALL_SAME(state_of(loaded), state_of(model));
}

TEST_CASE("an initializer that was a lambda is not needed for loading") {
  const TemporaryFolder folder;
  const auto halves = [](const Shape& shape, DType dtype) { return full(shape, 0.5, dtype); };
  const Model model = Sequential({Input({2}), layers::Dense(1, {.kernel_initializer = halves})});
  model.save(folder / "model");
  CHECK_ALL_SAME(load_model(folder / "model").get_weights(), model.get_weights());
  CHECK_ERROR("kernel: its initializer was a lambda", Layer::from_config(model.config()));
}

TEST_CASE("a save that fails keeps the old file") {
  const TemporaryFolder folder;
  const Model model = line();
  model.save(folder / "model");
  const std::string saved = read_text(folder / "model");
  model.optimizer().build({Variable(ones({1}))});
  CHECK_ERROR("save: ", model.save(folder / "model"));
  CHECK(read_text(folder / "model") == saved);
}

TEST_CASE("parts of your own must be registered, and a step of your own is compiled again") {
  const TemporaryFolder folder;
  CompileOptions options = classifying();
  options.train_step = [](const Step& /*step*/, const Batch& /*batch*/) {};
  const Model model = noisy_classifier(options);
  model.save(folder / "model");
  CHECK_ERROR("RunningMean", load_model(folder / "model"));
  Layer::register_class("RunningMean", [](const Config& /*options*/) { return RunningMean(); });
  const Model loaded = load_model(folder / "model");
  CHECK(!loaded.compiled());
  CHECK_ALL_SAME(loaded.get_weights(), model.get_weights());
}
