#include <fmt/ranges.h>

#include <algorithm>
#include <reel/core/options.hpp>
#include <reel/internal/fail.hpp>

namespace reel {

namespace {

/// The words of a stringised member list, such as "delta, name".
std::vector<std::string_view> split_names(std::string_view list) {
  constexpr std::string_view separators = ", ";
  std::vector<std::string_view> names;
  for (size_t begin = 0; begin < list.size();) {
    const size_t end = std::min(list.find_first_of(separators, begin), list.size());
    names.push_back(list.substr(begin, end - begin));
    begin = list.find_first_not_of(separators, end);
  }
  return names;
}

}  // namespace

void detail::refuse_choice(std::string_view option, std::string_view word,
                           std::span<const std::string_view> choices) {
  fail<ValueError>(R"({}: "{}" is not one of "{}")", option, word, fmt::join(choices, "\", \""));
}

Config detail::name_options(std::string_view names, std::span<Config> values) {
  Config config = Config::object();
  auto value = values.begin();
  for (const std::string_view name : split_names(names)) {
    config.append(std::string(name), std::move(*value++));
  }
  return config;
}

void detail::read_options(const Config& config, std::string_view names,
                          std::span<const OptionReader> readers) {
  const std::vector<std::string_view> known = split_names(names);
  for (size_t i = 0; i < config.keys().size(); ++i) {
    const std::string& key = config.keys()[i];
    const auto found = std::ranges::find(known, key);
    if (found == known.end()) {
      fail<ValueError>("there is no option \"{}\"; the options are [{}]", key,
                       fmt::join(known, ", "));
    }
    const OptionReader& reader = readers[found - known.begin()];
    with_context(key, [&] { reader.read(config.values()[i], reader.member); });
  }
}

int64_t detail::integer_within(const Config& config, int64_t low, int64_t high) {
  const int64_t value = config.as_int();
  if (value < low || value > high) fail<ValueError>("{} is outside [{}, {}]", value, low, high);
  return value;
}

Config Codec<Scalar>::encode(const Scalar& scalar) {
  if (is_float(scalar.dtype())) return scalar.as_double();
  int64_t integer = 0;
  scalar.store(DType::int64, &integer);
  return scalar.dtype() == DType::bool_ ? Config(integer != 0) : Config(integer);
}

Scalar Codec<Scalar>::decode(const Config& config) {
  if (config.kind() == Config::Kind::boolean) return config.as_bool();
  if (config.kind() == Config::Kind::integer) return config.as_int();
  return config.as_double();
}

Config Codec<Dims>::encode(const Dims& dims) {
  return Config::list(std::vector<Config>(dims.begin(), dims.end()));
}

Dims Codec<Dims>::decode(const Config& config) {
  Dims dims;
  for (const auto& value : Codec<std::vector<std::optional<int64_t>>>::decode(config)) {
    dims.push_back(value.value_or(unknown));
  }
  return dims;
}

Config Codec<Axes>::encode(const Axes& axes) {
  if (axes.is_all()) return {};
  return axes.listed().rank() == 1 ? Config(axes.listed()[0]) : Codec<Dims>::encode(axes.listed());
}

Axes Codec<Axes>::decode(const Config& config) {
  return config.is_null() ? Axes() : Axes(Codec<Dims>::decode(config));
}

}  // namespace reel
