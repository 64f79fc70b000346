// The field numbers of the TensorFlow messages that make up an event file.
#pragma once

#include <protozero/pbf_builder.hpp>
#include <reel/core/dtype.hpp>

namespace reel::summary::proto {

using Field = protozero::pbf_tag_type;
template <class Message>
using Builder = protozero::pbf_builder<Message>;

enum class Event : Field { wall_time = 1, step, file_version, graph_def, summary };
enum class Summary : Field { value = 1 };
enum class Value : Field { tag = 1, simple_value = 2, histo = 5, tensor = 8, metadata = 9 };
enum class Metadata : Field { plugin_data = 1 };
enum class PluginData : Field { plugin_name = 1 };
enum class Histogram : Field { min = 1, max, num, sum, sum_squares, bucket_limit, bucket };
enum class Tensor : Field { dtype = 1, shape, content = 4, float_val, double_val, string_val = 8 };
enum class Shape : Field { dim = 2 };
enum class Dim : Field { size = 1 };
enum class Graph : Field { node = 1, versions = 4 };
enum class Versions : Field { producer = 1 };
enum class Node : Field { name = 1, op, input, attr = 5 };
enum class MapEntry : Field { key = 1, value };
enum class Attribute : Field { list = 1, string, type = 6, shape };

inline constexpr int string_type = 7;
/// TensorFlow's DataType.
constexpr int type_of(DType dtype) {
  constexpr int in_order_of_dtype[] = {10, 4, 3, 9, 19, 14, 1, 2};
  return in_order_of_dtype[static_cast<int>(dtype)];
}

/// A TensorShapeProto, in which -1 is an unknown size as it is here.
template <class Sizes>
std::string encode_shape(const Sizes& sizes) {
  std::string encoded;
  Builder<Shape> shape(encoded);
  for (const int64_t size : sizes) Builder<Dim>(shape, Shape::dim).add_int64(Dim::size, size);
  return encoded;
}

}  // namespace reel::summary::proto
