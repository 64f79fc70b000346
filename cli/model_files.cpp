#include "model_files.hpp"

#include <filesystem>
#include <reel/internal/fail.hpp>

#if REEL_HAS_KERAS
#include <reel/keras.hpp>
#else
namespace reel::keras {
[[noreturn]] static Model load(const std::string& path, const LoadOptions& /*options*/ = {}) {
  fail("{}: this reel was built without HDF5, which .keras files need", path);
}
[[noreturn]] static void save(const Model& /*model*/, const std::string& path) { load(path); }
}  // namespace reel::keras
#endif

namespace reel::cli {

Model open_model(const std::string& path, const LoadOptions& options) {
  Model model = path.ends_with(".keras") ? keras::load(path, options) : load_model(path, options);
  if (!model.built()) fail<FileError>("{}: the model was saved before it was built", path);
  return model;
}

void save_model(const Model& model, const std::string& path) {
  path.ends_with(".keras") ? keras::save(model, path) : model.save(path);
}

void check_can_save(const Model& model, const std::string& path) {
  if (std::filesystem::is_directory(path)) fail<FileError>("{}: is a folder", path);
  const std::string trial = path + ".trial" + std::filesystem::path(path).extension().string();
  save_model(model, trial);
  std::filesystem::remove(trial);
}

}  // namespace reel::cli
