// The table of ops under test. A row says how to call one op and what it should give, and
// table_test.cpp puts every row through the same checks. An op may have several rows.
#pragma once

#include <string_view>

#include "array.hpp"

namespace reel::testing {

/// In a row's shapes, the size that the checks vary: from 0, through every tail, to many tasks.
inline constexpr int64_t n = unknown;

/// An input, with values spread over [low, high).
struct Argument {
  Shape shape;
  double low = -2;
  double high = 2;
  /// Set for indices and flags, whose values are whole. Other inputs take the dtype being checked.
  std::optional<DType> dtype{};
};

/// Indices from 0 to below `count`, which may be `n`.
inline Argument indices(const Shape& shape, int64_t count) {
  return {shape, 0, static_cast<double>(count), DType::int32};
}
inline Argument flags(const Shape& shape) { return {shape, 0, 2, DType::bool_}; }
inline Argument positive(const Shape& shape) { return {shape, 1, 3}; }

/// One result or several.
struct Results : Arrays {
  Results(const Array& only) : Arrays{only} {}
  Results(const Arrays& several) : Arrays(several) {}
};
using Reference = std::function<Results(const Arrays& in)>;

struct Limits {
  /// The op must refuse any smaller `n`.
  int64_t least_n = 0;
  /// Whether the op takes inputs that all have rank 0. If not, it must refuse them.
  bool takes_scalars = false;
  /// How many of the last results pass no gradient although they change with the inputs.
  int constant_results = 0;
};
inline constexpr Limits any_rank{.takes_scalars = true};
inline constexpr Limits not_empty{.least_n = 1};

struct Row {
  std::string_view op;
  /// As JSON.
  std::string_view attributes;
  std::vector<Argument> arguments;
  Reference reference;
  Limits limits{};
};
using Rows = std::vector<Row>;

inline Rows joined(std::initializer_list<Rows> parts) {
  Rows rows;
  for (const Rows& part : parts) rows.append_range(part);
  return rows;
}

Rows elementwise_rows();
Rows reduction_rows();
Rows shape_rows();
Rows indexing_rows();
Rows product_rows();
Rows network_rows();
Rows recurrent_rows();
Rows window_rows();
Rows random_rows();

}  // namespace reel::testing
