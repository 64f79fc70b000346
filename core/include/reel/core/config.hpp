#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace reel {

/// A JSON value. Options take this form to be saved, loaded and set by name.
///
/// The `as_…` functions and `at` throw ValueError, saying what they found, if it is not what they
/// want. Objects keep their order.
class Config {
 public:
  enum class Kind : uint8_t { null, boolean, integer, real, string, list, object };

  Config() = default;
  template <class T>
    requires std::is_floating_point_v<T>
  Config(T value) : kind_(Kind::real), real_(static_cast<double>(value)) {}
  template <class T>
    requires std::is_integral_v<T>
  Config(T value)
      : kind_(std::is_same_v<T, bool> ? Kind::boolean : Kind::integer),
        integer_(static_cast<int64_t>(value)) {}
  Config(std::string text) : kind_(Kind::string), text_(std::move(text)) {}
  Config(std::string_view text) : Config(std::string(text)) {}
  Config(const char* text) : Config(std::string(text)) {}
  Config(const Config& other);
  Config(Config&& other) noexcept;
  Config& operator=(Config other) noexcept;
  ~Config();

  static Config list(std::vector<Config> items = {});
  static Config object(std::initializer_list<std::pair<std::string_view, Config>> members = {});

  /// Reads JSON text. Throws ValueError if it is malformed or nested more than `max_depth` deep.
  static Config parse(std::string_view json);
  static constexpr int max_depth = 128;
  /// Compact JSON text. Non-finite numbers become the strings "inf", "-inf" and "nan".
  std::string dump() const;

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }
  bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::real; }
  bool is_string() const { return kind_ == Kind::string; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_object() const { return kind_ == Kind::object; }

  bool as_bool() const;
  /// Also takes a real that is whole.
  int64_t as_int() const;
  /// Also takes an integer, and the strings "inf", "-inf" and "nan".
  double as_double() const;
  const std::string& as_string() const;
  const std::vector<Config>& as_list() const;
  void push_back(Config item);

  /// An object's keys, and its values in the same order. Null counts as an empty object.
  const std::vector<std::string>& keys() const;
  const std::vector<Config>& values() const;
  /// The member called `key`, or null if there is none. Takes time linear in the number of members.
  const Config* find(std::string_view key) const;
  const Config& at(std::string_view key) const;
  /// Adds or replaces a member.
  void set(std::string_view key, Config value);
  /// Adds a member whose key is known to be new, in constant time.
  void append(std::string key, Config value);
  /// Removes a member and returns it, or null if there is none.
  Config take(std::string_view key);

  bool operator==(const Config& other) const;

 private:
  [[noreturn]] void refuse(std::string_view wanted) const;

  Kind kind_ = Kind::null;
  int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Config> items_;
};

}  // namespace reel
