#pragma once

#include <atomic>
#include <mutex>
#include <reel/training/model.hpp>

#include "trainer.hpp"

namespace reel::detail {

/// What the copies of a Model share, beside its layer.
struct ModelState {
  /// Throws if the model is undefined.
  static ModelState& of(const Model& model);
  /// Throws, naming `caller`, if the model is not compiled.
  static Trainer& trainer_of(const Model& model, std::string_view caller);

  explicit ModelState(const Layer& layer) : inputs(layer) {}

  Replicas replicas() const { return trainer ? trainer->replicas() : Replicas(); }
  bool is_chief() const { return !trainer || trainer->is_chief(); }

  InputOrder inputs;
  std::unique_ptr<Trainer> trainer;
  bool fitting = false;
  std::atomic<bool> stop_training = false;
  /// Held by a `predict` that may have to build the weights.
  std::mutex building;
};

/// Lets a callback evaluate the model that is being fitted: at the end of its scope, the running
/// metrics are the fit's again.
class BesideFit {
 public:
  explicit BesideFit(const ModelState& state) {
    if (!state.fitting || !state.trainer->is_bound()) return;
    metrics_ = &state.trainer->metrics();
    metrics_->save_state(saved_);
  }
  ~BesideFit() {
    if (metrics_ != nullptr) metrics_->restore_state(saved_);
  }
  BesideFit(const BesideFit&) = delete;
  BesideFit& operator=(const BesideFit&) = delete;

 private:
  const TrackedMetrics* metrics_ = nullptr;
  std::vector<double> saved_;
};

}  // namespace reel::detail
