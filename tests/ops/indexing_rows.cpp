#include <algorithm>

#include "table.hpp"

namespace reel::testing {

namespace {

/// Indices from -count to below count.
Argument signed_indices(const Shape& shape, double count) {
  return {shape, -count, count, DType::int32};
}

int64_t from_start(double index, int64_t length) {
  return static_cast<int64_t>(index < 0 ? index + length : index);
}

Reference taking(int axis) {
  return [=](const Arrays& in) {
    return tabulate(in[0].shape.with(axis, in[1].shape[0]), [&](const Dims& at) {
      return in[0](at.with(axis, from_start(in[1](at[axis]), in[0].shape[axis])));
    });
  };
}

Array taken_flat(const Arrays& in) {
  return tabulate(in[1].shape, [&](const Dims& at) { return in[0].values.at(in[1](at)); });
}

Reference taking_along(int axis) {
  return [=](const Arrays& in) {
    return tabulate(in[0].shape.with(axis, in[1].shape[axis]), [&](const Dims& at) {
      return in[0](at.with(axis, from_start(in[1](at), in[0].shape[axis])));
    });
  };
}

Array hot_along_first_axis(const Arrays& in) {
  const auto is_hot = [&](const Dims& at) { return in[0](at) == at[0]; };
  return tabulate(in[0].shape.inserted(0, 3), is_hot).as(DType::float32);
}

Array segment_sums(const Arrays& in) {
  return tabulate(in[0].shape.with(0, 3), [&](const Dims& at) {
    return total(in[1].shape, [&](const Dims& row) {
      return in[1](row) == at[0] ? in[0](at.with(0, row[0])) : 0;
    });
  });
}

Array scattered(const Arrays& in) {
  Array result{{3, 3}, Lane(9)};
  for (int64_t i = 0; i < in[1].shape[0]; ++i) {
    result[{from_start(in[0]({i, 0}), 3), from_start(in[0]({i, 1}), 3)}] += in[1](i);
  }
  return result;
}

Row updating(std::string_view attributes, double (*combine)(double, double)) {
  const auto reference = [=](const Arrays& in) {
    Array result = in[0];
    for_each_place(in[2].shape, [&](const Dims& at) {
      double& old = result[{from_start(in[1](at), 3), at[1]}];
      old = combine(old, in[2](at));
    });
    return result;
  };
  return {"scatter_update", attributes, {{{3, n}}, signed_indices({6, 1}, 3), {{6, n}}}, reference};
}

}  // namespace

Rows indexing_rows() {
  const Argument ids{{5}, -1, 3, DType::int32};
  return {
      {"take", R"({"axis": 0})", {{{4, n}}, signed_indices({5}, 4)}, taking(0)},
      {"take", R"({"axis": 0})", {{{7, 9}}, indices({n}, 7)}, taking(0)},
      {"take", R"({"axis": -1})", {{{n, 4}}, signed_indices({3}, 4)}, taking(-1)},
      {"take", "{}", {{{2, n}}, indices({n, 2}, n)}, taken_flat, any_rank},
      {"take_along_axis", R"({"axis": 0})", {{{4, n}}, signed_indices({3, n}, 4)}, taking_along(0)},
      {"take_along_axis", R"({"axis": 1})", {{{n, 4}}, signed_indices({1, 3}, 4)}, taking_along(1)},
      {"one_hot",
       R"({"num_classes": 3, "axis": 0})",
       {{{2, n}, -1, 3, DType::int32}},
       hot_along_first_axis,
       any_rank},
      {"segment_sum", R"({"num_segments": 3})", {{{5, n}}, ids}, segment_sums},
      {"scatter", R"({"shape": [3, 3]})", {signed_indices({n, 2}, 3), {{n}}}, scattered},
      updating("{}", [](double, double update) { return update; }),
      updating(R"({"reduction": "add"})", [](double a, double b) { return a + b; }),
      updating(R"({"reduction": "mul"})", [](double a, double b) { return a * b; }),
      updating(R"({"reduction": "max"})", [](double a, double b) { return std::max(a, b); }),
      updating(R"({"reduction": "min"})", [](double a, double b) { return std::min(a, b); }),
  };
}

}  // namespace reel::testing
