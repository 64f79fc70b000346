#include <algorithm>
#include <cmath>
#include <reel/core/no_recording.hpp>
#include <reel/internal/element.hpp>
#include <reel/internal/fail.hpp>
#include <reel/ops/conversion.hpp>
#include <reel/summary/summary.hpp>
#include <unordered_set>

#include "png.hpp"
#include "protos.hpp"
#include "tags.hpp"

namespace reel::summary {

namespace {

using proto::Builder;
using ValueBuilder = Builder<proto::Value>;

/// A summary of one value, whose content `encode(ValueBuilder&)` adds.
template <class Encode>
Summary make(std::string_view name, std::string_view family, const Encode& encode) {
  std::vector<Summary::Value> values(1);
  values[0].tag = make_tag(name, family);
  ValueBuilder value(values[0].encoded);
  try {
    encode(value);
  } catch (Error& error) {
    error.add_context(fmt::format("summary \"{}\"", values[0].tag));
    throw;
  }
  return Summary(std::move(values));
}

/// Adds a tensor of strings, and the name of the TensorBoard plugin that shows it.
void add_strings(ValueBuilder& value, const char* plugin, const Shape& shape,
                 const std::vector<std::string>& strings) {
  {
    Builder<proto::Metadata> metadata(value, proto::Value::metadata);
    Builder<proto::PluginData>(metadata, proto::Metadata::plugin_data)
        .add_string(proto::PluginData::plugin_name, plugin);
  }
  Builder<proto::Tensor> tensor(value, proto::Value::tensor);
  tensor.add_enum(proto::Tensor::dtype, proto::string_type);
  tensor.add_message(proto::Tensor::shape, proto::encode_shape(shape));
  for (const std::string& text : strings) tensor.add_bytes(proto::Tensor::string_val, text);
}

template <class T>
void add_histogram(ValueBuilder& value, std::span<const T> elements, int bucket_count) {
  double low = elements.empty() ? 0 : convert<double>(elements[0]);
  double high = low;
  double sum = 0;
  double sum_squares = 0;
  for (const T element : elements) {
    const auto x = convert<double>(element);
    if (!std::isfinite(x)) fail<ValueError>("a histogram needs finite values, but got {}", x);
    low = std::min(low, x);
    high = std::max(high, x);
    sum += x;
    sum_squares += x * x;
  }
  // Halves, since the whole range of float64 values can overflow.
  const double half_range = high / 2 - low / 2;
  if (half_range == 0) bucket_count = 1;
  std::vector<double> counts(bucket_count);
  for (const T element : elements) {
    const double place =
        half_range == 0 ? 0 : (convert<double>(element) / 2 - low / 2) / half_range;
    ++counts[std::min(static_cast<int>(place * bucket_count), bucket_count - 1)];
  }
  std::vector<double> limits(bucket_count);
  for (int i = 0; i < bucket_count; ++i) limits[i] = std::lerp(low, high, (i + 1.0) / bucket_count);

  Builder<proto::Histogram> histogram(value, proto::Value::histo);
  histogram.add_double(proto::Histogram::min, low);
  histogram.add_double(proto::Histogram::max, high);
  histogram.add_double(proto::Histogram::num, static_cast<double>(elements.size()));
  histogram.add_double(proto::Histogram::sum, sum);
  histogram.add_double(proto::Histogram::sum_squares, sum_squares);
  histogram.add_packed_double(proto::Histogram::bucket_limit, limits.begin(), limits.end());
  histogram.add_packed_double(proto::Histogram::bucket, counts.begin(), counts.end());
}

/// `images` as [batch, height, width, channels].
Tensor as_batch(const Tensor& images) {
  Shape shape = images.shape();
  Strides strides = images.strides();
  if (shape.rank() == 2) {
    shape.push_back(1);
    strides.push_back(1);
  }
  if (shape.rank() == 3) {
    shape = shape.inserted(0, 1);
    strides = strides.inserted(0, 0);
  }
  if (shape.rank() != 4 || shape.product(1, 4) == 0 || shape[3] > 4) {
    fail<ShapeError>("images must be [batch, height, width, 1 to 4 channels], but got {}",
                     images.shape());
  }
  return images.view(shape, strides);
}

std::string png_of(const Tensor& picture) {
  const float scale = is_integer(picture.dtype()) ? 1 : 255;
  std::vector<uint8_t> pixels;
  pixels.reserve(picture.size());
  for (const float level : picture.to_vector<float>()) {
    if (std::isnan(level)) fail<ValueError>("an image cannot show NaN");
    pixels.push_back(convert<uint8_t>(level * scale + 0.5F));
  }
  return encode_png(pixels.data(), picture.shape());
}

/// Markdown's form of a block that is shown as it is.
std::string indented(std::string_view text) {
  std::string block = "    ";
  for (size_t i = 0; i < text.size(); ++i) {
    block += text[i];
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i + 1).starts_with('\n'))) {
      block += "    ";
    }
  }
  return block;
}

}  // namespace

