// Taking a .keras file apart, to look into it or to change it.
#pragma once

#include <reel/internal/zip.hpp>
#include <reel/keras.hpp>
#include <reel/reel.hpp>
#include <support/testing.hpp>

namespace reel::testing {

struct Archive {
  explicit Archive(const Model& model) {
    keras::save(model, path);
    const io::ZipReader zip(path);
    metadata = zip.open("metadata.json")->read_rest();
    config = zip.open("config.json")->read_rest();
    weights = zip.open("model.weights.h5")->read_rest();
  }

  /// Replaces the first `old` in the config.
  Archive& edit(std::string_view old, std::string_view replacement) {
    const size_t at = config.find(old);
    REQUIRE_MESSAGE(at != std::string::npos, "the config lacks ", std::string(old));
    config.replace(at, old.size(), replacement);
    return *this;
  }

  Model load() const {
    const io::ZipMember members[] = {
        {"metadata.json", {metadata}}, {"config.json", {config}}, {"model.weights.h5", {weights}}};
    io::write_zip(path, members, false);
    return keras::load(path);
  }

  TemporaryFolder folder;
  std::string path = folder / "model.keras";
  std::string metadata;
  std::string config;
  std::string weights;
};

inline Model one_dense() { return Sequential{Input({3}), layers::Dense(2, {.name = "head"})}; }

}  // namespace reel::testing
