#include "model_files.hpp"

#include <unistd.h>

#include <cstdio>
#include <reel/internal/descriptions.hpp>
#include <reel/internal/keras_file.hpp>
#include <reel/internal/zip.hpp>
#include <reel/io/safetensors.hpp>

#include "paths.hpp"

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

namespace {

constexpr const char* keras_metadata = "metadata.json";
constexpr const char* columns_key = "columns";

using detail::is_keras_file;

void save_as(bool as_keras, const Model& model, const std::string& path) {
  as_keras ? keras::save(model, path) : model.save(path);
}

/// The model as saved in a file beside `path`, for as long as this exists.
class Draft {
 public:
  Draft(const Model& model, const std::string& path)
      : path_(fmt::format("{}.draft-{}", path, getpid())) {
    save_as(has_extension(path, ".keras"), model, path_);
  }
  ~Draft() { std::remove(path_.c_str()); }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

void copy_keras_file(const std::string& from, const Columns& columns, const std::string& to) {
  const io::ZipReader archive(from);
  std::map<std::string, std::string> contents;
  for (const std::string& name : archive.names()) contents[name] = archive.open(name)->read_rest();
  Config metadata = Config::parse(contents[keras_metadata]);
  metadata.set(columns_key, to_config(columns));
  contents[keras_metadata] = metadata.dump();
  std::vector<io::ZipMember> members;
  for (const std::string& name : archive.names()) members.push_back({name, {contents[name]}});
  io::write_zip(to, members, /*compress=*/false);
}

void copy_checkpoint(const std::string& from, const Columns& columns, const std::string& to) {
  io::Metadata metadata;
  const io::TensorMap tensors = io::load_safetensors(from, &metadata);
  metadata[columns_key] = to_config(columns).dump();
  io::save_safetensors(to, tensors, metadata);
}

}  // namespace

Model open_model(const std::string& path, const LoadOptions& options) {
  Model model = io::reading(path, [&] {
    return is_keras_file(path) ? keras::load(path, options) : load_model(path, options);
  });
  if (!model.built()) fail<FileError>("{}: the model was saved before it was built", path);
  return model;
}

Columns columns_of(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return {};  // a pipe has been read already
  return io::reading(path, [&] {
    if (is_keras_file(path)) {
      const Config metadata = Config::parse(io::ZipReader(path).open(keras_metadata)->read_rest());
      return from_config<Columns>(detail::member(metadata, columns_key));
    }
    const io::Metadata metadata = io::inspect_safetensors(path).metadata;
    return metadata.contains(columns_key)
               ? from_config<Columns>(Config::parse(metadata.at(columns_key)))
               : Columns();
  });
}

void save_model(const Model& model, const Columns& columns, const std::string& path) {
  const bool as_keras = has_extension(path, ".keras");
  if (columns.x.empty() && columns.classes.empty()) return save_as(as_keras, model, path);
  (as_keras ? copy_keras_file : copy_checkpoint)(Draft(model, path).path(), columns, path);
}

void check_can_save(const Model& model, const std::string& path) {
  if (std::filesystem::is_directory(path)) fail<FileError>("{}: is a folder", path);
  if (has_extension(path, ".h5"))
    fail<ValueError>("{}: a model is saved as .keras or .safetensors", path);
  const Draft draft(model, path);
}

}  // namespace reel::cli
