#pragma once

#include <reel/layers/models.hpp>
#include <reel/training/compile.hpp>
#include <reel/training/run_options.hpp>

namespace reel {

namespace detail {
struct ModelState;
}

/// A layer that can be compiled, fitted and saved. Copies are handles to the same model.
///
/// `x` and `y` are one tensor, or a group by position or by name. Any number of threads may call
/// `predict` at once; everything else is for one thread at a time. A step that throws leaves the
/// weights, the moving statistics, the optimizer and the metrics as they were before that step.
class Model : public Layer {
 public:
  /// An undefined model, to be replaced by a real one. Any other use of it is an Error.
  Model() = default;
  /// A model, not yet compiled, that shares the weights of a Sequential or any other layer.
  Model(Layer layer);
  template <LayerClass T>
  Model(T object) : Model(Layer(std::move(object))) {}
  /// The functional model that leads from these placeholders to those.
  Model(const TensorPack& inputs, const TensorPack& outputs, const ModelOptions& options = {})
      : Model(Functional(inputs, outputs, options)) {}

  /// Prints the table of layers, shapes and parameter counts. `Layer(model).summary()` returns it.
  void summary() const;  // NOLINT(bugprone-derived-method-shadowing-base-method)

  /// Chooses how to train. Compile again, with a new optimizer, after thawing a layer.
  void compile(const CompileOptions& options) const;
  bool compiled() const;
  const CompileOptions& compile_options() const;
  const Optimizer& optimizer() const;
  /// The running means of the losses, then the metrics. Empty until the model has seen a batch.
  Metrics metrics() const;

  /// Trains for some epochs. The data is not copied. Whatever is wrong with the options, the first
  /// batch or a callback's settings is an error before any weight changes.
  History fit(const TensorGroup& x, const TensorGroup& y, const FitOptions& options = {}) const;
  History fit(const Dataset& batches, const FitOptions& options = {}) const;
  /// Has the `fit` in progress end its epoch after this batch, and stop. Any thread may call it.
  void stop_training() const;

  /// The loss and the metrics over all the data, in inference mode.
  Logs evaluate(const TensorGroup& x, const TensorGroup& y,
                const EvaluateOptions& options = {}) const;
  Logs evaluate(const Dataset& batches, const EvaluateOptions& options = {}) const;

  /// The output for all the samples, in inference mode. It needs no `compile`.
  Tensor predict(const TensorGroup& x, const PredictOptions& options = {}) const;
  Tensor predict(const Dataset& batches, const PredictOptions& options = {}) const;
  /// The same for any number of outputs, which the result holds by position and by name.
  TensorGroup predict_outputs(const TensorGroup& x, const PredictOptions& options = {}) const;
  TensorGroup predict_outputs(const Dataset& batches, const PredictOptions& options = {}) const;

  /// One step, and the logs of this batch alone.
  Logs train_on_batch(TensorGroup x, TensorGroup y, const OnBatchOptions& options = {}) const;
  Logs test_on_batch(TensorGroup x, TensorGroup y, const OnBatchOptions& options = {}) const;

  /// Writes the architecture, the weights, the compile settings and the optimizer's state as one
  /// safetensors file, whatever its name, for `load_model`. Like all saves it is atomic and
  /// durable.
  void save(const std::string& path) const;
  void save_weights(const std::string& path) const;
  /// Takes the weights from either kind of file. Throws FileError, and changes nothing, unless
  /// their names, shapes and dtypes are exactly this model's.
  void load_weights(const std::string& path) const;
  /// The same from a file that `save` wrote, with the state of the layers and of the optimizer too.
  void load_checkpoint(const std::string& path) const;

 private:
  friend detail::ModelState;
  std::shared_ptr<detail::ModelState> state_;
};

struct LoadOptions {
  /// Whether to restore the compile settings and the optimizer, if the file has them.
  bool compile = true;
};

/// The model that `Model::save` wrote. Classes of your own must be registered first. Throws
/// FileError, naming the file and the fault, if it is damaged or of a later format.
Model load_model(const std::string& path, const LoadOptions& options = {});

}  // namespace reel
