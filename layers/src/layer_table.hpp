// Making layers from their configs. Only a program that calls `Layer::from_config` links this.
#pragma once

#include <reel/layers/layer.hpp>

namespace reel::detail {

/// The library's layer of this class, or an undefined one if it has none.
Layer make_builtin(std::string_view class_name, Config options);

}  // namespace reel::detail
