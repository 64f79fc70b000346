#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <map>
#include <reel/internal/element.hpp>
#include <reel/internal/reader.hpp>
#include <reel/io/csv.hpp>
#include <unordered_map>

#include "layout.hpp"

namespace reel::io {

namespace {

/// The value of a Grid's cell of one to four digits, or else -1. Pixels and counts are too short to
/// spread the cost of the general parser, so all their digits are taken at once.
int32_t parse_count(std::string_view cell) {
  static_assert(csv::Grid::padding >= sizeof(uint32_t));
  if (cell.empty() || cell.size() > sizeof(uint32_t)) return -1;
  uint32_t digits = 0;
  std::memcpy(&digits, cell.data(), sizeof(digits));
  digits = (digits ^ 0x30303030) << (32 - 8 * cell.size());
  if (((digits | (digits + 0x06060606)) & 0xF0F0F0F0) != 0) return -1;
  const uint32_t pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF;
  return static_cast<int32_t>((pairs & 0xFF) * 100 + (pairs >> 16));
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = csv::to_lower(letter);
  return lower;
}

/// Finds a word among others, whatever the case of its letters.
class AnyCase {
 public:
  explicit AnyCase(const std::vector<std::string>& words) {
    for (size_t i = 0; i < words.size(); ++i) places_.emplace(lowercase(words[i]), i);
  }
  /// The place of the one word that matches; none if none or several do.
  std::optional<size_t> find(std::string_view word) const {
    const auto [first, last] = places_.equal_range(lowercase(word));
    return first != last && std::next(first) == last ? std::optional(first->second) : std::nullopt;
  }

 private:
  std::multimap<std::string, size_t> places_;
};

}  // namespace

struct Table::Content {
  static constexpr size_t repeated = SIZE_MAX;

  std::string source;
  csv::Grid grid;
  size_t first_row = 0;
  csv::Notation notation{};
  std::vector<std::string> names{};
  std::unordered_map<std::string_view, size_t> index_of_name{};
  AnyCase any_case{{}};

  int64_t rows() const { return static_cast<int64_t>(grid.rows() - first_row); }
  std::string_view cell(int64_t row, size_t column) const {
    return grid.cell(first_row + row, column);
  }

  size_t find(const std::string& name) const {
    const auto found = index_of_name.find(name);
    if (found == index_of_name.end()) {
      if (const auto column = any_case.find(name)) return *column;
      fail<ValueError>("{}: there is no column {}; there are {}", source, excerpt(name),
                       excerpts(names));
    }
    if (found->second == repeated) {
      fail<ValueError>("{}: more than one column is called {}", source, excerpt(name));
    }
    return found->second;
  }

  [[noreturn]] void refuse(int64_t row, size_t column, std::string_view fault) const {
    fail<FileError>("{}: line {}, column {}: {}", source, grid.line(first_row + row),
                    excerpt(names[column]), fault);
  }

  /// What stands in for a cell that is not a number.
  double substitute(int64_t row, size_t column, const NumberOptions& options) const {
    const std::string_view text = cell(row, column);
    if (csv::is_missing(text)) {
      if (options.missing) return *options.missing;
      refuse(row, column, "the value is missing" + (text.empty() ? "" : ": " + excerpt(text)));
    }
    const bool is_foreign = csv::is_number_in_any_notation(text);
    refuse(row, column,
           excerpt(text) + (is_foreign ? fmt::format(" is not a number if '{}' is the decimal "
                                                     "mark; set `decimal` to say which is",
                                                     notation.decimal)
                                       : " is not a number"));
  }

  template <class T>
  T number(int64_t row, size_t column, const NumberOptions& options) const {
    const int32_t count = parse_count(cell(row, column));
    const int32_t exact_below = sizeof(T) >= 4 ? INT32_MAX : std::is_same_v<T, bool> ? 2 : 256;
    if (count >= 0 && count < exact_below) return convert<T>(count);
    return general_number<T>(row, column, options);
  }

