#include <cmath>

#include "files.hpp"

using namespace reel;
using namespace reel::testing;
using namespace std::string_literals;
using Names = std::vector<std::string>;

namespace {

io::Table load(const std::string& text, const io::CsvOptions& options = {}) {
  return io::load_csv(io::Source::memory(text, "f.csv"), options);
}

}  // namespace

TEST_CASE("however a table was saved, it reads like the clean file") {
  const std::string clean = "a,b,kind\n1.5,-2,dog\n1234.25,4e1,cat\n";
  const std::string forms[] = {
      clean,
      gzipped(clean),
      "\xEF\xBB\xBF\"a\",\"b\",\"kind\"\r\n\"1.5\",\"-2\",\"dog\"\r\n\"1,234.25\",40,\"cat\"",
      "a,b,kind\r1.5,-2,dog\r1234.25,+40,cat\r",
      "a;b;kind\n1,5;-2;dog\n1.234,25;40;cat\n",
      "sep=;\na;b;kind\n1,5;\u22122,0;dog\n1 234,25;40,0;cat\n",
      "a,b,kind\n\"1,5\",-2,dog\n\"1234,25\",40,cat\n",
      "a\tb\tkind\n1.5\t-2\tdog\n1234.25\t40\tcat\n",
      "a | b | kind\n 1.5 | -2 | \"dog\" \n1234.25\u00A0| 40 | cat\n",
      "\n\na,b,kind\n\n1.5,-2,dog\n,,\n  \n1234.25,40,cat\n\n",
      "Pets; a survey\nMade on Monday, by hand\n\n" + clean,
      "Pets,,\nDate:,2024,\n,,\n" + clean,
      "a,b,kind\n1.5,-2,dog,\n1234.25,40,cat,\n",
      ",a,b,kind,\n0,1.5,-2,dog,\n1,1234.25,40,cat,\n",
  };
  for (const std::string& form : forms) {
    CAPTURE(form);
    const io::Table table = load(form);
    CHECK(table.columns_except({"kind"}) == Names{"a", "b"});
    CHECK_SAME(table.matrix({"b", "a"}), tensor<float>({-2, 1.5, 40, 1234.25}, {2, 2}));
    CHECK_SAME(table.labels("kind").ids, tensor<int32_t>({1, 0}));
    CHECK(table.labels("kind").classes == Names{"cat", "dog"});
  }
}

TEST_CASE("quotes hold delimiters, quotes and line breaks, and lines are still counted") {
  const io::Table table = load("t,x\r\n\"a,\"\"b\"\"\r\nc\",1\r\n5\" nail;,no\r\n");
  CHECK(table.texts("t") == Names{"a,\"b\"\nc", "5\" nail;"});
  CHECK_ERROR("f.csv: line 4, column \"x\": \"no\" is not a number", table.numbers("x"));
  CHECK(load("t,x\na;b,1\nc;d,2\n").texts("t") == Names{"a;b", "c;d"});
}

TEST_CASE("a number that could be read two ways is not guessed at") {
  CHECK_ERROR("set `decimal`", load("a,b\n\"1,234\",1\n").numbers("a"));
  CHECK_ERROR("set `decimal`", load("a;b\n1.234;1\n").numbers("a"));
  CHECK_ERROR("line 3", load("a;b\n1.5;2.5\n1,5;2.5\n").numbers("a"));
  CHECK(load("a;b\n1.234;1\n", {.decimal = ','}).numbers("a").item<float>() == 1234);
  CHECK(load("a;b\n1.234;0,5\n").numbers("a").item<float>() == 1234);
  CHECK(load("a;b\n1.250;0.5\n").numbers("a").item<float>() == 1.25);
  CHECK(load("a;b\n1,250;1\n").numbers("a").item<float>() == 1.25);
  for (const char* cell : {"1.2.3", "12 34", "1e", "--1", "+-1", "0x10", "5%", "2024-01-02"}) {
    CHECK_ERROR("is not a number", load("a,b\n"s + cell + ",0.5\n").numbers("a"));
  }
}

TEST_CASE("numbers take the dtype asked for, if they fit it") {
  const io::Table table = load("big,flag,gap\n9007199254740993,TRUE,NA\n-1,false,2.5\n");
  CHECK(table.numbers("big", {.dtype = DType::int64}).to_vector<int64_t>()[0] == 9007199254740993);
  CHECK_SAME(table.numbers("flag", {.dtype = DType::bool_}), tensor<bool>({true, false}));
  CHECK_SAME(table.numbers("gap", {.missing = NAN}), tensor<float>({NAN, 2.5}));
  CHECK_ERROR("line 2, column \"gap\": the value is missing: \"NA\"", table.numbers("gap"));
  CHECK_ERROR("2.5 cannot be int32", table.numbers("gap", {.dtype = DType::int32, .missing = 0}));
  CHECK_ERROR("cannot be float16", table.numbers("big", {.dtype = DType::float16}));
}

