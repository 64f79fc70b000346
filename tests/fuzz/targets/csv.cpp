// An input is one byte that chooses the options, and then the file.
#include <algorithm>

#include "target.hpp"
#include "written.hpp"

namespace reel::fuzz {

namespace {

io::CsvOptions options_from(uint8_t choice) {
  io::CsvOptions options;
  if (choice % 8 != 0) options.delimiter = ",;\t| .\xC2"[choice % 8 - 1];
  if (choice / 8 % 4 > 1) options.decimal = ".,"[choice / 8 % 2];
  if (choice / 32 > 3) options.header_line = choice / 32 - 4;
  return options;
}

Seeds seeds() {
  const std::string plain = written([](const auto& path) {
    io::save_csv(path, {{"x", testing::sample({4, 2}, 1)},
                        {"count", tensor<int64_t>({7, -300, 65536, INT64_MAX})},
                        {"kind", std::vector<std::string>{"oak", "a \"b\",\nc", "=1+1", ""}}});
  });
  Seeds all{plain, testing::gzipped(plain),
            "\xEF\xBB\xBFTitle;;\r\n\r\na;B ;c;\r\n1.234,5; true ;NA;\r\n\u22122\u00A0000;0;x;\r\n",
            "a\tb\r1,234.5\tYes\r1e9\tyes\r", "0|1\n\" 1 \"|inf\n"};
  for (std::string& file : all) file.insert(0, 1, '\0');
  return all;
}

void check_column(const io::Table& table, const std::string& name) {
  const std::vector<std::string> texts = table.texts(name);
  require(std::ssize(texts) == table.rows(), "a column has a cell for each row");
  table.is_numeric(name);
  Tensor wide;
  succeeds<FileError>([&] { wide = table.numbers(name, {DType::float64, 0}); });
  for (const DType dtype : {DType::bool_, DType::uint8, DType::int64, DType::float16}) {
    Tensor narrow;
    if (!succeeds<FileError>([&] { narrow = table.numbers(name, {dtype, 0}); })) continue;
    require(is_float(dtype) || narrow.to_vector<double>() == wide.to_vector<double>(),
            "a whole number reads the same in each dtype");
  }
  io::Labels labels;
  if (!succeeds<FileError>([&] { labels = table.labels(name); })) return;
  const std::vector<int32_t> ids = labels.ids.to_vector<int32_t>();
  require(table.labels(name, labels.classes).ids.to_vector<int32_t>() == ids,
          "a column's own classes number it as before");
  for (const int32_t id : ids) {
    require(id >= 0 && id < std::ssize(labels.classes), "each id is that of a class");
  }
}

bool accepts(std::string_view input) {
  if (input.empty()) return false;
  std::optional<io::Table> table;
  if (!succeeds<FileError>([&] {
        table = io::load_csv(io::Source::memory(input.substr(1)), options_from(input[0]));
      })) {
    return false;
  }
  const std::vector<std::string>& names = table->columns();
  for (size_t i = 0; i < std::min<size_t>(names.size(), 4); ++i) {
    if (std::ranges::count(names, names[i]) == 1) check_column(*table, names[i]);
  }
  return true;
}

}  // namespace

Target csv_target() { return {"csv", seeds, accepts}; }

}  // namespace reel::fuzz