  template <class T>
  T general_number(int64_t row, size_t column, const NumberOptions& options) const {
    const std::string_view text = cell(row, column);
    if constexpr (std::is_same_v<T, int64_t>) {
      T exact = 0;  // a double would round beyond 2⁵³
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exact);
      if (error == std::errc() && end == text.data() + text.size()) return exact;
    }
    const std::optional<double> parsed = csv::parse_value(text, notation);
    const double value = parsed ? *parsed : substitute(row, column, options);
    const T stored = convert<T>(value);
    const auto kept = convert<double>(stored);
    if (is_float(dtype_of<T>) ? std::isinf(kept) && !std::isinf(value)
                              : kept != value || std::abs(value) > 0x1p53) {
      refuse(row, column, fmt::format("{} cannot be {}", value, dtype_of<T>));
    }
    return stored;
  }

  void read_header(const CsvOptions& options);
  void check_widths() const;
};

void Table::Content::read_header(const CsvOptions& options) {
  if (grid.rows() == 0) fail<FileError>("the file is empty");
  size_t row = 0;
  if (!options.header_line) {
    row = csv::find_header(grid);
  } else if (*options.header_line != 0) {
    while (row < grid.rows() && grid.line(row) != *options.header_line) ++row;
    if (row == grid.rows()) fail<FileError>("no row starts on line {}", *options.header_line);
  }
  const bool has_header = options.header_line != 0;
  first_row = has_header ? row + 1 : 0;
  for (size_t column = 0; column < grid.used_width(row); ++column) {
    names.push_back(has_header ? std::string(grid.cell(row, column)) : fmt::to_string(column));
  }
  for (size_t column = 0; column < names.size(); ++column) {
    const auto [entry, is_new] = index_of_name.try_emplace(names[column], column);
    if (!is_new) entry->second = repeated;
  }
  any_case = AnyCase(names);
}

void Table::Content::check_widths() const {
  for (size_t row = first_row; row < grid.rows(); ++row) {
    if (grid.width(row) < names.size()) {
      fail<FileError>("line {}, column {}: the row ends after {} of {} cells", grid.line(row),
                      excerpt(names[grid.width(row)]), grid.width(row), names.size());
    }
    if (grid.used_width(row) > names.size()) {
      fail<FileError>("line {} has {} cells, but there are {} columns", grid.line(row),
                      grid.used_width(row), names.size());
    }
  }
}

Table load_csv(const Source& source, const CsvOptions& options) {
  if (std::string_view("\"\r\n").contains(options.delimiter.value_or(','))) {
    fail<ValueError>("load_csv: the delimiter cannot be a quote or a line break");
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    fail<ValueError>("load_csv: decimal must be '.' or ',', but got '{}'", *options.decimal);
  }
  return reading(source.name(), [&] {
    std::string text = open_maybe_gzipped(source)->read_rest();
    if (text.contains('\0')) {
      fail<FileError>("not UTF-8 text; from a spreadsheet, save it as \"CSV UTF-8\"");
    }
    const size_t start = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    const char delimiter = options.delimiter
                               ? *options.delimiter
                               : csv::find_delimiter(std::string_view(text).substr(start));
    auto content = std::make_shared<Table::Content>(
        Table::Content{source.name(), csv::Grid(std::move(text), start, delimiter)});
    if (const int64_t line = content->grid.unclosed_quote()) {
      fail<FileError>("line {}: a quote is never closed", line);
    }
    content->read_header(options);
    content->check_widths();
    content->notation = options.decimal
                            ? csv::Notation{*options.decimal, true}
                            : csv::find_notation(content->grid, content->first_row, delimiter);
    return Table(std::move(content));
  });
}

const std::vector<std::string>& Table::columns() const { return content_->names; }

int64_t Table::rows() const { return content_->rows(); }

std::vector<std::string> Table::columns_except(const std::vector<std::string>& names) const {
  std::vector<bool> left_out(columns().size());
  for (const std::string& name : names) left_out[content_->find(name)] = true;
  std::vector<std::string> others;
  for (size_t i = 0; i < columns().size(); ++i) {
    if (!left_out[i] && !columns()[i].empty()) others.push_back(columns()[i]);
  }
  return others;
}

