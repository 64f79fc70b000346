#include "operands.hpp"

#include <algorithm>
#include <reel/core/options.hpp>
#include <reel/ops/creation.hpp>

namespace reel::testing {

namespace {

/// The elements that `starts + steps × place` reaches, as Python writes them.
Config key_for(const Shape& shape, const Dims& starts, const Dims& steps) {
  Config key = Config::list();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t stop = starts[axis] + steps[axis] * shape[axis];
    key.push_back(Config::list({starts[axis], stop < 0 ? Config() : Config(stop), steps[axis]}));
  }
  return key;
}

/// A new input, seen through as many as `views` transposes, slices and broadcasts.
Value viewed_input(Builder& builder, Argument argument, int64_t views) {
  const Shape shape = argument.shape;
  if (views == 0) return builder.input(argument);
  if (builder.one_in(3)) {
    const Dims order = builder.any_order(shape.rank());
    for (int axis = 0; axis < shape.rank(); ++axis) argument.shape[order[axis]] = shape[axis];
    return transposed(builder, viewed_input(builder, argument, views - 1), order);
  }
  if (builder.one_in(3)) {
    argument.shape = narrowed(builder, shape);
    return broadcast(builder, viewed_input(builder, argument, views - 1), shape);
  }
  Dims starts = shape;
  Dims steps = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t gap = builder.one_in(4) ? 2 : 1;
    const int64_t margin = builder.one_in(4) ? 1 : 0;
    const bool is_flipped = shape[axis] > 0 && builder.one_in(3);
    argument.shape[axis] = shape[axis] * gap + margin;
    starts[axis] = is_flipped ? argument.shape[axis] - 1 - margin : margin;
    steps[axis] = is_flipped ? -gap : gap;
  }
  return sliced(builder, viewed_input(builder, argument, views - 1), shape, starts, steps);
}

}  // namespace

const Rows& all_rows() {
  static const Rows rows =
      joined({elementwise_rows(), reduction_rows(), shape_rows(), indexing_rows(), product_rows(),
              network_rows(), recurrent_rows(), window_rows(), random_rows()});
  return rows;
}

const Row& row_for(std::string_view op, std::string_view attributes) {
  const auto found = std::ranges::find_if(
      all_rows(), [&](const Row& row) { return row.op == op && row.attributes == attributes; });
  return all_rows().at(found - all_rows().begin());
}

Value apply_row(Builder& builder, const Row& row, const std::vector<Value>& arguments) {
  return builder.apply(row.op, Config::parse(row.attributes), arguments, row.reference,
                       row.limits.constant_results);
}

Config list_of(const Dims& dims) { return Codec<Dims>::encode(dims); }

Shape narrowed(Builder& builder, const Shape& shape) {
  Shape narrow =
      shape.slice(builder.one_in(3) ? builder.between(0, shape.rank()) : 0, shape.rank());
  for (int64_t& size : narrow) size = builder.one_in(4) ? 1 : size;
  return narrow;
}

Value transposed(Builder& builder, Value x, const Dims& order) {
  Shape shape;
  for (const int64_t axis : order) shape.push_back(builder.shape(x)[axis]);
  const auto reference = [&](const Arrays& in) {
    Array result{shape, in[0].values};
    for_each_place(in[0].shape, [&](const Dims& from) {
      Dims to;
      for (const int64_t axis : order) to.push_back(from[axis]);
      result[to] = in[0](from);
    });
    return result;
  };
  return builder.apply("transpose", Config::object({{"axes", list_of(order)}}), {x}, reference);
}

Value sliced(Builder& builder, Value x, const Shape& shape, const Dims& starts, const Dims& steps) {
  const auto reference = [&](const Arrays& in) {
    return tabulate(shape, [&](Dims at) {
      for (int axis = 0; axis < at.rank(); ++axis) at[axis] = starts[axis] + steps[axis] * at[axis];
      return in[0](at);
    });
  };
  return builder.apply("get_item", Config::object({{"key", key_for(shape, starts, steps)}}), {x},
                       reference);
}

Value broadcast(Builder& builder, Value x, const Shape& shape) {
  return builder.apply("broadcast_to", Config::object({{"shape", list_of(shape)}}), {x},
                       [&](const Arrays& in) { return tabulate(shape, in[0]); });
}

Value within_range(Builder& builder, Value x, const Argument& argument) {
  const auto fits = [&](Value value) {
    const Lane& elements = builder.arrays()[value].values;
    return std::ranges::all_of(elements, [&](double element) {
      return element >= argument.low && element < argument.high;
    });
  };
  if (fits(x)) return x;
  double reach = 1;
  for (const double element : builder.arrays()[x].values)
    reach = std::max(reach, std::abs(element));
  const DType dtype = builder.is_smooth() ? DType::float64 : float_dtype(builder.dtype(x));
  const double width = argument.high - argument.low;
  // Drawn, so that whole numbers do not land on an op's kinks.
  const auto share = [&](int64_t low, int64_t high) { return builder.between(low, high) / 1001.0; };
  const Value scale = builder.input(tensor(width / reach * share(300, 400), dtype));
  const Value shift = builder.input(tensor(argument.low + width * share(450, 550), dtype));
  const Value scaled = apply_row(builder, row_for("multiply"), {x, scale});
  const Value shifted = apply_row(builder, row_for("add"), {scaled, shift});
  if (!fits(shifted)) throw Unsuitable();
  return shifted;
}

Value operand(Builder& builder, const Argument& argument) {
  const auto fresh = [&](const Argument& wanted) {
    return viewed_input(builder, wanted, builder.between(0, 3));
  };
  if (argument.dtype) {
    Argument whole = argument;
    if (whole.dtype == DType::int32 && builder.one_in(2)) whole.dtype = DType::int64;
    return fresh(whole);
  }
  const Value earlier = builder.values().empty() ? fresh(argument) : builder.any_value();
  const int64_t size = builder.shape(earlier).product();
  if (builder.shape(earlier) == argument.shape) return within_range(builder, earlier, argument);
  if (size == 0 || !builder.one_in(3)) return within_range(builder, fresh(argument), argument);
  const Value places = operand(builder, indices(argument.shape, size));
  return within_range(builder, apply_row(builder, row_for("take"), {earlier, places}), argument);
}

}  // namespace reel::testing
