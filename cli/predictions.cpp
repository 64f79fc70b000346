#include "predictions.hpp"

#include <reel/internal/fail.hpp>
#include <reel/io.hpp>
#include <reel/ops.hpp>

#include "paths.hpp"

namespace reel::cli {

namespace {

Names likeliest_classes(const Tensor& scores, const Names& classes) {
  const int64_t width = scores.shape(1);
  if (std::ssize(classes) != std::max<int64_t>(width, 2)) {
    fail<ValueError>("--classes has {} names, but the model has {} outputs", classes.size(), width);
  }
  if (const Tensor failed = any(isnan(scores), 1); any(failed).item<bool>()) {
    fail<ValueError>("sample {} has no likeliest class, since the model gives NaN for it",
                     argmax(failed).item<int64_t>() + 1);
  }
  if (width == 1 && any((scores < 0) | (scores > 1)).item<bool>()) {
    fail<ValueError>("--classes needs a lone output to be a probability, but it leaves [0, 1]");
  }
  Names names;
  for (const int id : (width == 1 ? scores > 0.5 : argmax(scores, 1)).to_vector<int32_t>()) {
    names.push_back(classes[id]);
  }
  return names;
}

}  // namespace

void write_predictions(const std::string& path, const Signature& model, const TensorGroup& outputs,
                       const Names& classes) {
  io::TensorMap arrays;
  for (size_t i = 0; i < outputs.size(); ++i) arrays[model.outputs[i].name] = outputs.all()[i];
  if (has_extension(path, ".npz")) return io::save_npz(path, arrays);
  if (has_extension(path, ".safetensors")) return io::save_safetensors(path, arrays);
  if (has_extension(path, ".npy")) {
    if (outputs.size() == 1) return io::save_npy(path, outputs.only());
    fail<ValueError>("{}: holds one array, but the model has {} outputs; use .npz", path,
                     outputs.size());
  }

  std::vector<io::CsvColumn> columns;
  for (const End& output : model.outputs) {
    const Tensor& values = arrays.at(output.name);
    columns.emplace_back(output.name, reshape(values, {values.shape(0), -1}));
  }
  if (!classes.empty())
    columns.emplace_back("class", likeliest_classes(columns[0].numbers, classes));
  io::save_csv(path, columns);
}

}  // namespace reel::cli