TEST_CASE("short integers are read as any other number is") {
  std::string text = "n\n";
  for (int n = 0; n < 11000; ++n) text += std::to_string(n) + '\n';
  CHECK_SAME(load(text).numbers("n", {.dtype = DType::int32}), arange(11000));
  CHECK_ERROR("256 cannot be uint8", load(text).numbers("n", {.dtype = DType::uint8}));
  CHECK_ERROR("2 cannot be bool", load(text).numbers("n", {.dtype = DType::bool_}));
  for (const char* cell : {"1:", "/1", "12\xF9"}) {
    CHECK_ERROR("is not a number", load("n\n"s + cell).numbers("n"));
  }
}

TEST_CASE("letter case is ignored where that is clear, and refused where it is not") {
  const io::Table table = load("Size,KIND,x,X\n1,fern,2,3\n4,Fern,5,6\n");
  CHECK_SAME(table.numbers("size"), tensor<float>({1, 4}));
  CHECK_SAME(table.numbers("X"), tensor<float>({3, 6}));
  CHECK_ERROR("line 3, column \"KIND\": \"Fern\" differs from another label only in letter case",
              table.labels("kind"));
  CHECK_SAME(table.labels("kind", {"oak", "fern"}).ids, tensor<int32_t>({1, 1}));
  CHECK_SAME(table.labels("kind", {"fern", "Fern"}).ids, tensor<int32_t>({0, 1}));
}

TEST_CASE("labels sort by value or by name, or follow the classes given") {
  const io::Table table = load("n,t,gap\n10,b,1\n9,NA,NA\n10.0,b,2\n");
  CHECK(table.labels("n").classes == Names{"9", "10"});
  CHECK_SAME(table.labels("n").ids, tensor<int32_t>({1, 0, 1}));
  CHECK_SAME(table.labels("t", {"z", "b", "NA"}).ids, tensor<int32_t>({1, 2, 1}));
  CHECK_ERROR("line 3, column \"t\": \"NA\" is not among \"b\"", table.labels("t", {"b"}));
  CHECK_ERROR("line 3, column \"gap\": the label is missing", table.labels("gap"));
  CHECK(table.is_numeric("gap"));
  CHECK_FALSE(table.is_numeric("t"));
}

TEST_CASE("the header can be placed by hand, or be absent") {
  CHECK_ERROR("set header_line to 0", load("1,2\n3,4\n"));
  CHECK_SAME(load("1,2\n3,4\n", {.header_line = 0}).numbers("1"), tensor<float>({2, 4}));
  CHECK(load("0,1\n3,4\n").columns() == Names{"0", "1"});
  CHECK(load("by,me\n\na,b\n1,2\n", {.header_line = 3}).rows() == 1);
  CHECK(load("a,b\n").matrix({"a"}).shape() == Shape{0, 1});
}

TEST_CASE("a malformed table is refused with its place") {
  CHECK_ERROR("line 3, column \"c\": the row ends after 2", load("a,b,c\n1,2,3\n4,5\n6,7,8\n"));
  CHECK_ERROR("line 2, column \"c\"", load("a,b,c\n1,2\n4,5\n"));
  CHECK_ERROR("line 2 has 3 cells, but there are 2", load("a,b\n1,2,3\n4,5,6\n"));
  CHECK_ERROR("line 2: a quote is never closed", load("a,b\n1,\"2\n3,4\n"));
  CHECK_ERROR("empty", load(" \n"));
  CHECK_ERROR("not UTF-8", load("\xFF\xFE"
                                "a\0,\0"s));
  CHECK_ERROR("no column \"c\"; there are \"a\", \"b\"", load("a,b\n1,2\n").numbers("c"));
  CHECK_ERROR("more than one column", load("a,a\n1,2\n").numbers("a"));
}

TEST_CASE("a saved table reads back exactly, and its text stays text") {
  const TemporaryFolder folder;
  const Tensor values = transpose(sample({2, 3}, 1));
  io::save_csv(folder / "f", {{"p", values}, {"t", Names{"a,\"b\"", "=1+1", "-5"}}});
  const io::Table table = io::load_csv(folder / "f");
  CHECK_SAME(table.matrix({"p_0", "p_1"}), values);
  CHECK(table.texts("t") == Names{"a,\"b\"", "'=1+1", "-5"});

  io::save_csv(folder / "f", {{"@n", tensor<uint8_t>({65})}, {"x", tensor<float>({0.1F})}});
  CHECK(contents(folder / "f") == "'@n,x\n65,0.1\n");
  CHECK_ERROR("has 1 rows, but \"p\" has 3",
              io::save_csv(folder / "f", {{"p", values}, {"q", ones({1})}}));
}
