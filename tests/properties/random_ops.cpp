// The kinds of step. Some take a row of the table of ops as it is; the others draw attributes too.
#include "random_ops.hpp"

#include <algorithm>

#include "operands.hpp"

namespace reel::testing {

namespace {

Value value_with_axes(Builder& builder) {
  const Value x = builder.any_value();
  if (builder.shape(x).empty()) throw Unsuitable();
  return x;
}

/// Counted from either end.
int any_axis(Builder& builder, int rank) { return builder.between(-rank, rank - 1); }

void any_row(Builder& builder) { add_row(builder, builder.one_of(all_rows())); }

/// An elementwise row, on an earlier value and on others that broadcast with it.
void elementwise_row(Builder& builder, const Row& row) {
  const Value x = builder.any_value();
  const size_t count = row.arguments.size();
  const size_t place = count == 3 ? 1 : builder.between(0, count - 1);
  std::vector<Value> arguments;
  for (Argument argument : row.arguments) {
    if (arguments.size() == place) {
      arguments.push_back(within_range(builder, x, argument));
      continue;
    }
    argument.shape = row.op == "add_n" ? builder.shape(x) : narrowed(builder, builder.shape(x));
    for (int axis = -argument.shape.rank(); count == 2 && axis < 0; ++axis) {
      if (builder.shape(x)[axis] == 1) argument.shape[axis] = builder.any_size();
    }
    arguments.push_back(operand(builder, argument));
  }
  apply_row(builder, row, arguments);
}

void elementwise(Builder& builder) {
  static const Rows rows = elementwise_rows();
  elementwise_row(builder, builder.one_of(rows));
}

/// The ops that Program::run lets write over their arguments.
void arithmetic(Builder& builder) {
  constexpr std::string_view ops[] = {"add", "subtract", "multiply", "divide", "tanh", "square"};
  elementwise_row(builder, row_for(builder.one_of(ops)));
}

void conversion(Builder& builder) {
  const Value x = builder.any_value();
  const DType to = builder.any_dtype();
  const bool saturates = to == DType::uint8 && is_float(builder.dtype(x));
  const auto reference = [&](const Arrays& in) {
    Array result = in[0].as(to);
    for (double& value : result.values) value = saturates ? std::max(value, 0.0) : value;
    return result;
  };
  builder.apply("cast", Config::object({{"dtype", to_string(to)}}), {x}, reference);
}

void transposition(Builder& builder) {
  const Value x = builder.any_value();
  transposed(builder, x, builder.any_order(builder.shape(x).rank()));
}

void slicing(Builder& builder) {
  const Value x = builder.any_value();
  Shape shape = builder.shape(x);
  Dims starts = Dims::filled(shape.rank(), 0);
  Dims steps = Dims::filled(shape.rank(), 1);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 0 || builder.one_in(2)) continue;
    starts[axis] = builder.between(0, shape[axis] - 1);
    const int64_t gap = builder.between(1, 3);
    const bool is_flipped = builder.one_in(2);
    steps[axis] = is_flipped ? -gap : gap;
    shape[axis] = (is_flipped ? starts[axis] : shape[axis] - 1 - starts[axis]) / gap + 1;
  }
  sliced(builder, x, shape, starts, steps);
}

void broadcasting(Builder& builder) {
  const Value x = builder.any_value();
  Shape shape = builder.shape(x);
  if (shape.rank() < 6 && builder.one_in(2)) shape = shape.inserted(0, 1);
  for (int64_t& size : shape) size = size == 1 ? builder.any_size() : size;
  broadcast(builder, x, shape);
}

/// Deals the prime factors of the size out to new axes.
void reshaping(Builder& builder) {
  const Value x = builder.any_value();
  Shape shape = Dims::filled(builder.between(1, 4), 1);
  int64_t left = builder.shape(x).product();
  if (left == 0) shape[any_axis(builder, shape.rank())] = 0;
  for (int64_t factor = 2; left > 1; ++factor) {
    for (; left % factor == 0; left /= factor) shape[any_axis(builder, shape.rank())] *= factor;
  }
  builder.apply("reshape", Config::object({{"newshape", list_of(shape)}}), {x},
                [&](const Arrays& in) { return in[0].reshaped(shape); });
}

