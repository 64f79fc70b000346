#include <algorithm>
#include <cmath>
#include <reel/core/config.hpp>
#include <reel/internal/fail.hpp>

namespace reel {

Config::Config(const Config& other) = default;
Config::Config(Config&& other) noexcept = default;
Config::~Config() = default;

Config& Config::operator=(Config other) noexcept {
  kind_ = other.kind_;
  integer_ = other.integer_;
  real_ = other.real_;
  text_.swap(other.text_);
  keys_.swap(other.keys_);
  items_.swap(other.items_);
  return *this;
}

Config Config::list(std::vector<Config> items) {
  Config result;
  result.kind_ = Kind::list;
  result.items_ = std::move(items);
  return result;
}

Config Config::object(std::initializer_list<std::pair<std::string_view, Config>> members) {
  Config result;
  result.kind_ = Kind::object;
  for (const auto& [key, value] : members) result.set(key, value);
  return result;
}

bool Config::as_bool() const {
  if (kind_ != Kind::boolean) refuse("true or false");
  return integer_ != 0;
}

int64_t Config::as_int() const {
  if (kind_ == Kind::integer) return integer_;
  if (kind_ != Kind::real || real_ != std::trunc(real_) || std::abs(real_) >= 0x1p63) {
    refuse("an integer");
  }
  return static_cast<int64_t>(real_);
}

double Config::as_double() const {
  if (kind_ == Kind::real) return real_;
  if (kind_ == Kind::integer) return static_cast<double>(integer_);
  if (text_ == "inf") return HUGE_VAL;
  if (text_ == "-inf") return -HUGE_VAL;
  if (text_ == "nan") return std::nan("");
  refuse("a number");
}

const std::string& Config::as_string() const {
  if (!is_string()) refuse("a string");
  return text_;
}

const std::vector<Config>& Config::as_list() const {
  if (!is_list()) refuse("a list");
  return items_;
}

void Config::push_back(Config item) {
  if (!is_list()) refuse("a list");
  items_.push_back(std::move(item));
}

const std::vector<std::string>& Config::keys() const {
  if (!is_object() && !is_null()) refuse("an object");
  return keys_;
}

const std::vector<Config>& Config::values() const {
  if (!is_object() && !is_null()) refuse("an object");
  return items_;
}

const Config* Config::find(std::string_view key) const {
  const auto found = std::ranges::find(keys(), key);
  return found == keys_.end() ? nullptr : &items_[found - keys_.begin()];
}

const Config& Config::at(std::string_view key) const {
  const Config* member = find(key);
  if (member == nullptr) fail<ValueError>("\"{}\" is missing", key);
  return *member;
}

void Config::set(std::string_view key, Config value) {
  if (const Config* member = find(key)) {
    items_[member - items_.data()] = std::move(value);
  } else {
    append(std::string(key), std::move(value));
  }
}

void Config::append(std::string key, Config value) {
  if (!is_object() && !is_null()) refuse("an object");
  kind_ = Kind::object;
  keys_.push_back(std::move(key));
  items_.push_back(std::move(value));
}

Config Config::take(std::string_view key) {
  const Config* member = find(key);
  if (member == nullptr) return {};
  const auto index = member - items_.data();
  Config value = std::move(items_[index]);
  keys_.erase(keys_.begin() + index);
  items_.erase(items_.begin() + index);
  return value;
}

bool Config::operator==(const Config& other) const {
  if (kind_ != other.kind_) {
    return is_number() && other.is_number() && as_double() == other.as_double();
  }
  return integer_ == other.integer_ && real_ == other.real_ && text_ == other.text_ &&
         keys_ == other.keys_ && items_ == other.items_;
}

void Config::refuse(std::string_view wanted) const {
  constexpr size_t longest = 60;
  const std::string found = dump();
  fail<ValueError>("expected {}, but got {}{}", wanted, found.substr(0, longest),
                   found.size() > longest ? "..." : "");
}

}  // namespace reel