Tensor Table::matrix(const std::vector<std::string>& names, const NumberOptions& options) const {
  std::vector<size_t> chosen;
  chosen.reserve(names.size());
  for (const std::string& name : names) chosen.push_back(content_->find(name));
  Tensor result = Tensor::uninitialized({rows(), chosen.size()}, options.dtype);
  with_type(options.dtype, [&]<class T>() {
    T* to = result.mutable_data<T>();
    for (int64_t row = 0; row < rows(); ++row) {
      for (const size_t column : chosen) *to++ = content_->number<T>(row, column, options);
    }
  });
  return result;
}

Tensor Table::numbers(const std::string& name, const NumberOptions& options) const {
  return matrix({name}, options).view({rows()}, {1});
}

std::vector<std::string> Table::texts(const std::string& name) const {
  const size_t column = content_->find(name);
  std::vector<std::string> cells;
  cells.reserve(rows());
  for (int64_t row = 0; row < rows(); ++row) cells.emplace_back(content_->cell(row, column));
  return cells;
}

bool Table::is_numeric(const std::string& name) const {
  const size_t column = content_->find(name);
  int64_t lead = 0;
  for (int64_t row = 0; row < rows(); ++row) {
    const std::string_view cell = content_->cell(row, column);
    lead += csv::parse_value(cell, content_->notation) ? 1 : csv::is_missing(cell) ? 0 : -1;
  }
  return lead > 0;
}

Labels Table::labels(const std::string& name, const std::vector<std::string>& classes) const {
  const size_t column = content_->find(name);
  // Among numbers, "1" and "1.0" are one class, 9 comes before 10, and "NA" is no class at all.
  const bool by_value = is_numeric(name);
  using Key = std::pair<double, std::string_view>;
  const auto key_of = [&](std::string_view text) {
    const auto value = by_value ? csv::parse_value(text, content_->notation) : std::nullopt;
    return value && std::abs(*value) < 0x1p53 ? Key(*value, {}) : Key(HUGE_VAL, text);
  };

  Labels labels{Tensor::uninitialized({rows()}, DType::int32), classes};
  if (classes.empty()) {
    std::map<Key, std::string_view> found;
    for (int64_t row = 0; row < rows(); ++row) {
      found.try_emplace(key_of(content_->cell(row, column)), content_->cell(row, column));
    }
    for (const auto& entry : found) labels.classes.emplace_back(entry.second);
  }
  std::map<Key, int32_t> id_of;
  for (const std::string& known : labels.classes) {
    if (!id_of.try_emplace(key_of(known), id_of.size()).second) {
      fail<ValueError>("labels: the class {} is listed twice", excerpt(known));
    }
  }

  const AnyCase any_case(labels.classes);
  auto* ids = labels.ids.mutable_data<int32_t>();
  for (int64_t row = 0; row < rows(); ++row) {
    const std::string_view cell = content_->cell(row, column);
    if (by_value ? csv::is_missing(cell) : cell.empty()) {
      content_->refuse(row, column, "the label is missing");
    }
    if (const auto id = id_of.find(key_of(cell)); id != id_of.end()) {
      ids[row] = id->second;
    } else if (const auto place = any_case.find(cell)) {
      ids[row] = static_cast<int32_t>(*place);
    } else {
      content_->refuse(row, column, excerpt(cell) + " is not among " + excerpts(classes));
    }
  }
  for (int32_t id = 0; classes.empty() && id < std::ssize(labels.classes); ++id) {
    if (any_case.find(labels.classes[id])) continue;
    content_->refuse(std::find(ids, ids + rows(), id) - ids, column,
                     excerpt(labels.classes[id]) +
                         " differs from another label only in letter case; spell them alike, or "
                         "list the classes");
  }
  return labels;
}

}  // namespace reel::io
