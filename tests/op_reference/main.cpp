// op_reference HEADER_FOLDER PAGE writes the op reference: the schemas, grouped by the header that
// declares each op and described by its comments.
#include <fmt/os.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <reel/ops/schema.hpp>
#include <set>
#include <stdexcept>

namespace {

using namespace reel;

constexpr std::string_view introduction = R"(# Op reference

Every op in the schema table, under the header in `<reel/ops/…>` that declares it. The C++ function has
the op's name, except that `std` is `stddev` and the random ops are in `reel::random`.
[Tensors](tensors.md) covers making tensors, slicing, dtypes and calling an op by name.

An input takes any dtype unless its row says otherwise; *numbers* is all but bool. Attributes are
shown as JSON, with the values that a call by name uses for those that it leaves out.

The build target `update_op_reference` writes this page from the schemas and the headers' comments.
)";

struct Header {
  std::string summary;
  /// The comment above the first declaration of each name.
  std::map<std::string, std::string> comments;
};

Header read_header(const std::filesystem::path& path) {
  Header header;
  std::ifstream file(path);
  std::string comment;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("// ")) {
      header.summary += line.substr(3) + '\n';
    } else if (line.starts_with("/// ")) {
      comment += line.substr(3);
    } else {
      if (const size_t end = line.find('('); end != std::string::npos && !comment.empty()) {
        const size_t start = line.rfind(' ', end) + 1;
        header.comments.emplace(line.substr(start, end - start), comment.substr(1));
      }
      comment.clear();
    }
  }
  return header;
}

std::string describe(DTypeSet set) {
  if (set == dtypes::all) return "";
  if (set == dtypes::numbers) return " (numbers)";
  if (set == dtypes::floats) return " (floats)";
  if (set == dtypes::integers) return " (integers)";
  std::vector<std::string_view> names;
  for (const DType dtype : all_dtypes) {
    if (set.contains(dtype)) names.push_back(to_string(dtype));
  }
  return fmt::format(" ({})", fmt::join(names, ", "));
}

std::string table_row(const Schema& op, std::string_view comment) {
  std::vector<std::string> inputs;
  for (const Parameter& input : op.inputs) {
    inputs.push_back(fmt::format("{}`{}`{}{}", input.optional ? "optional " : "", input.name,
                                 op.variadic ? "…" : "", describe(input.dtypes)));
  }
  const Config defaults = op.attributes();
  std::vector<std::string> attributes;
  for (const std::string& key : defaults.keys()) {
    attributes.push_back(fmt::format("`{}={}`", key, defaults.at(key).dump()));
  }
  std::string meaning;
  for (const char letter : comment) meaning += letter == '|' ? "\\|" : std::string(1, letter);
  return fmt::format("| `{}` | {} | {} | {} | {} |\n", op.name, fmt::join(inputs, ", "),
                     fmt::join(attributes, ", "),
                     op.output_count == Schema::varies ? "varies" : fmt::to_string(op.output_count),
                     meaning);
}

std::string page_from(const std::filesystem::path& folder) {
  std::set<std::string_view> missing;
  for (const Schema& op : schemas()) missing.insert(op.name);
  std::string page(introduction);
  const std::filesystem::directory_iterator files(folder);
  for (const auto& path : std::set<std::filesystem::path>(begin(files), end(files))) {
    const Header header = read_header(path);
    std::string rows;
    for (const Schema& op : schemas()) {
      const auto found = header.comments.find(op.name == "std" ? "stddev" : std::string(op.name));
      if (found != header.comments.end() && missing.erase(op.name) > 0) {
        rows += table_row(op, found->second);
      }
    }
    if (rows.empty()) continue;
    page += fmt::format("\n## {}\n\n{}{}", path.stem().string(), header.summary,
                        header.summary.empty() ? "" : "\n");
    page += "| Op | Inputs | Attributes | Results | Meaning |\n| --- | --- | --- | --- | --- |\n";
    page += rows;
  }
  if (!missing.empty()) {
    throw std::runtime_error(fmt::format("no /// comment for {}", fmt::join(missing, ", ")));
  }
  return page;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: op_reference HEADER_FOLDER PAGE\n");
    return 2;
  }
  const std::string page = page_from(argv[1]);
  fmt::output_file(argv[2]).print("{}", page);
}
