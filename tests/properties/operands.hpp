// Getting a step's arguments: of a given shape and range, and in any layout.
#pragma once

#include "builder.hpp"

namespace reel::testing {

const Rows& all_rows();
/// The first row for `op` that has these attributes.
const Row& row_for(std::string_view op, std::string_view attributes = "{}");
Value apply_row(Builder& builder, const Row& row, const std::vector<Value>& arguments);

Config list_of(const Dims& dims);
/// `shape` with some leading axes left out and some sizes 1, so that it broadcasts to `shape`.
Shape narrowed(Builder& builder, const Shape& shape);

/// Axis i of the result is axis `order[i]` of x.
Value transposed(Builder& builder, Value x, const Dims& order);
/// Along each axis, `shape` elements that lie `steps` apart from `starts` on.
Value sliced(Builder& builder, Value x, const Shape& shape, const Dims& starts, const Dims& steps);
Value broadcast(Builder& builder, Value x, const Shape& shape);

/// x if it lies within the argument's range, and otherwise x scaled and shifted so that it does.
Value within_range(Builder& builder, Value x, const Argument& argument);
/// An earlier value, elements taken from one, or a view of a new input.
Value operand(Builder& builder, const Argument& argument);

}  // namespace reel::testing
