#pragma once

#include <regex.h>

#include <algorithm>
#include <memory>
#include <reel/internal/fail.hpp>
#include <string>
#include <vector>

namespace reel::optimizers {

/// Regular expressions to look for in names. POSIX's add nothing to a program's size.
class NamePatterns {
 public:
  NamePatterns() = default;
  explicit NamePatterns(const std::vector<std::string>& patterns) {
    compiled_.reserve(patterns.size());
    for (const std::string& pattern : patterns) {
      auto regex = std::make_unique<regex_t>();
      if (regcomp(regex.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
        fail<ValueError>("\"{}\" is not a POSIX extended regular expression", pattern);
      }
      compiled_.emplace_back(regex.release());
    }
  }

  bool any_found_in(const std::string& name) const {
    return std::ranges::any_of(compiled_, [&](const auto& regex) {
      return regexec(regex.get(), name.c_str(), 0, nullptr, 0) == 0;
    });
  }

 private:
  struct Free {
    void operator()(regex_t* regex) const {
      regfree(regex);
      delete regex;
    }
  };

  std::vector<std::unique_ptr<regex_t, Free>> compiled_;
};

}  // namespace reel::optimizers
