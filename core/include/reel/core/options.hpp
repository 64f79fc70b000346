#pragma once

#include <limits>
#include <optional>
#include <reel/core/choice.hpp>
#include <reel/core/config.hpp>
#include <reel/core/scalar.hpp>
#include <reel/core/shape.hpp>
#include <span>
#include <string>
#include <vector>

/// Lists the members of an aggregate of options, once, for `to_config` and `from_config`:
///
///     struct HuberOptions {
///       double delta = 1.0;
///       std::string name = "huber";
///       REEL_OPTIONS(delta, name)
///     };
///
/// An argument may be a macro that expands to more members.
#define REEL_OPTIONS(...) REEL_OPTIONS_EXPANDED(__VA_ARGS__)
#define REEL_OPTIONS_EXPANDED(...)                             \
  template <class Visitor>                                     \
  decltype(auto) visit_options(const Visitor& visitor) {       \
    return visitor(#__VA_ARGS__, __VA_ARGS__);                 \
  }                                                            \
  template <class Visitor>                                     \
  decltype(auto) visit_options(const Visitor& visitor) const { \
    return visitor(#__VA_ARGS__, __VA_ARGS__);                 \
  }

namespace reel {

/// How an option of type T becomes a Config and back. As it stands it serves any class with
/// `Config config() const` and `static T from_config(const Config&)`; specialise it for others.
template <class T>
struct Codec {
  static Config encode(const T& value) { return value.config(); }
  static T decode(const Config& config) { return T::from_config(config); }
};

namespace detail {

struct OptionReader {
  void* member;
  void (*read)(const Config& config, void* member);
};

Config name_options(std::string_view names, std::span<Config> values);
void read_options(const Config& config, std::string_view names,
                  std::span<const OptionReader> readers);
int64_t integer_within(const Config& config, int64_t low, int64_t high);

template <class T>
OptionReader reader_of(T& member) {
  return {&member,
          [](const Config& config, void* to) { *static_cast<T*>(to) = Codec<T>::decode(config); }};
}

struct IgnoreOptions {
  template <class... Members>
  void operator()(std::string_view /*names*/, const Members&... /*members*/) const {}
};

}  // namespace detail

/// An aggregate whose members REEL_OPTIONS lists.
template <class T>
concept HasOptions = requires(const T& options) { options.visit_options(detail::IgnoreOptions{}); };

/// An object with one member for each listed option; an empty one if the type lists none.
template <class Options>
Config to_config(const Options& options) {
  if constexpr (HasOptions<Options>) {
    return options.visit_options([]<class... T>(std::string_view names, const T&... members) {
      Config values[] = {Codec<T>::encode(members)...};
      return detail::name_options(names, values);
    });
  } else {
    return Config::object();
  }
}

/// `options` with those that `config` names replaced. Throws ValueError, naming the option, if one
/// is unknown or of the wrong type.
template <class Options>
Options from_config(const Config& config, Options options = {}) {
  if constexpr (HasOptions<Options>) {
    options.visit_options([&](std::string_view names, auto&... members) {
      const detail::OptionReader readers[] = {detail::reader_of(members)...};
      detail::read_options(config, names, readers);
    });
  } else {
    detail::read_options(config, "", {});
  }
  return options;
}

template <class T>
  requires std::is_arithmetic_v<T>
struct Codec<T> {
  static Config encode(T value) { return value; }
  static T decode(const Config& config) {
    if constexpr (std::is_same_v<T, bool>) {
      return config.as_bool();
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(config.as_double());
    } else if constexpr (sizeof(T) == sizeof(int64_t)) {
      return static_cast<T>(config.as_int());
    } else {
      using Limits = std::numeric_limits<T>;
      return static_cast<T>(detail::integer_within(config, Limits::min(), Limits::max()));
    }
  }
};

template <>
struct Codec<std::string> {
  static Config encode(const std::string& text) { return text; }
  static std::string decode(const Config& config) { return config.as_string(); }
};

template <detail::Word... words>
struct Codec<Choice<words...>> {
  static Config encode(const Choice<words...>& choice) { return choice.word(); }
  static Choice<words...> decode(const Config& config) { return config.as_string(); }
};

/// Null is an absent value.
template <class T>
struct Codec<std::optional<T>> {
  static Config encode(const std::optional<T>& value) {
    return value ? Codec<T>::encode(*value) : Config();
  }
  static std::optional<T> decode(const Config& config) {
    if (config.is_null()) return std::nullopt;
    return Codec<T>::decode(config);
  }
};

/// A lone value reads as a list of one, and null as an empty list.
template <class T>
struct Codec<std::vector<T>> {
  static Config encode(const std::vector<T>& values) {
    Config list = Config::list();
    for (const T& value : values) list.push_back(Codec<T>::encode(value));
    return list;
  }
  static std::vector<T> decode(const Config& config) {
    std::vector<T> values;
    if (config.is_list()) {
      for (const Config& item : config.as_list()) values.push_back(Codec<T>::decode(item));
    } else if (!config.is_null()) {
      values.push_back(Codec<T>::decode(config));
    }
    return values;
  }
};

template <>
struct Codec<DType> {
  static Config encode(DType dtype) { return to_string(dtype); }
  static DType decode(const Config& config) { return parse_dtype(config.as_string()); }
};

template <>
struct Codec<Scalar> {
  static Config encode(const Scalar& scalar);
  static Scalar decode(const Config& config);
};

/// A lone integer reads as a list of one, null as an empty list, and a null item as `unknown`.
template <>
struct Codec<Dims> {
  static Config encode(const Dims& dims);
  static Dims decode(const Config& config);
};

/// Null is all axes.
template <>
struct Codec<Axes> {
  static Config encode(const Axes& axes);
  static Axes decode(const Config& config);
};

}  // namespace reel
