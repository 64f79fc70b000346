// Convolution and pooling.
#include <algorithm>
#include <cmath>

#include "table.hpp"

namespace reel::testing {

namespace {

/// How a window moves along every spatial axis.
struct Sliding {
  int64_t stride = 1;
  bool is_same = false;
  int64_t dilation = 1;

  int64_t reach(int64_t window) const { return (window - 1) * dilation + 1; }
  int64_t steps(int64_t size, int64_t window) const {
    return ((is_same ? size : size - reach(window) + 1) + stride - 1) / stride;
  }
  Shape result_shape(const Shape& input, const Shape& window, int64_t channels) const {
    Shape shape = input.with(-1, channels);
    for (int axis = 1; axis <= window.rank(); ++axis)
      shape[axis] = steps(input[axis], window[axis - 1]);
    return shape;
  }
  /// Calls `body(place in the window, place in the input)` for all of one window that is no
  /// padding.
  void visit(const Shape& input, const Shape& window, const Dims& result,
             const std::function<void(const Dims&, const Dims&)>& body) const {
    for_each_place(window, [&](const Dims& tap) {
      Dims from = result;
      for (int axis = 1; axis <= window.rank(); ++axis) {
        const int64_t size = window[axis - 1];
        const int64_t excess = (steps(input[axis], size) - 1) * stride + reach(size) - input[axis];
        from[axis] =
            result[axis] * stride + tap[axis - 1] * dilation - std::max<int64_t>(excess, 0) / 2;
        if (from[axis] < 0 || from[axis] >= input[axis]) return;
      }
      body(tap, from);
    });
  }
};

Shape window_of(const Array& kernel) { return kernel.shape.slice(0, kernel.shape.rank() - 2); }

Array convolved(const Array& x, const Array& kernel, const Sliding& sliding) {
  const Shape window = window_of(kernel);
  const int64_t depth = kernel.shape[-2];
  return tabulate(sliding.result_shape(x.shape, window, kernel.shape[-1]), [&](const Dims& at) {
    const int64_t group = at[-1] * (x.shape[-1] / depth) / kernel.shape[-1];
    double sum = 0;
    sliding.visit(x.shape, window, at, [&](const Dims& tap, const Dims& from) {
      for (int64_t i = 0; i < depth; ++i) {
        sum += x(from.with(-1, group * depth + i)) * kernel(tap.followed_by({i, at[-1]}));
      }
    });
    return sum;
  });
}

Reference convolving(const Sliding& sliding) {
  return [=](const Arrays& in) { return convolved(in[0], in[1], sliding); };
}

Reference convolving_each_channel(const Sliding& sliding) {
  return [=](const Arrays& in) {
    const Shape grouped = window_of(in[1]).followed_by({1, in[1].shape[-2] * in[1].shape[-1]});
    return convolved(in[0], in[1].reshaped(grouped), sliding);
  };
}

Array convolved_with_tanh(const Arrays& in) {
  const Array sums = convolved(in[0], in[1], {});
  return tabulate(sums.shape, [&](const Dims& at) { return std::tanh(sums(at) + in[2](at)); });
}

/// With a stride of 2 and "same" padding.
Array spread_out(const Arrays& in) {
  Shape shape = in[0].shape.with(-1, in[1].shape[-2]);
  for (int axis = 1; axis + 1 < shape.rank(); ++axis) shape[axis] *= 2;
  Array result{shape, Lane(shape.product())};
  for_each_place(in[0].shape, [&](const Dims& at) {
    Sliding{2, true}.visit(shape, window_of(in[1]), at, [&](const Dims& tap, const Dims& to) {
      for (int64_t i = 0; i < shape[-1]; ++i) {
        result[to.with(-1, i)] += in[0](at) * in[1](tap.followed_by({i, at[-1]}));
      }
    });
  });
  return result;
}

Reference pooling(double (*summary)(const Lane&), const Shape& window, const Sliding& sliding) {
  return [=](const Arrays& in) {
    const Shape& shape = in[0].shape;
    return tabulate(sliding.result_shape(shape, window, shape[-1]), [&](const Dims& at) {
      Lane seen;
      sliding.visit(shape, window, at,
                    [&](const Dims&, const Dims& from) { seen.push_back(in[0](from)); });
      return summary(seen);
    });
  };
}

}  // namespace

Rows window_rows() {
  const std::string_view strided = R"({"strides": 2, "padding": "same"})";
  const std::string_view overlapping = R"({"pool_size": 3, "strides": 2, "padding": "same"})";
  const std::string_view pairs = R"({"pool_size": 2})";
  return {
      {"conv", strided, {{{1, 3, 2, 2}}, {{2, 2, 2, n}}}, convolving({2, true}), not_empty},
      {"conv",
       R"({"dilation_rate": 2})",
       {{{1, n, 4}}, {{2, 2, 2}}},
       convolving({.dilation = 2}),
       {.least_n = 3}},
      {"conv", "{}", {{{n, 2, 2, 3, 1}}, {{2, 1, 2, 1, 1}}}, convolving({})},
      {"conv_with_bias",
       R"({"activation": "tanh"})",
       {{{1, 3, 2}}, {{2, 2, n}}, {{n}}},
       convolved_with_tanh,
       not_empty},
      {"depthwise_conv",
       strided,
       {{{1, 3, 2, n}}, {{2, 2, n, 1}}},
       convolving_each_channel({2, true}),
       not_empty},
      {"depthwise_conv", "{}", {{{n, 3, 2}}, {{2, 2, 2}}}, convolving_each_channel({})},
      {"conv_transpose", strided, {{{1, 2, 2}}, {{3, n, 2}}}, spread_out, not_empty},
      {"conv_transpose", strided, {{{n, 2, 1, 1}}, {{3, 2, 2, 1}}}, spread_out},
      {"max_pool", overlapping, {{{1, 3, 2, n}}}, pooling(largest_of, {3, 3}, {2, true})},
      {"max_pool", pairs, {{{n, 5, 2}}}, pooling(largest_of, 2, {2})},
      {"average_pool", overlapping, {{{1, 3, 2, n}}}, pooling(mean_of, {3, 3}, {2, true})},
      {"average_pool", pairs, {{{n, 5, 2}}}, pooling(mean_of, 2, {2})},
  };
}

}  // namespace reel::testing
