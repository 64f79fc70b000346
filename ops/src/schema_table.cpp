// The one file that refers to every op. Only a program that looks ops up by name links it.
#include <algorithm>
#include <reel/internal/fail.hpp>
#include <reel/ops/schema.hpp>

namespace reel {

// Each source file of ops ends by defining one of these.
std::span<const Schema> arithmetic_schemas();
std::span<const Schema> attention_schemas();
std::span<const Schema> contraction_schemas();
std::span<const Schema> conversion_schemas();
std::span<const Schema> convolution_schemas();
std::span<const Schema> creation_schemas();
std::span<const Schema> cumulative_schemas();
std::span<const Schema> indexing_schemas();
std::span<const Schema> joining_schemas();
std::span<const Schema> logic_schemas();
std::span<const Schema> matmul_schemas();
std::span<const Schema> matrix_schemas();
std::span<const Schema> normalization_schemas();
std::span<const Schema> pooling_schemas();
std::span<const Schema> random_schemas();
std::span<const Schema> recurrent_schemas();
std::span<const Schema> reduction_schemas();
std::span<const Schema> scatter_schemas();
std::span<const Schema> slicing_schemas();
std::span<const Schema> softmax_schemas();
std::span<const Schema> sorting_schemas();
std::span<const Schema> statistics_schemas();
std::span<const Schema> tiling_schemas();
std::span<const Schema> unary_schemas();
std::span<const Schema> view_schemas();

namespace {

std::vector<Schema> gather_schemas() {
  std::vector<Schema> table;
  for (const auto rows : {
           arithmetic_schemas(),    attention_schemas(),   contraction_schemas(),
           conversion_schemas(),    convolution_schemas(), creation_schemas(),
           cumulative_schemas(),    indexing_schemas(),    joining_schemas(),
           logic_schemas(),         matmul_schemas(),      matrix_schemas(),
           normalization_schemas(), pooling_schemas(),     random_schemas(),
           recurrent_schemas(),     reduction_schemas(),   scatter_schemas(),
           slicing_schemas(),       softmax_schemas(),     sorting_schemas(),
           statistics_schemas(),    tiling_schemas(),      unary_schemas(),
           view_schemas(),
       }) {
    table.append_range(rows);
  }
  std::ranges::sort(table, [](const Schema& a, const Schema& b) { return a.name < b.name; });
  return table;
}

}  // namespace

std::span<const Schema> schemas() {
  static const std::vector<Schema> table = gather_schemas();
  return table;
}

const Schema& schema(std::string_view name) {
  const auto table = schemas();
  const auto found =
      std::ranges::partition_point(table, [&](const Schema& row) { return row.name < name; });
  if (found == table.end() || found->name != name) fail<ValueError>("there is no op \"{}\"", name);
  return *found;
}

Tensors Schema::call(std::span<const Tensor> arguments, const Config& settings) const {
  return with_context(name, [&] {
    if (variadic) return invoke(arguments, settings);
    const auto required = static_cast<size_t>(
        std::ranges::count_if(inputs, [](const Parameter& input) { return !input.optional; }));
    if (arguments.size() < required || arguments.size() > inputs.size()) {
      fail<ValueError>("takes {}{} tensors, but got {}",
                       required < inputs.size() ? fmt::format("{} to ", required) : "",
                       inputs.size(), arguments.size());
    }
    Tensors all(arguments.begin(), arguments.end());
    all.resize(inputs.size());
    return invoke(all, settings);
  });
}

std::vector<Spec> Schema::infer(std::span<const Spec> arguments, const Config& settings) const {
  Tensors placeholders;
  for (const Spec& spec : arguments) placeholders.push_back(Tensor::placeholder(spec));
  std::vector<Spec> specs;
  for (const Tensor& output : call(placeholders, settings)) specs.push_back(output.spec());
  return specs;
}

}  // namespace reel