Array on_lane(const Row& row, const Lane& lane) {
  return row.reference({Array{{std::ssize(lane)}, lane}})[0];
}

/// Over any axes, by the reference of the row that reduces them all.
void reduction(Builder& builder) {
  constexpr std::string_view ops[] = {"sum", "mean", "prod", "max",       "min",    "any",   "all",
                                      "var", "std",  "norm", "logsumexp", "argmax", "argmin"};
  const Row& row = row_for(builder.one_of(ops));
  Value x = value_with_axes(builder);
  if (row.op == "prod") x = within_range(builder, x, row.arguments[0]);
  const int rank = builder.shape(x).rank();
  const bool takes_one = row.op == "norm" || row.op.starts_with("arg");
  Dims axes = builder.any_order(rank);
  axes = axes.slice(0, takes_one ? 1 : builder.between(1, rank));
  for (int64_t& axis : axes) {
    if (builder.shape(x)[axis] < row.limits.least_n) throw Unsuitable();
    axis -= builder.one_in(2) ? rank : 0;
  }
  const bool keepdims = builder.one_in(2);
  const auto reference = [&](const Arrays& in) {
    const auto summary = [&](const Lane& lane) { return on_lane(row, lane).values[0]; };
    Array result = (keepdims ? summarized : reduced)(in[0], axes, summary);
    result.dtype = on_lane(row, {1}).dtype;
    return result;
  };
  const Config axis = takes_one ? Config(axes[0]) : list_of(axes);
  builder.apply(row.op, Config::object({{"axis", axis}, {"keepdims", keepdims}}), {x}, reference);
}

/// Along any axis, by the reference of the row for the last.
void lanewise(Builder& builder) {
  constexpr std::string_view ops[] = {"cumsum",    "cumprod", "sort",        "argsort",
                                      "normalize", "softmax", "log_softmax", "flip"};
  const std::string_view op = builder.one_of(ops);
  const Row& row = row_for(op, op.ends_with("softmax") ? "{}" : R"({"axis": -1})");
  Value x = value_with_axes(builder);
  if (op == "cumprod") x = within_range(builder, x, row.arguments[0]);
  const int axis = any_axis(builder, builder.shape(x).rank());
  const auto reference = [&](const Arrays& in) {
    Array result = along(in[0], axis, [&](const Lane& lane) { return on_lane(row, lane).values; });
    result.dtype = on_lane(row, {1}).dtype;
    return result;
  };
  builder.apply(op, Config::object({{"axis", axis}}), {x}, reference);
}

void concatenation(Builder& builder) {
  const Value x = value_with_axes(builder);
  const Shape shape = builder.shape(x);
  const int axis = any_axis(builder, shape.rank());
  const int64_t added = builder.any_size();
  const auto reference = [&](const Arrays& in) {
    return tabulate(shape.with(axis, shape[axis] + added), [&](const Dims& at) {
      return at[axis] < shape[axis] ? in[0](at) : in[1](at.with(axis, at[axis] - shape[axis]));
    });
  };
  builder.apply("concatenate", Config::object({{"axis", axis}}),
                {x, operand(builder, {shape.with(axis, added)})}, reference);
}

void gathering(Builder& builder) {
  const Value x = value_with_axes(builder);
  const Shape shape = builder.shape(x);
  const int axis = any_axis(builder, shape.rank());
  const int64_t length = shape[axis];
  const Shape taken = shape.with(axis, length == 0 ? 0 : builder.any_size());
  const bool is_along = builder.one_in(2);
  const auto bound = static_cast<double>(length);
  const Value places =
      operand(builder, {is_along ? taken : Shape(taken[axis]), -bound, bound, DType::int32});
  const auto reference = [&](const Arrays& in) {
    return tabulate(taken, [&](const Dims& at) {
      const auto place = static_cast<int64_t>(in[1](is_along ? at : Dims(at[axis])));
      return in[0](at.with(axis, (place + length) % length));
    });
  };
  builder.apply(is_along ? "take_along_axis" : "take", Config::object({{"axis", axis}}),
                {x, places}, reference);
}

