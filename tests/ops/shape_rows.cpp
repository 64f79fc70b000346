// Ops that only move elements, by a rule that does not depend on values.
#include <algorithm>

#include "table.hpp"

namespace reel::testing {

namespace {

/// The same values under the shape that `change` gives.
Reference reshaping(const std::function<Shape(const Shape&)>& change) {
  return [=](const Arrays& in) { return in[0].reshaped(change(in[0].shape)); };
}

/// Axis i of the result is axis `order[i]` of the input.
Reference permuting(const Dims& order) {
  return [=](const Arrays& in) {
    Shape shape;
    for (const int64_t axis : order) shape.push_back(in[0].shape[axis]);
    return tabulate(shape, [&](const Dims& at) {
      Dims from = at;
      for (int axis = 0; axis < at.rank(); ++axis) from[order[axis]] = at[axis];
      return in[0](from);
    });
  };
}

Reference changing(int axis, const std::function<Lane(Lane)>& change) {
  return [=](const Arrays& in) { return along(in[0], axis, change); };
}

/// The slices at these positions along `axis`.
Array picked(const Array& x, int axis, const Dims& positions) {
  return tabulate(x.shape.with(axis, positions.rank()),
                  [&](const Dims& at) { return x(at.with(axis, positions[at[axis]])); });
}

Reference picking(int axis, const Dims& positions) {
  return [=](const Arrays& in) { return picked(in[0], axis, positions); };
}

Lane reversed(const Lane& x) { return {x.rbegin(), x.rend()}; }

Lane rolled_by_two(const Lane& x) {
  Lane result = x;
  for (size_t i = 0; i < x.size(); ++i) result[(i + 2) % x.size()] = x[i];
  return result;
}

Lane each_twice(const Lane& x) {
  Lane result;
  for (const double value : x) result.insert(result.end(), 2, value);
  return result;
}

Array subscripted(const Arrays& in) {
  const int64_t length = in[0].shape[2];
  return tabulate({1, 3, (length + 1) / 2},
                  [&](const Dims& at) { return in[0]({1, at[1], length - 1 - 2 * at[2]}); });
}

Array updated(const Arrays& in) {
  Array result = in[0];
  for_each_place(in[1].shape, [&](const Dims& at) { result[{at[0] + 1, at[1]}] = in[1](at); });
  return result;
}

Array concatenated(const Arrays& in) {
  const int64_t seam = in[0].shape[1];
  return tabulate({2, seam + 3}, [&](const Dims& at) {
    return at[1] < seam ? in[0](at) : in[1]({at[0], at[1] - seam});
  });
}

Array stacked(const Arrays& in) {
  return tabulate(in[0].shape.followed_by(2),
                  [&](const Dims& at) { return in[at[-1]](at.without(-1)); });
}

Arrays cut_at_one_and_three(const Arrays& in) {
  return {picked(in[0], 1, 0), picked(in[0], 1, {1, 2}), picked(in[0], 1, 3)};
}
Arrays halved(const Arrays& in) { return {picked(in[0], 0, {0, 1}), picked(in[0], 0, {2, 3})}; }
Arrays unstacked(const Arrays& in) {
  const Shape shape = in[0].shape.without(1);
  return {picked(in[0], 1, 0).reshaped(shape), picked(in[0], 1, 1).reshaped(shape)};
}

Array tiled(const Arrays& in) {
  const Shape shape = Dims::filled(2 - in[0].shape.rank(), 1).followed_by(in[0].shape);
  return tabulate({2, shape[0], 3 * shape[1]},
                  [&](const Dims& at) { return in[0]({at[1], at[2] % shape[1]}); });
}

Array padded_with_ones(const Arrays& in) {
  Array result = tabulate({3, in[0].shape[1] + 3}, [](const Dims&) { return 1; });
  for_each_place(in[0].shape, [&](const Dims& at) { result[{at[0], at[1] + 2}] = in[0](at); });
  return result;
}

/// Keeps the elements that lie from `lowest` to `highest` places above the diagonal.
Reference band(int64_t lowest, int64_t highest) {
  return [=](const Arrays& in) {
    return tabulate(in[0].shape, [&](const Dims& at) {
      const int64_t above = at[-1] - at[-2];
      return above >= lowest && above <= highest ? in[0](at) : 0;
    });
  };
}

Array first_diagonal_above(const Arrays& in) {
  const int64_t length = std::clamp<int64_t>(in[0].shape[2] - 1, 0, 3);
  return tabulate({2, length}, [&](const Dims& at) { return in[0]({at[1], at[0], at[1] + 1}); });
}

Array below_the_diagonal(const Arrays& in) {
  const int64_t side = in[0].shape[0] + 1;
  return tabulate({side, side},
                  [&](const Dims& at) { return at[0] == at[1] + 1 ? in[0](at[1]) : 0; });
}

Array broadcast(const Arrays& in) {
  return tabulate({2, 3, 4}, [&](const Dims& at) { return in[0](at); });
}

}  // namespace

Rows shape_rows() {
  constexpr int64_t far = 1 << 30;
  const Argument box{{3, 2, n}};
  const Argument three_rows{{3, n}};
  const auto traces = [](const Arrays& in) { return reduced(first_diagonal_above(in), 1, sum_of); };
  return {
      {"reshape",
       R"({"newshape": [-1]})",
       {box},
       reshaping([](const Shape& s) { return s.product(); }),
       any_rank},
      {"expand_dims",
       R"({"axis": 0})",
       {box},
       reshaping([](const Shape& s) { return s.inserted(0, 1); }),
       any_rank},
      {"squeeze", R"({"axis": 1})", {{{2, 1, n}}}, reshaping([](const Shape& s) {
         return s.without(1);
       })},
      {"transpose", R"({"axes": [2, 0, 1]})", {box}, permuting({2, 0, 1})},
      {"swapaxes", R"({"axis1": 0, "axis2": -1})", {box}, permuting({2, 1, 0})},
      {"moveaxis", R"({"source": 0, "destination": -1})", {box}, permuting({1, 2, 0})},
      {"broadcast_to", R"({"shape": [2, 3, 4]})", {{{3, 1}}}, broadcast, any_rank},
      {"flip", R"({"axis": -1})", {box}, changing(-1, reversed)},
      {"get_item", R"({"key": [-1, null, "...", [null, null, -2]]})", {{{2, 3, n}}}, subscripted},
      {"slice", R"({"start_indices": [1, 0, 0], "shape": [2, 2, -1]})", {box}, picking(0, {1, 2})},
      {"slice_update", R"({"start_indices": [1, 0]})", {{{4, n}}, {{2, n}}}, updated},
      {"concatenate", R"({"axis": -1})", {{{2, n}}, {{2, 3}}}, concatenated},
      {"stack", R"({"axis": -1})", {three_rows, three_rows}, stacked, any_rank},
      {"split", R"({"indices_or_sections": [1, -1], "axis": 1})", {{{n, 4}}}, cut_at_one_and_three},
      {"split", R"({"indices_or_sections": 2})", {{{4, n}}}, halved},
      {"unstack", R"({"axis": 1})", {box}, unstacked},
      {"tile", R"({"repeats": [2, 1, 3]})", {{{2, n}}}, tiled, any_rank},
      {"repeat", R"({"repeats": 2, "axis": 1})", {three_rows}, changing(1, each_twice)},
      {"repeat", R"({"repeats": [2, 0, 1], "axis": 0})", {three_rows}, picking(0, {0, 0, 2})},
      {"roll", R"({"shift": 2, "axis": 1})", {three_rows}, changing(1, rolled_by_two)},
      {"roll", R"({"shift": -7, "axis": 0})", {three_rows}, picking(0, {1, 2, 0})},
      {"pad",
       R"({"pad_width": [[0, 1], [2, 1]], "constant_values": 1})",
       {{{2, n}}},
       padded_with_ones},
      {"pad",
       R"({"pad_width": [[4, 1], [0, 0]], "mode": "reflect"})",
       {three_rows},
       picking(0, {0, 1, 2, 1, 0, 1, 2, 1})},
      {"pad",
       R"({"pad_width": [[4, 1], [0, 0]], "mode": "symmetric"})",
       {three_rows},
       picking(0, {2, 2, 1, 0, 0, 1, 2, 2})},
      {"pad",
       R"({"pad_width": [[2, 1], [0, 0]], "mode": "edge"})",
       {three_rows},
       picking(0, {0, 0, 0, 1, 2, 2})},
      {"pad",
       R"({"pad_width": [[2, 1], [0, 0]], "mode": "wrap"})",
       {three_rows},
       picking(0, {1, 2, 0, 1, 2, 0})},
      {"tril", R"({"k": 1})", {box}, band(-far, 1)},
      {"triu", R"({"k": -1})", {{{n, 3}}}, band(-1, far)},
      {"diagonal", R"({"offset": 1, "axis2": 2})", {box}, first_diagonal_above},
      {"trace", R"({"offset": 1, "axis2": 2})", {box}, traces},
      {"diag", R"({"k": -1})", {{{n}}}, below_the_diagonal},
  };
}

}  // namespace reel::testing
