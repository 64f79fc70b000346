// Makes tensors, variables, shapes and dtypes formattable with the fmt library.
#pragma once

#include <fmt/format.h>

#include <reel/core/variable.hpp>
#include <type_traits>

namespace reel::detail {

struct TextFormatter : fmt::formatter<fmt::string_view> {
  template <class T, class Context>
  auto format(const T& value, Context& context) const {
    const auto text = to_string(value);
    return fmt::formatter<fmt::string_view>::format({text.data(), text.size()}, context);
  }
};

}  // namespace reel::detail

template <>
struct fmt::formatter<reel::Tensor> : reel::detail::TextFormatter {};
template <>
struct fmt::formatter<reel::Variable> : reel::detail::TextFormatter {};
template <>
struct fmt::formatter<reel::Dims> : reel::detail::TextFormatter {};
template <>
struct fmt::formatter<reel::DType> : reel::detail::TextFormatter {};

// Keeps <fmt/ranges.h> from offering a second way to format a shape.
FMT_BEGIN_NAMESPACE
template <class T, class Char>
struct is_range;  // NOLINT(readability-identifier-naming): fmt's own
template <class Char>
struct is_range<reel::Dims, Char> : std::false_type {};
FMT_END_NAMESPACE
