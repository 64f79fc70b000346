// A model's file is Keras's, or a checkpoint of reel's.
#pragma once

#include <reel/training/model.hpp>

#include "data.hpp"

namespace reel::cli {

/// Goes by the content, whatever the name.
Model open_model(const std::string& path, const LoadOptions& options = {});
/// What `save_model` noted in the file, if anything.
Columns columns_of(const std::string& path);

/// Writes Keras's file if the name ends in ".keras". `columns` go into the metadata, which Keras
/// and `load_model` pass over.
void save_model(const Model& model, const Columns& columns, const std::string& path);
/// Throws whatever `save_model` would, but leaves `path` as it is.
void check_can_save(const Model& model, const std::string& path);

}  // namespace reel::cli
