#include <reel/core/no_recording.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/weighting.hpp>
#include <reel/ops/joining.hpp>

#include "data/arguments.hpp"
#include "model_state.hpp"
#include "progress_bar.hpp"

namespace reel {

namespace {

using detail::ModelState;

Tensor join_batches(const Tensors& pieces, int64_t samples) {
  if (pieces.size() == 1) return pieces[0];
  Tensor all = concatenate(pieces);
  if (samples > 0 && all.shape(0) % samples != 0) {
    fail<ShapeError>(
        "predict: {} samples gave {} results; x must have an axis of samples and one of features, "
        "and a Dataset needs batch()",
        samples, all.shape(0));
  }
  return all;
}

TensorGroup predict_batches(const Model& model, const Dataset& all, const PredictOptions& options) {
  ModelState& state = ModelState::of(model);
  const Dataset batches = detail::limited(all, "steps", options.steps);
  const NoRecording no_recording;
  detail::ProgressBar bar(detail::verbosity(options.verbose, state.is_chief()), "Predict",
                          batches.size());

  std::unique_lock building(state.building);
  if (model.built()) building.unlock();
  std::vector<Tensors> pieces;
  int64_t step = 0;
  int64_t samples = 0;
  const Dataset::Reader next = batches.read({});
  while (const std::optional<Batch> batch = next()) {
    const CallContext inference;
    const TensorPack outputs = state.inputs.call(batch->x);
    if (building) building.unlock();
    pieces.resize(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) pieces[i].push_back(outputs[i]);
    ++step;
    samples += losses::batch_size(batch->x[0]);
    if (bar.is_due()) bar.draw(step, {});
  }
  if (step == 0) detail::refuse_empty("data to predict");
  bar.end_steps(step);
  bar.print_result({});

  Tensors joined;
  for (const Tensors& output : pieces) joined.push_back(join_batches(output, samples));
  return joined;
}

Tensor only_output(const TensorGroup& outputs) {
  if (outputs.size() != 1)
    fail<ValueError>("predict: the model has {} outputs; call predict_outputs", outputs.size());
  return outputs.only();
}

TensorGroup named(const Model& model, const TensorGroup& outputs) {
  return {Tensors(outputs.all().begin(), outputs.all().end()),
          detail::names_of_outputs(model, outputs.size())};
}

TensorGroup predict_data(const Model& model, const TensorGroup& x, const PredictOptions& options) {
  return predict_batches(model, detail::batches_of("data", {x}, options.batch_size), options);
}

TensorGroup predict_data(const Model& model, const Dataset& batches,
                         const PredictOptions& options) {
  detail::refuse_with_dataset("batch_size", options.batch_size.has_value());
  return predict_batches(model, batches, options);
}

}  // namespace

Tensor Model::predict(const TensorGroup& x, const PredictOptions& options) const {
  return only_output(predict_data(*this, x, options));
}

Tensor Model::predict(const Dataset& batches, const PredictOptions& options) const {
  return only_output(predict_data(*this, batches, options));
}

TensorGroup Model::predict_outputs(const TensorGroup& x, const PredictOptions& options) const {
  return named(*this, predict_data(*this, x, options));
}

TensorGroup Model::predict_outputs(const Dataset& batches, const PredictOptions& options) const {
  return named(*this, predict_data(*this, batches, options));
}

}  // namespace reel
