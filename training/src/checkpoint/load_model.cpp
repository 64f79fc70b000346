// In a file of its own, because it links every class that can be built by name.
#include <reel/internal/blank_weights.hpp>
#include <reel/internal/reader.hpp>

#include "checkpoint/checkpoint.hpp"

namespace reel {

namespace {

Model blank_model(const detail::Checkpoint& checkpoint) {
  int64_t elements = 0;
  for (const auto& [name, tensor] : checkpoint.tensors()) elements += tensor.size();
  const detail::BlankWeights no_more_than_the_file_holds(elements);
  return Layer::from_config(checkpoint.note("architecture"));
}

}  // namespace

Model load_model(const std::string& path, const LoadOptions& options) {
  const detail::Checkpoint checkpoint(path);
  return io::reading(path, [&] {
    if (!checkpoint.has_note("architecture"))
      fail("it holds only weights; make the model and call load_weights");
    Model model = blank_model(checkpoint);
    if (options.compile && checkpoint.has_note("compile")) {
      model.compile(with_context("compile settings (skip them with .compile = false)", [&] {
        return from_config<CompileOptions>(checkpoint.note("compile"));
      }));
    }
    detail::restore_model(model, checkpoint);
    return model;
  });
}

}  // namespace reel
