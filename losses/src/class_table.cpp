#include <algorithm>
#include <cctype>
#include <reel/internal/class_table.hpp>

namespace reel::losses {

namespace {

constexpr std::pair<std::string_view, std::string_view> short_forms[] = {
    {"bce", "BinaryCrossentropy"},
    {"kld", "KLDivergence"},
    {"logcosh", "LogCoshError"},
    {"mae", "MeanAbsoluteError"},
    {"mape", "MeanAbsolutePercentageError"},
    {"mse", "MeanSquaredError"},
    {"msle", "MeanSquaredLogarithmicError"},
};

/// In lower case and without underscores, which makes a function's name its class's.
std::string plain(std::string_view name) {
  std::string letters;
  for (const unsigned char letter : name) {
    if (letter != '_') letters += static_cast<char>(std::tolower(letter));
  }
  return letters;
}

}  // namespace

bool is_name_for(std::string_view identifier, std::string_view class_name) {
  const std::string word = plain(identifier);
  const std::pair<std::string_view, std::string_view> pair(word, class_name);
  return word == plain(class_name) || std::ranges::find(short_forms, pair) != std::end(short_forms);
}

const std::string* identifier_in(const Config& config) {
  if (config.is_string()) return &config.as_string();
  if (config.at("class_name").as_string() == "function") return &config.at("config").as_string();
  return nullptr;
}

Config options_in(const Config& config) {
  const Config* given = config.find("config");
  Config options = given != nullptr && !given->is_null() ? *given : Config::object();
  const Config* name = options.find("name");
  if (name != nullptr && name->is_null()) options.take("name");
  return options;
}

}  // namespace reel::losses
