#include <cmath>
#include <string>

#include "table.hpp"

namespace reel::testing {

namespace {

/// The sum of products that einsum's notation describes, by one loop over all the letters.
Reference summing(const std::vector<std::string>& operands, const std::string& result) {
  return [=](const Arrays& in) {
    std::string letters;
    Shape sizes;
    for (size_t i = 0; i < operands.size(); ++i) {
      for (size_t axis = 0; axis < operands[i].size(); ++axis) {
        const char letter = operands[i][axis];
        if (!letters.contains(letter)) {
          letters += letter;
          sizes.push_back(1);
        }
        if (in[i].shape[axis] != 1) sizes[letters.find(letter)] = in[i].shape[axis];
      }
    }
    const auto select = [&](const Dims& all, const std::string& wanted) {
      Dims chosen;
      for (const char letter : wanted) chosen.push_back(all[letters.find(letter)]);
      return chosen;
    };
    Array sums = tabulate(select(sizes, result), [](const Dims&) { return 0; });
    for_each_place(sizes, [&](const Dims& at) {
      double product = 1;
      for (size_t i = 0; i < operands.size(); ++i) product *= in[i](select(at, operands[i]));
      sums[select(at, result)] += product;
    });
    return sums;
  };
}

Array outer_product(const Arrays& in) {
  return tabulate({in[0].shape.product(), in[1].shape.product()},
                  [&](const Dims& at) { return in[0].values[at[0]] * in[1].values[at[1]]; });
}

Array dense_with_tanh(const Arrays& in) {
  const Array product = summing({"ik", "kj"}, "ij")(in)[0];
  return tabulate(product.shape,
                  [&](const Dims& at) { return std::tanh(product(at) + in[2](at)); });
}

}  // namespace

Rows product_rows() {
  return {
      {"matmul", "{}", {{{3, 2}}, {{2, n}}}, summing({"ik", "kj"}, "ij")},
      {"matmul", "{}", {{{n, 2}}, {{2, 3}}}, summing({"ik", "kj"}, "ij")},
      {"matmul", "{}", {{{2, 2, n}}, {{1, n, 2}}}, summing({"bik", "bkj"}, "bij")},
      {"matmul", "{}", {{{n}}, {{n, 3}}}, summing({"k", "kj"}, "j")},
      {"dense", R"({"activation": "tanh"})", {{{3, 2}}, {{2, n}}, {{n}}}, dense_with_tanh},
      {"outer", "{}", {{{2, 2}}, {{n}}}, outer_product, any_rank},
      {"tensordot", "{}", {{{2, 2, n}}, {{2, n, 3}}}, summing({"ikl", "klj"}, "ij")},
      {"tensordot",
       R"({"axes": [[0, -1], [2, 0]]})",
       {{{2, n, 3}}, {{3, 2, 2}}},
       summing({"kil", "ljk"}, "ij")},
      {"einsum",
       R"({"subscripts": "bik,bjk->jbi"})",
       {{{2, n, 2}}, {{2, 3, 2}}},
       summing({"bik", "bjk"}, "jbi")},
      {"einsum",
       R"({"subscripts": "...k, ...kh"})",
       {{{2, 1, 2}}, {{3, 2, n}}},
       summing({"abk", "bkh"}, "abh")},
      {"einsum",
       R"({"subscripts": "i,j,ij->"})",
       {{{3}}, {{n}}, {{3, n}}},
       summing({"i", "j", "ij"}, "")},
      {"einsum",
       R"({"subscripts": "iji,kl->lj"})",
       {{{2, n, 2}}, {{2, 2}}},
       summing({"iji", "kl"}, "lj")},
  };
}

}  // namespace reel::testing
