#include <fmt/ranges.h>

#include <cctype>
#include <reel/internal/descriptions.hpp>
#include <reel/ops/slicing.hpp>

namespace reel::detail {

std::string shape_text(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const int64_t size : shape) sizes.push_back(size == unknown ? "None" : fmt::to_string(size));
  return fmt::format("[{}]", fmt::join(sizes, ", "));
}

std::string snake_case(std::string_view class_name) {
  const auto at = [&](size_t i) { return static_cast<unsigned char>(class_name[i]); };
  std::string name;
  for (size_t i = 0; i < class_name.size(); ++i) {
    const bool starts_word =
        i > 0 && std::isupper(at(i)) &&
        (std::islower(at(i - 1)) || (i + 1 < class_name.size() && std::islower(at(i + 1))));
    if (starts_word) name += '_';
    if (std::isalnum(at(i)) || at(i) == '_') name += static_cast<char>(std::tolower(at(i)));
  }
  return name;
}

Config describe_shape(const Shape& shape) {
  Config sizes = Config::list();
  for (const int64_t size : shape) sizes.push_back(size == unknown ? Config() : Config(size));
  return sizes;
}

Config nested_lists(const Tensor& values) {
  if (values.rank() > 0) {
    Config list = Config::list();
    for (int64_t i = 0; i < values.shape(0); ++i) list.push_back(nested_lists(values(i)));
    return list;
  }
  return is_float(values.dtype()) ? Config(values.item<double>()) : Config(values.item<int64_t>());
}

const Config& member(const Config& value, std::string_view key) {
  static const Config null;
  const Config* found = value.is_object() ? value.find(key) : nullptr;
  return found != nullptr ? *found : null;
}

}  // namespace reel::detail
