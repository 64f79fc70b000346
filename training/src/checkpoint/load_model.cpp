// In a file of its own, because it links every class that can be built by name.
#include <reel/internal/reader.hpp>

#include "checkpoint/checkpoint.hpp"

namespace reel {

Model load_model(const std::string& path, const LoadOptions& options) {
  const detail::Checkpoint checkpoint(path);
  return io::reading(path, [&] {
    if (!checkpoint.has_note("architecture"))
      fail("it holds only weights; make the model and call load_weights");
    Model model = Layer::from_config(checkpoint.note("architecture"));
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
