#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace reel {

namespace detail {

/// A string literal as a template argument.
template <size_t size>
struct Word {
  constexpr Word(const char (&literal)[size]) {
    for (size_t i = 0; i < size; ++i) letters[i] = literal[i];
  }
  char letters[size] = {};
};

[[noreturn]] void refuse_choice(std::string_view option, std::string_view word,
                                std::span<const std::string_view> choices);

}  // namespace detail

/// An option that is one of a few words, spelled as in Keras: `.padding = "same"`.
///
/// Any other word throws ValueError, naming `option` and the words that it takes. The first word is
/// the default.
template <detail::Word option, detail::Word... words>
class Choice {
 public:
  constexpr Choice() = default;
  constexpr Choice(std::string_view word) : index_(index_of(word)) {}
  constexpr Choice(const char* word) : Choice(std::string_view(word)) {}
  Choice(const std::string& word) : Choice(std::string_view(word)) {}

  constexpr std::string_view word() const { return choices[index_]; }

  /// `padding.is<"same">()`. A misspelled word does not compile.
  template <detail::Word candidate>
  constexpr bool is() const {
    constexpr size_t index = index_of(candidate.letters);
    return index_ == index;
  }
  constexpr bool operator==(const Choice&) const = default;

 private:
  static constexpr std::string_view choices[sizeof...(words)] = {words.letters...};

  static constexpr size_t index_of(std::string_view word) {
    for (size_t i = 0; i < sizeof...(words); ++i) {
      if (choices[i] == word) return i;
    }
    detail::refuse_choice(option.letters, word, choices);
  }

  size_t index_ = 0;
};

}  // namespace reel
