// Prints tensors in NumPy's layout, reading only the elements that are shown.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ostream>
#include <reel/core/tensor.hpp>
#include <reel/fmt.hpp>

namespace reel {

namespace {

constexpr int64_t most_shown_in_full = 1000;
constexpr int64_t edge_items = 3;
constexpr size_t line_width = 75;

bool is_abridged(const Tensor& tensor, int axis) {
  return tensor.size() > most_shown_in_full && tensor.shape()[axis] > 2 * edge_items;
}

void collect_shown(const Tensor& tensor, int axis, int64_t offset, Tensors& elements) {
  if (axis == tensor.rank()) return elements.push_back(tensor.view({}, {}, offset));
  const int64_t length = tensor.shape()[axis];
  for (int64_t i = 0; i < length; ++i) {
    if (i == edge_items && is_abridged(tensor, axis)) i = length - edge_items;
    collect_shown(tensor, axis + 1, offset + i * tensor.strides()[axis], elements);
  }
}

/// The fewest decimals, up to 8, that give `value` back in its own precision.
int decimals_needed(double value, DType dtype, bool scientific) {
  const auto rounded = [&](double x) -> double {
    if (dtype == DType::float16) return Float16(static_cast<float>(x));
    if (dtype == DType::bfloat16) return BFloat16(static_cast<float>(x));
    return dtype == DType::float32 ? static_cast<float>(x) : x;
  };
  const auto shown = [&](int decimals) {
    return std::strtod((scientific ? fmt::format("{:.{}e}", value, decimals)
                                   : fmt::format("{:.{}f}", value, decimals))
                           .c_str(),
                       nullptr);
  };
  int decimals = 0;
  while (decimals < 8 && rounded(shown(decimals)) != value && shown(decimals) != shown(8)) {
    ++decimals;
  }
  return decimals;
}

/// Texts whose decimal points line up when they are right-aligned.
std::vector<std::string> float_texts(const Tensors& elements, DType dtype) {
  std::vector<double> values;
  double smallest = HUGE_VAL;
  double largest = 0;
  for (const Tensor& element : elements) {
    const double value = values.emplace_back(element.item<double>());
    if (!std::isfinite(value) || value == 0) continue;
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  const bool scientific = largest >= 1e8 || smallest < 1e-4 || largest / smallest > 1e3;
  const auto decimals_of = [&](double value) {
    return std::isfinite(value) ? decimals_needed(value, dtype, scientific) : 0;
  };
  int most = 0;
  for (const double value : values) most = std::max(most, decimals_of(value));

  std::vector<std::string> texts;
  for (const double value : values) {
    if (!std::isfinite(value)) {
      texts.emplace_back(std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    } else if (scientific) {
      texts.push_back(fmt::format("{:#.{}e}", value, most));
    } else {
      const int own = decimals_of(value);
      texts.push_back(fmt::format("{:#.{}f}{:{}}", value, own, "", most - own));
    }
  }
  return texts;
}

std::vector<std::string> element_texts(const Tensor& tensor) {
  Tensors elements;
  collect_shown(tensor, 0, 0, elements);
  if (is_float(tensor.dtype())) return float_texts(elements, tensor.dtype());
  std::vector<std::string> texts;
  for (const Tensor& element : elements) {
    const auto value = element.item<int64_t>();
    const char* flag = value != 0 ? "True" : "False";
    texts.push_back(tensor.dtype() == DType::bool_ ? flag : fmt::to_string(value));
  }
  return texts;
}

class Layout {
 public:
  explicit Layout(const Tensor& tensor) : tensor_(tensor), texts_(element_texts(tensor)) {
    for (const std::string& text : texts_) width_ = std::max(width_, text.size());
    write(0);
  }
  std::string take() { return std::move(out_); }

 private:
  void write(int axis) {
    if (axis == tensor_.rank()) {
      out_ += fmt::format("{:>{}}", texts_[next_++], width_);
      return;
    }
    const bool abridged = is_abridged(tensor_, axis);
    const int64_t items = abridged ? 2 * edge_items + 1 : tensor_.shape()[axis];
    out_ += '[';
    for (int64_t i = 0; i < items; ++i) {
      const bool is_gap = abridged && i == edge_items;
      if (i > 0) separate(axis, is_gap ? 3 : width_);
      if (is_gap) {
        out_ += "...";
      } else {
        write(axis + 1);
      }
    }
    out_ += ']';
  }

  void separate(int axis, size_t next_width) {
    const int inner_axes = tensor_.rank() - 1 - axis;
    const size_t column = out_.size() - (out_.rfind('\n') + 1);
    if (inner_axes == 0 && column + 1 + next_width + tensor_.rank() <= line_width) {
      out_ += ' ';
      return;
    }
    out_.erase(out_.find_last_not_of(' ') + 1);
    out_.append(std::max(inner_axes, 1), '\n').append(axis + 1, ' ');
  }

  const Tensor& tensor_;
  std::vector<std::string> texts_;
  size_t width_ = 0;
  size_t next_ = 0;
  std::string out_;
};

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "<undefined tensor>";
  if (tensor.is_placeholder()) {
    std::vector<std::string> sizes;
    for (const int64_t size : tensor.shape()) {
      sizes.push_back(size == unknown ? "None" : fmt::to_string(size));
    }
    return fmt::format("<{} placeholder [{}]>", tensor.dtype(), fmt::join(sizes, ", "));
  }
  if (tensor.size() == 0) return "[]";
  std::string text = Layout(tensor).take();
  if (text.back() == '.') text += '0';
  return text;
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << to_string(tensor);
}

}  // namespace reel
