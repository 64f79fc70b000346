// Losses and metrics to and from their configs.
#pragma once

#include <algorithm>
#include <reel/core/options.hpp>
#include <reel/internal/registry.hpp>

namespace reel::losses {

/// {"class_name", "config"} for the Definition of a loss or metric.
template <class Definition>
Config config_of(const Definition& definition) {
  Config config = definition.config;
  const Config common = to_config(definition.options);
  for (size_t i = 0; i < common.keys().size(); ++i)
    config.set(common.keys()[i], common.values()[i]);
  return Config::object({{"class_name", definition.class_name}, {"config", config}});
}

/// Whether `identifier` is `class_name`, its function's name, or Keras's short form of it.
bool is_name_for(std::string_view identifier, std::string_view class_name);

/// The built-in classes of one kind of handle, and before them those that users have registered.
template <class Handle>
class ClassTable {
 public:
  using Maker = std::function<Handle(const Config&)>;
  struct Builtin {
    std::string_view class_name;
    Handle (*make)(const Config&);
  };

  /// The row of a class whose constructor takes an Options.
  template <class Class, class Options>
  static constexpr Builtin row(std::string_view class_name) {
    return {class_name, [](const Config& config) -> Handle {
              return Class(reel::from_config<Options>(config));
            }};
  }

  ClassTable(std::string_view kind, std::span<const Builtin> builtins)
      : kind_(kind), builtins_(builtins) {}

  Handle make(std::string_view class_name, const Config& config) const {
    const Builtin* found = registry().find(class_name) ? nullptr : builtin(class_name);
    if (found == nullptr) return make_registered(class_name, config);
    return with_context(class_name, [&] { return found->make(config); });
  }

  Handle make_registered(std::string_view class_name, const Config& config) const {
    const Maker maker = registry().find(class_name);
    if (!maker) {
      fail<ValueError>("unknown {} \"{}\"; one of your own needs register_class", kind_,
                       class_name);
    }
    return with_context(class_name, [&] { return maker(config); });
  }

  /// The same from any of a class's names.
  Handle make_by_name(std::string_view identifier, const Config& config) const {
    if (registry().find(identifier)) return make_registered(identifier, config);
    const auto found = std::ranges::find_if(
        builtins_, [&](const Builtin& each) { return is_name_for(identifier, each.class_name); });
    return make(found != builtins_.end() ? found->class_name : identifier, config);
  }

 private:
  const Builtin* builtin(std::string_view class_name) const {
    for (const Builtin& each : builtins_) {
      if (each.class_name == class_name) return &each;
    }
    return nullptr;
  }
  static auto& registry() { return reel::detail::ClassRegistry<Handle>::instance(); }

  std::string_view kind_;
  std::span<const Builtin> builtins_;
};

/// The name that `config` is, or that it gives as Keras writes a plain function; otherwise null.
const std::string* identifier_in(const Config& config);
/// The "config" member of `config`, without a name of null, which Keras takes for the default.
Config options_in(const Config& config);

}  // namespace reel::losses
