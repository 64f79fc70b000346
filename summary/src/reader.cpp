#include <algorithm>
#include <cstring>
#include <filesystem>
#include <protozero/pbf_message.hpp>
#include <reel/summary/reader.hpp>

#include "protos.hpp"
#include "records.hpp"

namespace reel::summary {

namespace {

template <class Fields>
using Message = protozero::pbf_message<Fields>;
using protozero::tag_and_type;
using Wire = protozero::pbf_wire_type;

template <class T>
double number_at(protozero::data_view bytes) {
  T number;
  std::memcpy(&number, bytes.data(), sizeof(T));
  return number;
}

/// The only element of a float32 or float64 tensor, which is how TensorFlow 2 logs a scalar.
std::optional<double> only_element(Message<proto::Tensor> tensor) {
  int type = 0;
  protozero::data_view bytes;
  while (tensor.next()) {
    switch (tensor.tag_and_type()) {
      case tag_and_type(proto::Tensor::dtype, Wire::varint):
        type = tensor.get_enum();
        break;
      case tag_and_type(proto::Tensor::content, Wire::length_delimited):
      case tag_and_type(proto::Tensor::float_val, Wire::length_delimited):
      case tag_and_type(proto::Tensor::double_val, Wire::length_delimited):
        bytes = tensor.get_view();
        break;
      default:
        tensor.skip();
    }
  }
  if (type == proto::type_of(DType::float32) && bytes.size() == 4) return number_at<float>(bytes);
  if (type == proto::type_of(DType::float64) && bytes.size() == 8) return number_at<double>(bytes);
  return std::nullopt;
}

std::optional<double> scalar_of(Message<proto::Value> value, std::string_view tag) {
  std::optional<double> number;
  bool matches = false;
  while (value.next()) {
    switch (value.tag_and_type()) {
      case tag_and_type(proto::Value::tag, Wire::length_delimited):
        matches = value.get_string() == tag;
        break;
      case tag_and_type(proto::Value::simple_value, Wire::fixed32):
        number = value.get_float();
        break;
      case tag_and_type(proto::Value::tensor, Wire::length_delimited):
        number = only_element(value.get_message());
        break;
      default:
        value.skip();
    }
  }
  return matches ? number : std::nullopt;
}

void add_scalars(Message<proto::Event> event, std::string_view tag,
                 std::vector<ScalarEvent>& found) {
  ScalarEvent stamp;
  Message<proto::Summary> summary;
  while (event.next()) {
    switch (event.tag_and_type()) {
      case tag_and_type(proto::Event::wall_time, Wire::fixed64):
        stamp.wall_time = event.get_double();
        break;
      case tag_and_type(proto::Event::step, Wire::varint):
        stamp.step = event.get_int64();
        break;
      case tag_and_type(proto::Event::summary, Wire::length_delimited):
        summary = event.get_message();
        break;
      default:
        event.skip();
    }
  }
  while (summary.next(proto::Summary::value, Wire::length_delimited)) {
    if (const std::optional<double> value = scalar_of(summary.get_message(), tag)) {
      found.push_back({stamp.step, *value, stamp.wall_time});
    }
  }
}

void read_file(const io::Source& source, std::string_view tag, Scalars& scalars) {
  const auto reader = io::reading(source.name(), [&] { return io::open(source); });
  int64_t whole = 0;
  const auto report = [&](const std::exception& error) {
    scalars.damage +=
        fmt::format("{}{}: after {} whole records: {}", scalars.damage.empty() ? "" : "\n",
                    source.name(), whole, error.what());
  };
  try {
    for (; const std::optional<std::string> event = read_record(*reader); ++whole) {
      add_scalars(Message<proto::Event>(*event), tag, scalars.events);
    }
  } catch (const FileError& error) {
    report(error);
  } catch (const protozero::exception& error) {
    report(error);
  }
}

std::vector<std::string> event_files(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().filename().native().contains("tfevents")) {
      paths.push_back(entry.path());
    }
  }
  if (error) fail<FileError>("{}: cannot open: {}", folder, error.message());
  if (paths.empty()) fail<FileError>("{}: the folder has no event file", folder);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

Scalars read_scalars(const io::Source& source, std::string_view tag) {
  Scalars scalars;
  std::error_code left_for_open;
  if (!source.bytes() && std::filesystem::is_directory(source.name(), left_for_open)) {
    for (const std::string& path : event_files(source.name())) read_file(path, tag, scalars);
  } else {
    read_file(source, tag, scalars);
  }
  return scalars;
}

}  // namespace reel::summary
