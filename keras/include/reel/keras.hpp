// Keras 3's own files. Link reel::keras.
#pragma once

#include <reel/io/source.hpp>
#include <reel/training/model.hpp>

namespace reel::keras {

/// The model in a .keras file, with its weights, compile settings and optimizer state, so that its
/// next step is the one that Keras would take.
///
/// Classes of your own must be registered first, under the names that Keras knows them by. Nothing
/// in the file is run. Throws FileError, naming the layer and the cause, if the file is damaged or
/// asks for anything that reel cannot honour.
Model load(const io::Source& source, const LoadOptions& options = {});

struct SaveOptions {
  /// Whether to write the compile settings and the optimizer's state, if the model has them.
  bool compile = true;
};

/// Writes, atomically, a file that `keras.saving.load_model` opens. Throws ValueError, naming it,
/// if the model is not built or has a part that Keras lacks.
void save(const Model& model, const std::string& path, const SaveOptions& options = {});

/// Takes the weights of a built `model` from a .weights.h5 or .keras file. Layers are matched by
/// class and place, as Keras matches them, and not by name. Throws FileError, and changes nothing,
/// unless the file has exactly this model's weights.
void load_weights(const Layer& model, const io::Source& source);

/// Writes, atomically, a .weights.h5 file for Keras's `Model.load_weights`.
void save_weights(const Layer& model, const std::string& path);

}  // namespace reel::keras
