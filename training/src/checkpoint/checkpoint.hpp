// The layout of a checkpoint file, which docs/checkpoints.md describes.
#pragma once

#include <reel/io/safetensors.hpp>
#include <reel/training/model.hpp>

namespace reel::detail {

/// The content of one file: tensors in sections, and JSON notes.
class Checkpoint {
 public:
  static constexpr int format_version = 1;
  static constexpr std::string_view weights = "weights/";
  static constexpr std::string_view layer_state = "state/";

  Checkpoint() = default;
  /// Throws FileError unless the file is a checkpoint of a format that this release knows.
  explicit Checkpoint(const std::string& path);
  void write(const std::string& path);

  void add(std::string name, Tensor tensor) {
    tensors_.emplace(std::move(name), std::move(tensor));
  }
  void add(std::string_view section, const std::vector<NamedVariable>& variables);
  /// Adds the state of a model's optimizer.
  void add_optimizer(const Model& model);
  void add_note(const std::string& key, const Config& value) { notes_[key] = value.dump(); }

  const io::TensorMap& tensors() const { return tensors_; }
  bool has_note(const std::string& key) const { return notes_.contains(key); }
  Config note(const std::string& key) const;

  /// Changes that have been checked, and so cannot fail halfway.
  struct Changes : std::vector<std::function<void()>> {
    void apply() const {
      for (const auto& change : *this) change();
    }
  };
  /// Each of these throws unless the file holds exactly the tensors needed, with their shapes and
  /// dtypes. Otherwise it adds to `changes` what will load them.
  void stage(std::string_view section, const std::vector<NamedVariable>& variables,
             Changes& changes) const;
  void stage_optimizer(const Model& model, Changes& changes) const;

 private:
  Tensors matching(std::string_view section, std::span<const std::string> names,
                   std::span<const Spec> specs) const;

  io::TensorMap tensors_;
  io::Metadata notes_;
};

/// What `Model::save` writes. Throws if the model is not built, or has a part that cannot be saved.
Checkpoint whole_checkpoint(const Model& model);
/// Only the weights. Throws if the model is not built.
Checkpoint weights_checkpoint(const Model& model);
/// Loads the weights, the layers' state and, if both have one, the optimizer's.
void restore_model(const Model& model, const Checkpoint& checkpoint);

}  // namespace reel::detail
