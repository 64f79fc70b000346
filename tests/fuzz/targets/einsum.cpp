// An input is the subscripts, and then a line for each operand with a digit for each of its sizes.
#include <algorithm>
#include <reel/ops.hpp>

#include "target.hpp"

namespace reel::fuzz {

namespace {

Seeds seeds() {
  return {"bij,bjk->bik\n223\n232",
          "...k, ...kh\n212\n321",
          "iji,kl->lj\n232\n20",
          "ii\n33",
          ",Aa\n\n23",
          "i,j,ij->\n3\n2\n32",
          "a...b->...\n2312",
          "i,i\n1\n3"};
}

Tensors operands_from(std::string_view lines) {
  Tensors operands;
  while (!lines.empty() && operands.size() < 40) {
    lines.remove_prefix(1);
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(line.size());
    Shape shape;
    for (const uint8_t digit : line.substr(0, max_rank)) shape.push_back(digit % 4);
    operands.push_back(ones(shape, DType::float64));
  }
  return operands;
}

/// Nothing if it is refused.
Tensor attempt(std::string_view subscripts, const Tensors& operands) {
  Tensor result;
  succeeds<ShapeError>(
      [&] { succeeds<ValueError>([&] { result = einsum(subscripts, operands); }); });
  return result;
}

bool accepts(std::string_view input) {
  const std::string_view subscripts = input.substr(0, input.find('\n'));
  Tensors operands = operands_from(input.substr(subscripts.size()));
  const Tensor result = attempt(subscripts, operands);
  for (Tensor& operand : operands) operand = Tensor::placeholder(operand.spec());
  const Tensor inferred = attempt(subscripts, operands);
  require(inferred.defined() == result.defined(), "placeholders are refused when tensors are");
  if (!result.defined()) return false;
  require(inferred.spec() == result.spec(), "placeholders give the shape that tensors do");
  const std::vector<double> counts = result.to_vector<double>();
  require(std::ranges::all_of(
              counts, [&](double count) { return std::abs(count - counts[0]) <= 1e-9 * count; }),
          "operands of ones give the same count everywhere");
  return true;
}

}  // namespace

Target einsum_target() { return {"einsum", seeds, accepts}; }

}  // namespace reel::fuzz
