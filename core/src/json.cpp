// The one place where Config meets the JSON library.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <reel/core/config.hpp>
#include <reel/internal/fail.hpp>

namespace reel {

namespace {

using Json = nlohmann::json;

/// Builds a Config from the parser's events, with no recursion and no second tree.
class Builder final : public Json::json_sax_t {
 public:
  Config take() { return std::move(root_); }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override {
    return value <= INT64_MAX ? add(value) : add(static_cast<double>(value));
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_array(size_t /*size*/) override { return open(Config::list()); }
  bool end_array() override { return close(); }
  bool start_object(size_t /*size*/) override { return open(Config::object()); }
  bool key(string_t& key) override {
    open_.back().key = std::move(key);
    return true;
  }
  bool end_object() override {
    const std::vector<std::string>& keys = open_.back().container.keys();
    std::vector<std::string_view> sorted(keys.begin(), keys.end());
    std::ranges::sort(sorted);
    const auto repeated = std::ranges::adjacent_find(sorted);
    if (repeated != sorted.end()) fail<ValueError>("JSON has the key \"{}\" twice", *repeated);
    return close();
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    fail<ValueError>("malformed JSON: {}", message.substr(message.find(']') + 2, 200));
  }

 private:
  struct Open {
    Config container;
    std::string key;
  };

  bool add(Config value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (Open& parent = open_.back(); parent.container.is_list()) {
      parent.container.push_back(std::move(value));
    } else {
      parent.container.append(std::move(parent.key), std::move(value));
    }
    return true;
  }
  bool open(Config container) {
    if (open_.size() == Config::max_depth) {
      fail<ValueError>("JSON is nested more than {} levels deep", Config::max_depth);
    }
    open_.push_back({std::move(container), {}});
    return true;
  }
  bool close() {
    Config finished = std::move(open_.back().container);
    open_.pop_back();
    return add(std::move(finished));
  }

  std::vector<Open> open_;
  Config root_;
};

std::string in_quotes(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

void write(const Config& config, std::string& out) {
  const auto write_items = [&](const std::vector<Config>& items, char opening, char closing) {
    out += opening;
    for (size_t i = 0; i < items.size(); ++i) {
      if (i > 0) out += ',';
      if (config.is_object()) out += in_quotes(config.keys()[i]) + ':';
      write(items[i], out);
    }
    out += closing;
  };
  switch (config.kind()) {
    case Config::Kind::null:
      out += "null";
      return;
    case Config::Kind::boolean:
      out += config.as_bool() ? "true" : "false";
      return;
    case Config::Kind::integer:
      out += fmt::to_string(config.as_int());
      return;
    case Config::Kind::real: {
      const double value = config.as_double();
      const char* non_finite = std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
      out += std::isfinite(value) ? Json(value).dump() : in_quotes(non_finite);
      return;
    }
    case Config::Kind::string:
      out += in_quotes(config.as_string());
      return;
    case Config::Kind::list:
      return write_items(config.as_list(), '[', ']');
    case Config::Kind::object:
      return write_items(config.values(), '{', '}');
  }
}

}  // namespace

Config Config::parse(std::string_view json) {
  Builder builder;
  Json::sax_parse(json, &builder);
  return builder.take();
}

std::string Config::dump() const {
  std::string out;
  write(*this, out);
  return out;
}

}  // namespace reel
