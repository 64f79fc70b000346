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

}  // namespace reel::detail
