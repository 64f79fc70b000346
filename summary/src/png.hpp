#pragma once

#include <cstdint>
#include <reel/core/shape.hpp>
#include <string>

namespace reel::summary {

/// A PNG file of `pixels`, whose `shape` is [height, width, 1 to 4 channels].
std::string encode_png(const uint8_t* pixels, const Shape& shape);

}  // namespace reel::summary
