// Matching what a user gives by position or by name to a model's inputs and outputs.
#pragma once

#include <mutex>
#include <reel/layers/layer.hpp>
#include <reel/training/batch.hpp>

namespace reel::detail {

/// Calls a model on inputs in any order. Any number of threads may use it.
class InputOrder {
 public:
  explicit InputOrder(Layer model) : model_(std::move(model)) {}

  const Layer& model() const { return model_; }
  TensorPack call(const TensorGroup& x) const {
    return x.names().empty() ? model_.outputs(x.all()) : model_.outputs(by_position(x));
  }

 private:
  Tensors by_position(const TensorGroup& x) const;

  Layer model_;
  mutable std::once_flag named_;
  mutable std::vector<std::string> names_;
};

/// The names of the layers behind a model's `count` outputs, or else output_1, output_2….
std::vector<std::string> names_of_outputs(const Layer& model, size_t count);

/// Throws ValueError, naming `what`, unless `count` values, with these `names` if any, suit the
/// `outputs`: by position one for each, and by name any of them once.
void check_matches(std::string_view what, size_t count, std::span<const std::string> names,
                   std::span<const std::string> outputs);

}  // namespace reel::detail
