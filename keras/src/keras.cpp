// A .keras file is a zip archive of the three members below.
#include <ctime>
#include <reel/internal/atomic_file.hpp>
#include <reel/internal/blank_weights.hpp>
#include <reel/internal/zip.hpp>
#include <reel/keras.hpp>

#include "architecture.hpp"
#include "compile.hpp"
#include "hdf5.hpp"
#include "json.hpp"
#include "weights.hpp"

namespace reel::keras {

namespace {

constexpr const char* metadata_member = "metadata.json";
constexpr const char* config_member = "config.json";
constexpr const char* weights_member = "model.weights.h5";
constexpr size_t longest_json = size_t{16} << 20;

using Outermost = WeightPlaces::Outermost;

bool is_hdf5(const io::Source& source) { return io::open(source)->starts_with(hdf5_magic); }

void refuse_checkpoint(const io::Source& source) {
  constexpr size_t start_of_json = 8;
  if (io::open(source)->read_at_most(start_of_json + 2).find("{\"") == start_of_json) {
    fail<FileError>(
        "it is a safetensors file, as Model::save writes under any name; use load_model or "
        "Model::load_weights");
  }
}

Config read_json(const io::ZipReader& archive, const std::string& name) {
  const std::unique_ptr<io::Reader> reader = archive.open(name);
  return with_context(name, [&] {
    const std::string text = reader->read_at_most(longest_json);
    if (!reader->at_end()) fail<FileError>("is over the limit of {} bytes", longest_json);
    return parse_json(text);
  });
}

io::TensorMap read_datasets(const io::ZipReader& archive) {
  const std::unique_ptr<io::Reader> reader = archive.open(weights_member);
  return with_context(weights_member, [&] {
    if (!reader->starts_with(hdf5_magic)) fail<FileError>("not an HDF5 file");
    std::string image = reader->read_rest();
    reader->require_end();
    return read_hdf5(std::move(image));
  });
}

Layer build_for(const io::TensorMap& datasets, const Config& description, LayerOrder& order) {
  int64_t elements = 0;
  for (const auto& named : datasets) elements += named.second.size();
  const detail::BlankWeights blank(elements);
  return read_architecture(description, order);
}

std::string metadata() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  char date[32];
  std::strftime(date, sizeof(date), "%Y-%m-%d@%H:%M:%S", localtime_r(&now, &local));
  return dump_json(Config::object({{"keras_version", "3.15.1"}, {"date_saved", date}}));
}

void require_built(const Layer& model) {
  if (!model.built()) fail<ValueError>("the model has no weights until it is built or called");
}

}  // namespace

Model load(const io::Source& source, const LoadOptions& options) {
  return io::reading(source.name(), [&] {
    if (is_hdf5(source)) {
      fail<FileError>(
          "an HDF5 file is no .keras file; use load_weights for a .weights.h5 file, "
          "and have Keras save a legacy .h5 model again");
    }
    refuse_checkpoint(source);
    const io::ZipReader archive(source);
    const Config version = read_json(archive, metadata_member).at("keras_version");
    if (!version.as_string().starts_with("3.")) {
      fail<FileError>("Keras {} saved this, but only Keras 3's files are read", version.dump());
    }
    const Config description = read_json(archive, config_member);
    const io::TensorMap datasets = read_datasets(archive);

    LayerOrder order;
    Model model = build_for(datasets, description, order);
    const WeightPlaces places(model, std::move(order), Outermost::subclassed_model);
    places.load_weights(datasets);
    if (options.compile && !member(description, "compile_config").keys().empty()) {
      with_context("compile settings", [&] {
        model.compile(read_compile_options(description, model));
        places.load_optimizer(model.optimizer(), datasets);
      });
    }
    return model;
  });
}

void save(const Model& model, const std::string& path, const SaveOptions& options) {
  with_context(path, [&] {
    require_built(model);
    Config description = write_architecture(model);
    const WeightPlaces places(model, {}, Outermost::only_layer);
    io::TensorMap datasets;
    places.save_weights(datasets);
    if (options.compile && model.compiled()) {
      description.set("compile_config", write_compile_options(model));
      places.save_optimizer(model.optimizer(), datasets);
    }
    const std::string contents[] = {metadata(), dump_json(description), write_hdf5(datasets)};
    if (contents[1].size() > longest_json) {
      fail<ValueError>("the model's description is over the limit of {} bytes", longest_json);
    }
    const io::ZipMember members[] = {{metadata_member, {contents[0]}},
                                     {config_member, {contents[1]}},
                                     {weights_member, {contents[2]}}};
    io::write_zip(path, members, /*compress=*/false);
  });
}

void load_weights(const Layer& model, const io::Source& source) {
  require_built(model);
  io::reading(source.name(), [&] {
    refuse_checkpoint(source);
    const io::TensorMap datasets = is_hdf5(source) ? read_hdf5(io::open(source)->read_rest())
                                                   : read_datasets(io::ZipReader(source));
    WeightPlaces(model, {}, Outermost::subclassed_model).load_weights(datasets);
  });
}

void save_weights(const Layer& model, const std::string& path) {
  require_built(model);
  io::TensorMap datasets;
  WeightPlaces(model, {}, Outermost::subclassed_model).save_weights(datasets);
  io::write_file(path, write_hdf5(datasets));
}

}  // namespace reel::keras
