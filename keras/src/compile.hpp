// A model's compile settings, to and from Keras's "compile_config".
#pragma once

#include <reel/training/model.hpp>

namespace reel::keras {

/// `model` is the file's description of the whole model, with its "compile_config".
CompileOptions read_compile_options(const Config& model, const Layer& built);
Config write_compile_options(const Model& model);

}  // namespace reel::keras
