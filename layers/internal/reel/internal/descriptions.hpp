// How names, shapes and values are written in messages, configs and Keras's files.
#pragma once

#include <reel/core/config.hpp>
#include <reel/core/tensor.hpp>

namespace reel::detail {

/// "MaxPooling2D" as "max_pooling2d", by Keras's rule.
std::string snake_case(std::string_view class_name);
/// "[None, 20]", for a shape that may be a placeholder's.
std::string shape_text(const Shape& shape);
/// A shape as Keras writes it, with null for `unknown`.
Config describe_shape(const Shape& shape);
/// The elements, in a list for each axis.
Config nested_lists(const Tensor& values);
/// The member `key`, or null if `value` lacks it or is no object.
const Config& member(const Config& value, std::string_view key);

}  // namespace reel::detail
