#include <hdf5.h>

#include <reel/internal/atomic_file.hpp>

#include "archive.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

/// The error from loading one Dense layer, with a change to its description.
std::string with_edit(std::string_view old, std::string_view replacement) {
  return error_of([&] { Archive(one_dense()).edit(old, replacement).load(); });
}

/// The same, with its kernel replaced by what `make(file, path)` puts there.
template <class Make>
std::string with_kernel(const Make& make) {
  Archive archive(one_dense());
  const std::string path = archive.folder / "weights.h5";
  io::write_file(path, archive.weights);
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
  const char* kernel = "layers/dense/vars/0";
  REQUIRE(H5Ldelete(file, kernel, H5P_DEFAULT) >= 0);
  REQUIRE(make(file, kernel) >= 0);
  H5Fclose(file);
  archive.weights = io::open(path)->read_rest();
  return error_of([&] { archive.load(); });
}

/// The same, with a dataset of this many rows that is never written.
std::string with_dataset(hsize_t rows, const std::function<void(hid_t)>& set_properties) {
  return with_kernel([&](hid_t file, const char* path) {
    const hsize_t sizes[] = {rows, 2};
    const hid_t space = H5Screate_simple(2, sizes, nullptr);
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    set_properties(properties);
    const hid_t dataset =
        H5Dcreate2(file, path, H5T_NATIVE_FLOAT, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    H5Sclose(space);
    H5Pclose(properties);
    return H5Dclose(dataset);
  });
}

void check_says(const std::string& message, const char* words) {
  CHECK_MESSAGE(message.contains(words), "got: ", message);
}

}  // namespace

TEST_CASE("what cannot be honoured is refused, with its layer's name") {
  check_says(with_edit(R"("Dense")", R"("Lambda")"), "head: a Python Lambda is refused");
  check_says(with_edit(R"("linear")", R"({"class_name": "__lambda__", "config": {"value": "…"}})"),
             "head: activation: a Python lambda is refused");
  check_says(with_edit(R"("Dense")", R"("ConvLSTM2D")"),
             "head: there is no class of layer \"ConvLSTM2D\"");
  check_says(with_edit(R"("units")", R"("sparsity": 0.5, "units")"), "sparsity");
  check_says(with_edit(R"("units")", R"("lora_rank": 4, "units")"), "lora_rank is 4");
  check_says(
      with_edit(
          R"("name": "head", "trainable": true, "dtype": "float32")",
          R"("name": "head", "dtype": {"class_name": "DTypePolicy", "config": {"name": "mixed_float16"}})"),
      "head: dtype: the dtype policy \"mixed_float16\"");
  check_says(with_edit(R"("batch_shape")", R"("ragged": true, "batch_shape")"), "cannot be ragged");
  check_says(
      with_edit(R"("keras.layers", "class_name": "Dense")", R"("mine", "class_name": "Dense")"),
      "\"Custom>Dense\"");
}

TEST_CASE("a graph that leads nowhere, or in a circle, is refused") {
  const Tensor x = Input({3}, {.name = "x"});
  const Model model(x, layers::Dense(3, {.name = "d"})(x));
  const char* source = R"("keras_history": ["x", 0, 0])";
  CHECK_ERROR("depends on itself",
              Archive(model).edit(source, R"("keras_history": ["d", 0, 0])").load());
  CHECK_ERROR("names no layer",
              Archive(model).edit(source, R"("keras_history": ["y", 0, 0])").load());
  CHECK_ERROR("names no call",
              Archive(model).edit(source, R"("keras_history": ["x", -1, 0])").load());
  CHECK_ERROR("names no output",
              Archive(model).edit(source, R"("keras_history": ["x", 0, 1])").load());
  CHECK_ERROR("d: the call's argument \"gain\"",
              Archive(model).edit(R"("kwargs": {})", R"("kwargs": {"gain": 2})").load());
}

TEST_CASE("HDF5 data that lies elsewhere is refused") {
  check_says(with_kernel([](hid_t file, const char* path) {
               return H5Lcreate_external("other.h5", "/x", file, path, H5P_DEFAULT, H5P_DEFAULT);
             }),
             "a link to another place or file is refused");
  check_says(
      with_dataset(3, [](hid_t properties) { H5Pset_external(properties, "other.bin", 0, 24); }),
      "in another file is refused");
}

TEST_CASE("sizes are checked before they are allocated") {
  release_cached_memory();
  const size_t before = memory_stats().peak_bytes_in_use;
  check_says(with_edit(R"("units": 2)", R"("units": 1000000000)"), "more than the file holds");
  check_says(with_dataset(hsize_t{1} << 37, [](hid_t /*properties*/) {}),
             "needs 1099511627776 bytes");
  CHECK(memory_stats().peak_bytes_in_use - before < size_t{1} << 20);
}

TEST_CASE("a graph cannot ask for far more work than it describes") {
  const Tensor x = Input({8}, {.name = "x"});
  const char* shape = R"("batch_shape": [null, 8])";
  const char* lie = R"("batch_shape": [null, 8000000000])";
  CHECK_ERROR("more than 1048576 results",
              Archive({x, split(x, 4, 1)[0]})
                  .edit(shape, lie)
                  .edit(R"("indices_or_sections": 4)", R"("indices_or_sections": 4000000000)")
                  .load());
  CHECK_ERROR("more than 1048576 results", Archive({x, unstack(x, 1)[0]}).edit(shape, lie).load());
  for (const Tensor& y : {tile(x, {1, 2}), layers::RepeatVector(2)(x)}) {
    CHECK_ERROR("must depend on an input", Archive({x, y})
                                               .edit(R"("__keras_tensor__", "config": {)",
                                                     R"("__numpy__", "config": {"value": [[1]], )")
                                               .load());
  }
}

TEST_CASE("each kind of file points to its own loader") {
  const Archive archive(one_dense());
  CHECK_ERROR("keras::load", load_model(archive.path));
  keras::save_weights(one_dense(), archive.folder / "w.weights.h5");
  CHECK_ERROR("keras::load_weights", one_dense().load_weights(archive.folder / "w.weights.h5"));
  one_dense().save(archive.path);
  CHECK_ERROR("use load_model", keras::load(archive.path));
  CHECK_ERROR("Model::load_weights", keras::load_weights(one_dense(), archive.path));
}

TEST_CASE("a file of another kind, or a damaged one, is refused") {
  Archive archive(one_dense());
  const std::string whole = io::open(archive.path)->read_rest();
  CHECK_ERROR("cut off", keras::load(io::Source::memory(whole.substr(0, whole.size() / 2))));
  CHECK_ERROR("use load_weights", keras::load(io::Source::memory(archive.weights)));
  io::save_npz(archive.folder / "x.npz", {{"x", ones({1})}});
  CHECK_ERROR("has no \"metadata.json\"", keras::load(archive.folder / "x.npz"));
  archive.weights.resize(archive.weights.size() / 2);
  CHECK_ERROR("model.weights.h5: HDF5 reports a fault", archive.load());
  archive.config = std::string(1000, '[');
  CHECK_ERROR("config.json: JSON is nested", archive.load());
  archive.metadata = R"({"keras_version": "2.15.0"})";
  CHECK_ERROR("only Keras 3", archive.load());
}
