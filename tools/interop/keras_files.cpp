// reel's side of keras_files.py.
#include <iostream>
#include <reel/keras.hpp>
#include <reel/reel.hpp>

using namespace reel;

namespace {

/// keras_files.py has a class of the same name and meaning for each of these.
struct Gate : LayerBase {
  explicit Gate(double offset) : shift(offset) {}
  void build(const Shape& input) override {
    gain = add_weight("gain", {input[-1]});
    inner = add_layer("inner", layers::Dense(input[-1]));
  }
  Tensor call(const Tensor& x, CallContext& /*context*/) const override {
    return x * gain * sigmoid(inner(x) + shift);
  }
  std::string class_name() const override { return "checks>Gate"; }
  Config options() const override { return Config::object({{"shift", shift}}); }

  double shift;
  Variable gain;
  Layer inner;
};

struct TwoStages : LayerBase {
  Tensor call(const Tensor& x, CallContext& /*context*/) const override {
    return second(tanh(first(x)));
  }

  Layer first = add_layer("first", layers::Dense(4));
  Layer second = add_layer("second", layers::Dense(2));
};

void register_classes() {
  Layer::register_class(
      "checks>Gate", [](const Config& options) { return Gate(options.at("shift").as_double()); });
  Layer::register_class("TwoStages", [](const Config& /*options*/) { return TwoStages(); });
  Loss::register_class("quartic", [](const Config& /*options*/) {
    const auto quartic = [](const Tensor& y_true, const Tensor& y_pred) {
      return mean(power(y_true - y_pred, 4), -1);
    };
    return Loss(quartic, {.name = "quartic"});
  });
}

/// The tensors called "x0", "x1" and so on, for `prefix` "x".
Tensors numbered(const io::TensorMap& data, const std::string& prefix) {
  Tensors found;
  while (data.contains(prefix + std::to_string(found.size())))
    found.push_back(data.at(prefix + std::to_string(found.size())));
  return found;
}

void add_numbered(io::TensorMap& data, const std::string& prefix, const TensorGroup& tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) data[prefix + std::to_string(i)] = tensors.all()[i];
}

/// Predicts, takes a step if there are targets, and predicts again.
io::TensorMap step(const Model& model, io::TensorMap data) {
  const Tensors x = numbered(data, "x");
  add_numbered(data, "before", model.predict_outputs(x));
  if (data.contains("y0")) {
    data["loss"] = tensor(model.train_on_batch(x, numbered(data, "y")).at("loss"));
    add_numbered(data, "after", model.predict_outputs(x));
  }
  return data;
}

/// Branches of equal shapes, whose order in Keras depends on how it computes their masks.
Model masked_branches() {
  const Tensor words = Input({5}, {.dtype = DType::int32});
  const Tensor numbers = Input({5, 3});
  const Tensor masked = layers::Dense(3)(layers::Embedding(7, 3, {.mask_zero = true})(words));
  const Tensor joined =
      layers::Concatenate()({layers::Dense(3)(masked), layers::Dense(3)(numbers)});
  const Layer shared = layers::Dense(6);
  return {{words, numbers}, {layers::GRU(2)(shared(joined)), mean(tanh(shared(joined)) * 2, 1)}};
}

Model built_here(std::string_view kind) {
  const Optimizer adam = optimizers::Adam({.learning_rate = 0.01, .epsilon = 1e-3});
  if (kind == "branches") {
    Model model = masked_branches();
    model.compile({.optimizer = adam,
                   .loss = {"mse", "huber"},
                   .loss_weights = {1, 0.5},
                   .metrics = {"mae"}});
    return model;
  }
  const Layer twice = layers::Dense(3, {.activation = "tanh"});
  Model model =
      kind == "layer" ? Layer(layers::Dense(2))
      : kind == "repeats"
          ? Layer(Sequential{twice, twice, Gate(0.5)})
          : Sequential{layers::Conv1D(4, 2),
                       Sequential{layers::BatchNormalization(), layers::LSTM(3)}, layers::Dense(2)};
  model.compile({.optimizer = adam, .loss = "mse"});
  return model;
}

/// Saves a model that was built and briefly trained here, and what its next step gives.
void build(const std::string& folder, std::string_view kind) {
  const Model model = built_here(kind);
  Tensors x{random::normal({4, 5, 3})};
  if (kind == "branches") x.insert(x.begin(), reshape(arange(20) % 7, {4, 5}));
  const TensorGroup y = model.predict_outputs(x).map(
      [](const Tensor& output) { return random::normal(output.shape()); });
  for (int i = 0; i < 2; ++i) model.train_on_batch(x, y);
  keras::save(model, folder + "/out.keras");
  io::TensorMap data;
  add_numbered(data, "x", x);
  add_numbered(data, "y", y);
  io::save_npz(folder + "/results.npz", step(model, data));
}

void exchange_weights(const std::string& folder) {
  const Model model = masked_branches();
  keras::load_weights(model, folder + "/in.weights.h5");
  io::save_npz(folder + "/results.npz", step(model, io::load_npz(folder + "/data.npz")));
  keras::save_weights(model, folder + "/out.weights.h5");
}

void round_trip(const std::string& folder) {
  const Model model = keras::load(folder + "/in.keras");
  io::save_npz(folder + "/results.npz", step(model, io::load_npz(folder + "/data.npz")));
  keras::save(model, folder + "/out.keras");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw ValueError("usage: interop_keras round_trip|weights|KIND FOLDER");
  random::seed(1);
  register_classes();
  const std::string_view command = argv[1];
  if (command == "round_trip") {
    round_trip(argv[2]);
  } else if (command == "weights") {
    exchange_weights(argv[2]);
  } else {
    build(argv[2], command);
  }
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
