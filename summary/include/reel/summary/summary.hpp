// The values that TensorBoard shows, after TensorFlow's tf.summary.
//
// A name becomes a tag as in TensorFlow: leading slashes are dropped, and all but letters and
// digits of any script, "_", "-", "." and "/" becomes "_". An error names the tag.
#pragma once

#include <reel/core/tensor.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace reel::summary {

/// Tagged values, encoded and ready to be written. It holds on to no tensor.
class Summary {
 public:
  struct Value {
    std::string tag;
    /// TensorFlow's Summary.Value message, less its tag.
    std::string encoded;
  };

  Summary() = default;
  explicit Summary(std::vector<Value> values) : values_(std::move(values)) {}

  const std::vector<Value>& values() const { return values_; }
  std::vector<std::string> tags() const;

 private:
  std::vector<Value> values_;
};

/// The collection that a Collector uses unless told otherwise.
inline constexpr std::string_view default_collection = "summaries";

// In all of these, a `family` f gives the tag "f/scope/f/name", which TensorBoard groups under f.
// `collections` are those that a Collector puts the summary in; none means the default one.

struct ScalarOptions {
  std::string family{};
  std::vector<std::string> collections{};
};

struct HistogramOptions {
  std::string family{};
  std::vector<std::string> collections{};
  /// How many buckets of equal width, from 1 to 10000.
  int buckets = 30;
};

struct ImageOptions {
  std::string family{};
  std::vector<std::string> collections{};
  /// How many images of a batch are kept.
  int max_outputs = 3;
};

struct TextOptions {
  std::string family{};
  std::vector<std::string> collections{};
  /// Shows the text just as it is, in a fixed-width font. Otherwise it is read as Markdown.
  bool verbatim = false;
};

/// One number, stored as float32. NaN and the infinities are kept.
Summary scalar(std::string_view name, double value, const ScalarOptions& options = {});
/// The same from a tensor with one element.
Summary scalar(std::string_view name, const Tensor& value, const ScalarOptions& options = {});

/// The distribution of `values`, of any shape and dtype. Throws ValueError if one is not finite.
Summary histogram(std::string_view name, const Tensor& values,
                  const HistogramOptions& options = {});

/// Pictures, from [batch, height, width, channels], [height, width, channels] or [height, width].
/// The channels are grey, grey and alpha, RGB or RGBA. Integers are clipped to [0, 255], and floats
/// to [0, 1]; NaN is a ValueError.
Summary image(std::string_view name, const Tensor& images, const ImageOptions& options = {});

/// Text in UTF-8. A byte that is not becomes U+FFFD.
Summary text(std::string_view name, std::string_view text, const TextOptions& options = {});

/// All the values of `summaries`, in order. Throws ValueError if two have the same tag.
Summary merge(const std::vector<Summary>& summaries);

}  // namespace reel::summary