std::vector<std::string> Summary::tags() const {
  std::vector<std::string> tags;
  tags.reserve(values_.size());
  for (const Value& value : values_) tags.push_back(value.tag);
  return tags;
}

Summary scalar(std::string_view name, double value, const ScalarOptions& options) {
  return make(name, options.family, [&](ValueBuilder& out) {
    out.add_float(proto::Value::simple_value, static_cast<float>(value));
  });
}

Summary scalar(std::string_view name, const Tensor& value, const ScalarOptions& options) {
  return make(name, options.family, [&](ValueBuilder& out) {
    if (value.size() != 1) {
      fail<ShapeError>("a scalar needs one element, but got shape {}", value.shape());
    }
    out.add_float(proto::Value::simple_value, value.item<float>());
  });
}

Summary histogram(std::string_view name, const Tensor& values, const HistogramOptions& options) {
  return make(name, options.family, [&](ValueBuilder& out) {
    if (options.buckets < 1 || options.buckets > 10000) {
      fail<ValueError>("buckets must be from 1 to 10000, but got {}", options.buckets);
    }
    const NoRecording unrecorded;
    const Tensor flat = contiguous(values);
    with_type(flat.dtype(), [&]<class T>() {
      add_histogram(out, std::span(flat.data<T>(), flat.size()), options.buckets);
    });
  });
}

Summary image(std::string_view name, const Tensor& images, const ImageOptions& options) {
  return make(name, options.family, [&](ValueBuilder& out) {
    if (options.max_outputs < 1) {
      fail<ValueError>("max_outputs must be at least 1, but got {}", options.max_outputs);
    }
    const Tensor batch = as_batch(images);
    std::vector<std::string> strings{fmt::to_string(batch.shape(2)),
                                     fmt::to_string(batch.shape(1))};
    for (int64_t i = 0; i < std::min<int64_t>(batch.shape(0), options.max_outputs); ++i) {
      const Strides& strides = batch.strides();
      strings.push_back(
          png_of(batch.view(batch.shape().without(0), strides.without(0), i * strides[0])));
    }
    add_strings(out, "images", strings.size(), strings);
  });
}

Summary text(std::string_view name, std::string_view text, const TextOptions& options) {
  return make(name, options.family, [&](ValueBuilder& out) {
    add_strings(out, "text", {}, {valid_utf8(options.verbatim ? indented(text) : text)});
  });
}

Summary merge(const std::vector<Summary>& summaries) {
  std::vector<Summary::Value> values;
  std::unordered_set<std::string_view> tags;
  for (const Summary& summary : summaries) {
    for (const Summary::Value& value : summary.values()) {
      if (!tags.insert(value.tag).second) {
        fail<ValueError>("merge: two summaries have the tag \"{}\"", value.tag);
      }
      values.push_back(value);
    }
  }
  return Summary(std::move(values));
}

}  // namespace reel::summary
