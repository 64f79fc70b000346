#include <unistd.h>

#include <filesystem>
#include <reel/io.hpp>
#include <reel/summary.hpp>

#include "harness.hpp"

namespace bench {

namespace {

using namespace reel;

/// A path in the temporary folder, removed with the last step that holds it.
std::shared_ptr<const std::string> temporary_path() {
  const auto path = std::filesystem::temp_directory_path() / ("reel-" + std::to_string(getpid()));
  return {new std::string(path), [](const std::string* unwanted) {
            std::filesystem::remove_all(*unwanted);
            delete unwanted;
          }};
}

/// log_scalars:COUNT logs that many scalars, with the writer's default options.
Step log_scalars(const Arguments& arguments) {
  const auto folder = temporary_path();
  return [folder, writer = summary::FileWriter(*folder), count = arguments[0]] {
    for (int64_t step = 0; step < count; ++step) writer.scalar("train/loss", 0.5, step);
  };
}

/// safetensors:TENSORS,ELEMENTS loads a file of float32 tensors.
Step safetensors(const Arguments& arguments) {
  const auto path = temporary_path();
  io::TensorMap tensors;
  for (int64_t i = 0; i < arguments[0]; ++i) {
    tensors[std::to_string(i)] = broadcast_to(tensor(1.0), {arguments[1]});
  }
  io::save_safetensors(*path, tensors);
  return [path] { io::load_safetensors(*path); };
}

Step read_csv(const Tensor& values) {
  const auto path = temporary_path();
  io::save_csv(*path, {{"x", values}});
  std::fprintf(stderr, "the file has %ju bytes\n", std::filesystem::file_size(*path));
  return [path] {
    const io::Table table = io::load_csv(*path);
    table.matrix(table.columns());
  };
}

/// csv:ROWS,COLUMNS reads floats of about eight digits into a tensor.
Step csv(const Arguments& arguments) {
  return read_csv(random::normal({arguments[0], arguments[1]}));
}

/// csv_pixels:ROWS,COLUMNS reads integers below 256, half of them 0: the most cells for its size.
Step csv_pixels(const Arguments& arguments) {
  return read_csv(cast(100 * random::normal({arguments[0], arguments[1]}), DType::uint8));
}

}  // namespace

Kinds file_kinds() {
  return {{"log_scalars", log_scalars},
          {"safetensors", safetensors},
          {"csv", csv},
          {"csv_pixels", csv_pixels}};
}

}  // namespace bench
