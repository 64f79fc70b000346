// A path that ends in ".keras" is Keras's file, and any other a checkpoint of reel's.
#pragma once

#include <reel/training/model.hpp>

namespace reel::cli {

Model open_model(const std::string& path, const LoadOptions& options = {});
void save_model(const Model& model, const std::string& path);
/// Throws whatever `save_model` would, but leaves `path` as it is.
void check_can_save(const Model& model, const std::string& path);

}  // namespace reel::cli
