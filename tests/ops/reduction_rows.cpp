// Reductions, statistics, running totals and orderings.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "table.hpp"

namespace reel::testing {

namespace {

using Summary = std::function<double(const Lane&)>;

/// Rows for all axes, for the last, and for one in the middle.
Rows reduction(std::string_view op, const Summary& summary, int64_t least_n = 0,
               std::optional<DType> dtype = {}, double low = -2, double high = 2) {
  const auto over = [=](const Axes& axes, bool keepdims) {
    return [=](const Arrays& in) {
      Array result = (keepdims ? summarized : reduced)(in[0], axes, summary);
      result.dtype = dtype;
      return result;
    };
  };
  return {
      {op,
       "{}",
       {{{2, n}, low, high}},
       over({}, false),
       {.least_n = least_n, .takes_scalars = true}},
      {op, R"({"axis": -1, "keepdims": true})", {{{3, n}, low, high}}, over(-1, true), {least_n}},
      {op, R"({"axis": 1})", {{{2, 3, n}, low, high}}, over(1, false)},
  };
}

Reference reducing(const Axes& axes, const Summary& summary) {
  return [=](const Arrays& in) { return reduced(in[0], axes, summary); };
}

/// Rows for the last axis and for the first.
Rows lanewise(std::string_view op, const std::function<Lane(Lane)>& change,
              std::optional<DType> dtype = {}, double low = -2, double high = 2) {
  const auto on = [=](int axis) {
    return [=](const Arrays& in) {
      Array result = along(in[0], axis, change);
      result.dtype = dtype;
      return result;
    };
  };
  return {{op, R"({"axis": -1})", {{{2, n}, low, high}}, on(-1)},
          {op, R"({"axis": 0})", {{{3, n}, low, high}}, on(0)}};
}

double product_of(const Lane& x) {
  return std::accumulate(x.begin(), x.end(), 1.0, std::multiplies());
}
double place_of_largest(const Lane& x) { return std::ranges::max_element(x) - x.begin(); }
double place_of_smallest(const Lane& x) { return std::ranges::min_element(x) - x.begin(); }
double smallest_of(const Lane& x) { return *std::ranges::min_element(x); }
double zeros_in(const Lane& x) { return std::ranges::count(x, 0.0); }

Summary norm_of(double order) {
  return [order](Lane x) {
    for (double& value : x) value = std::pow(std::abs(value), order);
    return std::pow(sum_of(x), 1 / order);
  };
}

Lane normalized(Lane x) {
  const double size = std::max(norm_of(2)(x), 1e-7);
  for (double& value : x) value /= size;
  return x;
}

template <class Combine>
Lane running(Lane x) {
  std::partial_sum(x.begin(), x.end(), x.begin(), Combine());
  return x;
}

Lane sorted(Lane x) {
  std::ranges::sort(x);
  return x;
}

template <class Before>
Lane order_of(const Lane& x) {
  Lane places(x.size());
  std::ranges::iota(places, 0);
  std::ranges::stable_sort(places, [&](size_t a, size_t b) { return Before()(x[a], x[b]); });
  return places;
}

Arrays two_largest(const Arrays& in) {
  const Array places = along(in[0], -1, [](const Lane& x) {
    const Lane order = order_of<std::greater<>>(x);
    return Lane{order[0], order[1]};
  });
  const auto value = [&](const Dims& at) { return in[0](at.with(-1, places(at))); };
  return {tabulate(places.shape, value), places.as(DType::int32)};
}

Array largest_row_sum(const Arrays& in) {
  return reduced(reduced(in[0], 1, norm_of(1)), {}, largest_of);
}

Arrays outer_moments(const Arrays& in) {
  return {reduced(in[0], {0, 2}, mean_of), reduced(in[0], {0, 2}, variance_of)};
}

}  // namespace

Rows reduction_rows() {
  const auto half_square = [](const Lane& x) { return std::pow(norm_of(2)(x), 2) / 2; };
  const auto running_flat = [](const Arrays& in) {
    return Array{{in[0].shape.product()}, running<std::plus<>>(in[0].values)};
  };
  return joined({
      reduction("sum", sum_of),
      reduction("mean", mean_of),
      reduction("prod", product_of, 0, {}, 0.8, 1.2),
      reduction("max", largest_of, 1),
      reduction("min", smallest_of, 1),
      reduction(
          "any", [](const Lane& x) { return zeros_in(x) < std::ssize(x); }, 0, DType::bool_),
      reduction(
          "all", [](const Lane& x) { return zeros_in(x) == 0; }, 0, DType::bool_),
      reduction("var", variance_of),
      reduction("std", [](const Lane& x) { return std::sqrt(variance_of(x)); }),
      reduction("logsumexp", log_sum_exp_of),
      reduction("norm", norm_of(2)),
      reduction("argmax", place_of_largest, 1, DType::int32),
      reduction("argmin", place_of_smallest, 1, DType::int32),
      lanewise("normalize", normalized),
      lanewise("cumsum", running<std::plus<>>),
      lanewise("cumprod", running<std::multiplies<>>, {}, 0.8, 1.2),
      lanewise("sort", sorted),
      lanewise("argsort", order_of<std::less<>>, DType::int32),
      {
          {"sum", R"({"axis": [0, 2]})", {{{n, 2, 3}}}, reducing({0, 2}, sum_of)},
          {"prod", R"({"axis": [0, 2]})", {{{2, n, 2}}}, reducing({0, 2}, product_of)},
          {"l2_loss", "{}", {{{2, n}}}, reducing({}, half_square), any_rank},
          {"moments", R"({"axes": [0, 2]})", {{{2, 3, n}}}, outer_moments},
          {"norm", R"({"ord": 1, "axis": 0})", {{{3, n}}}, reducing(0, norm_of(1))},
          {"norm", R"({"ord": 3, "axis": 1})", {{{3, n}}}, reducing(1, norm_of(3))},
          {"norm", R"({"ord": 0.5, "axis": 0})", {positive({3, n})}, reducing(0, norm_of(0.5))},
          {"norm", R"({"ord": "inf"})", {{{3, n}}}, largest_row_sum},
          {"cumsum", "{}", {{{2, n}}}, running_flat, any_rank},
          {"top_k", R"({"k": 2})", {{{3, n}}}, two_largest, {.least_n = 2}},
      },
  });
}

}  // namespace reel::testing
