#include "subscripts.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <reel/internal/fail.hpp>

namespace reel {

namespace {

/// The letters of one operand or of the result, and where among them "..." stood.
struct Term {
  Labels letters;
  std::optional<int> dots;

  /// With `count` axes in place of the dots.
  Labels expanded(int count) const {
    Labels labels = letters;
    for (int i = 0; dots && i < count; ++i) labels = labels.inserted(*dots, i);
    return labels;
  }
};

Term parse_term(std::string_view text) {
  Term term;
  while (!text.empty()) {
    const char next = text[0];
    if (text.starts_with("...") && !term.dots) {
      term.dots = term.letters.rank();
      text.remove_prefix(2);
    } else if ((next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z')) {
      term.letters.push_back(next);
    } else if (next != ' ') {
      fail<ValueError>("cannot read \"{}\": a term has only letters and at most one \"...\"", text);
    }
    text.remove_prefix(1);
  }
  return term;
}

using LabelCounts = std::array<int, label_count>;

Term implied_result(const LabelCounts& uses) {
  Term term{.letters = {}, .dots = 0};
  for (int letter = 'A'; letter <= 'z'; ++letter) {
    if (uses[letter] == 1) term.letters.push_back(letter);
  }
  return term;
}

void require_result_letters(const Labels& letters, const LabelCounts& uses) {
  for (const int64_t letter : letters) {
    if (uses[letter] == 0 || std::ranges::count(letters, letter) > 1) {
      fail<ValueError>("'{}' must appear in an operand, and only once in the result",
                       static_cast<char>(letter));
    }
  }
}

}  // namespace

Subscripts parse_subscripts(std::string_view text, std::span<const Tensor> operands) {
  const size_t arrow = text.find("->");
  std::string_view rest = text.substr(0, arrow);
  const auto terms = std::ranges::count(rest, ',') + 1;
  if (terms != std::ssize(operands)) {
    fail<ValueError>("\"{}\" names {} operands, but got {}", text, terms, operands.size());
  }
  Subscripts subscripts;
  LabelCounts uses{};
  int most_unnamed = 0;
  for (const Tensor& operand : operands) {
    const std::string_view written = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(written.size() + 1, rest.size()));
    const Term term = parse_term(written);
    const int unnamed = operand.rank() - term.letters.rank();
    if (term.dots ? unnamed < 0 : unnamed != 0) {
      fail<ShapeError>("\"{}\" does not name the axes of {}", written, operand.shape());
    }
    most_unnamed = std::max(most_unnamed, unnamed);
    for (const int64_t letter : term.letters) ++uses[letter];
    subscripts.operands.push_back(term.expanded(unnamed));
  }
  const Term result =
      arrow == std::string_view::npos ? implied_result(uses) : parse_term(text.substr(arrow + 2));
  require_result_letters(result.letters, uses);
  subscripts.result = result.expanded(most_unnamed);
  return subscripts;
}

}  // namespace reel
