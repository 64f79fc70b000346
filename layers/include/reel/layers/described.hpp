#pragma once

#include <functional>
#include <memory>
#include <reel/core/config.hpp>
#include <string>
#include <utility>

namespace reel::detail {

/// A shared function, with the class name and options that build it again.
template <class Signature>
class Described {
 public:
  using Function = std::function<Signature>;

  Described() = default;
  /// Your own function, which `from_config` rebuilds once `class_name` is registered.
  Described(std::string class_name, Config options, Function function)
      : body_(std::make_shared<const Body>(
            Body{std::move(class_name), std::move(options), std::move(function)})) {}

  bool defined() const { return body_ != nullptr; }
  /// {"class_name", "config"}, or null if it is undefined.
  Config config() const {
    if (!defined()) return {};
    return Config::object({{"class_name", body_->class_name}, {"config", body_->options}});
  }

 protected:
  /// The class name of a function that was given none.
  static constexpr const char* unnamed = "<lambda>";
  const Function& function() const { return body_->function; }

 private:
  struct Body {
    std::string class_name;
    Config options;
    Function function;
  };
  std::shared_ptr<const Body> body_;
};

}  // namespace reel::detail
