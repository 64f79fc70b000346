// Each adds one op, after the inputs, views and conversions that it needs, or throws Unsuitable.
#pragma once

#include "builder.hpp"

namespace reel::testing {

/// With the row's own attributes and shapes.
void add_row(Builder& builder, const Row& row);
void add_random_op(Builder& builder);

}  // namespace reel::testing