void matrix_product(Builder& builder) {
  const Value x = builder.any_value();
  const Shape shape = builder.shape(x);
  if (shape.rank() < 2) throw Unsuitable();
  const int64_t columns = builder.any_size();
  const Shape batch = narrowed(builder, shape.slice(0, shape.rank() - 2));
  const auto reference = [&](const Arrays& in) {
    return tabulate(shape.with(-1, columns), [&](const Dims& at) {
      return total(shape[-1], [&](const Dims& k) {
        return in[0](at.with(-1, k[0])) * in[1](at.with(-2, k[0]));
      });
    });
  };
  builder.apply("matmul", Config::object(),
                {x, operand(builder, {batch.followed_by({shape[-1], columns})})}, reference);
}

/// Letters are drawn with repeats, so there are traces, outer products and plain sums too.
void einstein_sum(Builder& builder) {
  Shape sizes;
  for (int letter = 0; letter < 4; ++letter) sizes.push_back(builder.any_size() % 6);
  std::vector<Dims> terms(builder.between(1, 3));
  const auto at_letters = [](const Dims& all, Dims letters) {
    for (int64_t& letter : letters) letter = all[letter];
    return letters;
  };
  const auto spelled = [](const Dims& letters) {
    std::string text;
    for (const int64_t letter : letters) text += static_cast<char>('a' + letter);
    return text;
  };
  std::string subscripts;
  std::vector<Value> arguments;
  for (Dims& term : terms) {
    for (int64_t rank = builder.between(0, 3); rank > 0; --rank)
      term.push_back(builder.between(0, 3));
    subscripts += (arguments.empty() ? "" : ",") + spelled(term);
    arguments.push_back(operand(builder, {at_letters(sizes, term)}));
  }
  Dims kept;
  for (const int64_t letter : builder.any_order(4)) {
    if (!subscripts.contains(spelled(letter))) {
      sizes[letter] = 1;
    } else if (builder.one_in(2)) {
      kept.push_back(letter);
    }
  }
  const auto reference = [&](const Arrays& in) {
    Array sums = tabulate(at_letters(sizes, kept), [](const Dims& /*at*/) { return 0; });
    for_each_place(sizes, [&](const Dims& at) {
      double product = 1;
      for (size_t i = 0; i < in.size(); ++i) product *= in[i](at_letters(at, terms[i]));
      sums[at_letters(at, kept)] += product;
    });
    return sums;
  };
  builder.apply("einsum", Config::object({{"subscripts", subscripts + "->" + spelled(kept)}}),
                arguments, reference);
}

}  // namespace

void add_row(Builder& builder, const Row& row) {
  const int64_t size = std::max(builder.any_size(), row.limits.least_n);
  std::vector<Value> arguments;
  for (Argument argument : row.arguments) {
    std::ranges::replace(argument.shape, n, size);
    if (argument.dtype && argument.high == n) argument.high = static_cast<double>(size);
    arguments.push_back(operand(builder, argument));
  }
  apply_row(builder, row, arguments);
}

void add_random_op(Builder& builder) {
  constexpr void (*kinds[])(Builder&) = {any_row,     any_row,       any_row,        elementwise,
                                         elementwise, elementwise,   arithmetic,     arithmetic,
                                         conversion,  transposition, slicing,        broadcasting,
                                         reshaping,   reduction,     reduction,      concatenation,
                                         lanewise,    gathering,     matrix_product, einstein_sum};
  if (builder.values().empty()) operand(builder, {builder.any_shape()});
  builder.one_of(kinds)(builder);
}

}  // namespace reel::testing
