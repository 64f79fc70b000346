// With a fixed seed these ops are functions. Where they put their random numbers is checked here,
// and how those are distributed in random_test.cpp.
#include <cmath>
#include <reel/internal/philox.hpp>
#include <reel/ops/random.hpp>

#include "table.hpp"

namespace reel::testing {

namespace {

constexpr uint64_t seed = 7;

/// Runs of 64 blocks give their first words, then their second, and so on.
bool is_kept(int64_t element) {
  return philox(seed, 0, element / 256 * 64 + element % 64).word[element / 64 % 4] >= 1U << 30;
}

Array dropped(const Arrays& in) {
  int64_t next = 0;
  return tabulate(in[0].shape,
                  [&](const Dims& at) { return is_kept(next++) ? in[0](at) / 0.75 : 0; });
}

Array dropped_by_column(const Arrays& in) {
  return tabulate(in[0].shape,
                  [&](const Dims& at) { return is_kept(at[1]) ? in[0](at) / 0.75 : 0; });
}

Array shuffled(const Arrays& in) {
  random::Generator generator{seed};
  const Array order = array_of(random::permutation(in[0].shape[1], {.generator = &generator}));
  return tabulate(in[0].shape, [&](const Dims& at) { return in[0](at.with(1, order(at))); });
}

Array sampled(const Arrays& in) {
  random::Generator generator{seed};
  const Array draws = array_of(
      random::uniform({in[0].shape[0], 2}, {.dtype = DType::float64, .generator = &generator}));
  const Array normalizers = summarized(in[0], 1, log_sum_exp_of);
  const auto chosen = [&](const Dims& at) {
    int64_t label = -1;
    for (double left = draws(at); left >= 0;)
      left -= std::exp(in[0]({at[0], ++label}) - normalizers(at));
    return label;
  };
  return tabulate(draws.shape, chosen).as(DType::int32);
}

}  // namespace

Rows random_rows() {
  return {
      {"dropout", R"({"rate": 0.25, "seed": 7})", {{{5, n}}}, dropped, any_rank},
      {"dropout",
       R"({"rate": 0.25, "seed": 7, "noise_shape": [1, null]})",
       {{{2, n}}},
       dropped_by_column},
      {"shuffle", R"({"axis": 1, "seed": 7})", {{{2, n}}}, shuffled},
      {"categorical", R"({"num_samples": 2, "seed": 7})", {{{n, 4}}}, sampled},
  };
}

}  // namespace reel::testing
