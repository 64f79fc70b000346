#include <cmath>

#include "plain_windows.hpp"

namespace reel::testing {

namespace {

struct Problem {
  Shape image;
  Shape kernel;
  ConvOptions options{};
};

/// The result, and the gradients for the image and the kernel.
Tensors plain_conv(const Tensor& image, const Tensor& kernel, const Tensor& upstream,
                   const PlainWindows& windows) {
  const std::vector<double> x = image.to_vector<double>();
  const std::vector<double> w = kernel.to_vector<double>();
  const std::vector<double> g = upstream.to_vector<double>();
  std::vector<double> y(g.size());
  std::vector<double> dx(x.size());
  std::vector<double> dw(w.size());
  const int64_t channels = image.shape(-1);
  const int64_t depth = kernel.shape(-2);
  const int64_t filters = kernel.shape(-1);
  const int64_t columns = filters / (channels / depth);
  for (const Meeting& meeting : windows.meetings) {
    for (int64_t c = 0; c < channels; ++c) {
      const int64_t in = meeting.pixel * channels + c;
      const int64_t out = meeting.window * filters + c / depth * columns;
      const int64_t at = (meeting.tap * depth + c % depth) * filters + c / depth * columns;
      const double value = x[in];
      const double* weights = &w[at];
      const double* factors = &g[out];
      double* results = &y[out];
      double* gradients = &dw[at];
      double total = 0;
      for (int64_t f = 0; f < columns; ++f) {
        results[f] += value * weights[f];
        gradients[f] += value * factors[f];
        total += weights[f] * factors[f];
      }
      dx[in] += total;
    }
  }
  return {tensor(y, upstream.shape()), tensor(dx, image.shape()), tensor(dw, kernel.shape())};
}

void check_all(std::initializer_list<Problem> problems) {
  for (const Problem& problem : problems) {
    INFO(problem.image, " * ", problem.kernel, " ", to_config(problem.options).dump());
    const PlainWindows windows(problem.image, problem.kernel.slice(0, problem.kernel.rank() - 2),
                               problem.options);
    const Tensor image = sample(problem.image, 1);
    const Tensor kernel = sample(problem.kernel, 2);
    const Tensor upstream = sample(windows.shape.with(-1, problem.kernel[-1]), 3);
    const auto compute = [&](DType dtype) {
      const Tensor x = cast(image, dtype);
      const Tensor w = cast(kernel, dtype);
      return result_and_gradients([&] { return conv(x, w, problem.options); }, {x, w},
                                  cast(upstream, dtype));
    };
    check_in_both_dtypes(compute, plain_conv(image, kernel, upstream, windows));
  }
}

const ConvOptions same{.padding = "same"};

TEST_CASE("conv matches plain loops for every small window, stride, dilation and padding") {
  for (const Padding padding : {"valid", "same"}) {
    for (int taps = 1; taps <= 4; ++taps) {
      for (int stride = 1; stride <= 4; ++stride) {
        for (int dilation = 1; dilation <= 3; ++dilation) {
          const ConvOptions options{stride, padding, dilation};
          check_all({{{2, 11, 3}, {taps, 3, 2}, options}, {{2, 10, 3}, {taps, 1, 3}, options}});
        }
      }
    }
  }
}

TEST_CASE("conv matches plain loops in 1-D to 3-D, with groups") {
  check_all({{{2, 7, 6, 1}, {3, 3, 1, 32}},
             {{3, 9, 8, 3}, {3, 3, 3, 17}, same},
             {{1, 13, 12, 3}, {7, 7, 3, 16}, {2, "same"}},
             {{2, 9, 7, 5}, {2, 3, 5, 70}, {{3, 2}, "same", {1, 2}}},
             {{2, 5, 6, 4, 3}, {2, 3, 2, 3, 5}, {{2, 1, 2}, "same", {1, 2, 1}}},
             {{2, 4, 5, 6, 2}, {3, 3, 3, 2, 16}},
             {{2, 6, 5, 6}, {3, 3, 2, 9}, same},
             {{2, 6, 5, 32}, {2, 2, 16, 32}, {2}},
             {{1, 2, 1, 4}, {5, 5, 4, 3}, same},
             {{1, 3, 2}, {3, 2, 2}, {7, "same", 100}},
             {{2, 5, 5, 20}, {1, 1, 20, 7}},
             {{2, 5, 5, 4}, {1, 1, 4, 16}, {2}},
             {{2, 5, 5, 4}, {1, 1, 2, 6}}});
}

TEST_CASE("conv matches plain loops past each limit of blocking") {
  check_all({{{3, 700, 4}, {5, 4, 16}, same},
             {{1, 4, 1100}, {2, 1100, 16}},
             {{1, 4, 3}, {2, 3, 1100}},
             {{1, 4, 4, 130}, {3, 4, 130, 80}, same},
             {{1, 1200, 1}, {1100, 1, 2}},
             {{9, 20, 21, 2}, {3, 3, 2, 8}, {2, "same"}}});
}

TEST_CASE("conv to and from a few channels matches plain loops") {
  check_all({{{3, 9, 8, 24}, {3, 3, 24, 1}, same},
             {{2, 9, 8, 40}, {2, 3, 40, 3}, {{1, 2}}},
             {{1, 70, 60, 2}, {4, 4, 2, 16}, {2, "same"}},
             {{2, 4, 5, 6, 1}, {2, 3, 3, 1, 20}, {{3, 1, 2}, "same", {1, 2, 1}}}});
}

TEST_CASE("conv of many small images matches plain loops") {
  check_all({{{31, 6, 6, 20}, {4, 4, 20, 64}, {2}},
             {{27, 3, 3, 18}, {2, 2, 18, 40}},
             {{29, 5, 4, 3}, {3, 3, 1, 3}, same},
             {{29, 4, 5, 70}, {3, 3, 1, 70}, {2, "same"}},
             {{29, 1, 1, 2}, {1, 1, 1, 2}, {2}},
             {{29, 2, 3, 4, 8}, {2, 2, 2, 4, 8}, same}});
}

TEST_CASE("Winograd's way matches plain loops") {
  check_all({{{4, 8, 8, 16}, {3, 3, 16, 16}, same},
             {{7, 13, 13, 17}, {3, 3, 17, 19}},
             {{3, 15, 14, 32}, {3, 3, 32, 16}, same},
             {{30, 4, 4, 16}, {3, 3, 16, 32}, same},
             {{1, 61, 58, 16}, {3, 3, 16, 16}, same},
             {{2, 8, 8, 130}, {3, 3, 130, 32}, same},
             {{2, 8, 8, 32}, {3, 3, 32, 135}, same},
             {{3, 9, 11, 17}, {5, 5, 17, 32}, same},
             {{2, 14, 13, 32}, {5, 5, 32, 30}},
             {{4, 12, 12, 64}, {3, 3, 16, 64}, same},
             {{3, 15, 14, 38}, {3, 3, 19, 140}},
             {{2, 3, 8, 8, 16}, {1, 3, 3, 16, 16}, same}});
  // The gradients of these images are sums of overlapping patches.
  check_all({{{9, 13, 13, 33}, {3, 3, 33, 35}},
             {{11, 10, 14, 38}, {3, 3, 19, 64}},
             {{8, 2, 10, 9, 32}, {1, 3, 3, 32, 32}},
             {{9, 12, 11, 32}, {5, 5, 32, 70}}});
}

TEST_CASE("Winograd's tiles may overhang an image by any amount") {
  for (const int64_t side : {2, 3, 5, 6, 7, 18}) {
    check_all({{{24, side, side + 1, 40}, {3, 3, 40, 33}, same},
               {{24, side + 3, side + 2, 33}, {3, 3, 33, 40}}});
  }
}

TEST_CASE("depthwise convolution and narrow groups match plain loops") {
  check_all({{{2, 9, 11, 35}, {3, 3, 1, 35}, same},
             {{2, 12, 13, 16}, {5, 5, 1, 16}, {2, "same"}},
             {{2, 5, 6, 7, 3}, {2, 3, 2, 1, 3}, {{1, 2, 3}, "same", {2, 1, 1}}},
             {{1, 3000, 20}, {4, 1, 20}, {2, "same"}},
             {{6, 24, 24, 32}, {3, 3, 1, 32}},
             {{2, 6, 6, 1}, {3, 3, 1, 1}, same},
             {{2, 5, 7, 336}, {3, 3, 1, 336}, same},
             {{2, 4, 47, 3}, {3, 5, 1, 3}, same},
             {{2, 4, 23, 4}, {3, 3, 2, 4}, same},
             {{2, 7, 9, 22}, {3, 3, 2, 22}, same},
             {{2, 9, 12, 36}, {3, 2, 4, 36}, {2, "same"}},
             {{2, 7, 9, 24}, {3, 3, 8, 24}},
             {{2, 6, 6, 5}, {3, 3, 1, 15}},
             {{2, 6, 6, 2}, {3, 3, 1, 32}}});
  const Tensor x = sample({2, 6, 5, 3}, 1);
  const Tensor kernel = sample({3, 2, 3, 2}, 2);
  CHECK_SAME(depthwise_conv(x, kernel, same), conv(x, reshape(kernel, {3, 2, 1, 6}), same));
}

TEST_CASE("depthwise convolution of long lines matches plain loops for every run of taps") {
  for (int taps = 1; taps <= 8; ++taps) {
    for (const auto& [stride, dilation] : {std::pair{1, 1}, {2, 1}, {3, 1}, {2, 2}, {1, 2}})
      check_all({{{1, 2, 75, 18}, {2, taps, 1, 18}, {stride, "same", dilation}}});
  }
}

TEST_CASE("a fused bias and activation equal separate ones on every path") {
  const Problem problems[] = {
      {{9, 3, 3, 272}, {2, 2, 1, 272}},        {{2, 6, 5, 3}, {3, 3, 3, 70}, same},
      {{4, 10, 11, 16}, {3, 3, 16, 70}, same}, {{2, 6, 5, 18}, {3, 3, 1, 18}, same},
      {{2, 6, 5, 4}, {1, 1, 4, 5}, same},      {{2, 6, 5, 20}, {3, 3, 20, 2}, same},
      {{2, 3, 20, 2}, {3, 3, 1, 2}, same},     {{1, 3, 600}, {3, 600, 9}, same}};
  const std::pair<const char*, std::function<Tensor(const Tensor&)>> activations[] = {
      {"linear", [](const Tensor& x) { return x; }},
      {"relu", [](const Tensor& x) { return relu(x); }},
      {"tanh", [](const Tensor& x) { return tanh(x); }},
      {"sigmoid", [](const Tensor& x) { return sigmoid(x); }}};
  for (const Problem& problem : problems) {
    const Tensor x = sample(problem.image, 1);
    const Tensor w = sample(problem.kernel, 2) / 8;
    const Tensor b = sample({problem.kernel[-1]}, 3);
    const Tensor upstream = sample(problem.image.with(-1, b.size()), 4);
    for (const auto& activation : activations) {
      INFO(problem.kernel, " ", std::string(activation.first));
      const Tensors fused = result_and_gradients(
          [&] { return conv_with_bias(x, w, b, activation.first, same); }, {x, w, b}, upstream);
      const Tensors apart = result_and_gradients(
          [&] { return activation.second(conv(x, w, same) + b); }, {x, w, b}, upstream);
      for (size_t i = 0; i < fused.size(); ++i) CHECK_CLOSE(fused[i], apart[i]);
    }
  }
}

TEST_CASE("conv_transpose is the gradient of conv") {
  for (const Padding padding : {"valid", "same"}) {
    for (const int stride : {1, 2, 3}) {
      const Tensor y = sample({2, 4, 5, 3}, 1);
      const Tensor kernel = sample({3, 4, 2, 3}, 2);
      const Tensor spread = conv_transpose(y, kernel, {stride, padding});
      const Tensor x = zeros_like(spread);
      const auto function = [&] { return conv(x, kernel, {stride, padding}); };
      CHECK_CLOSE(spread, result_and_gradients(function, {x}, y)[1]);
    }
  }
}

TEST_CASE("conv_transpose places its results as Keras does") {
  const Tensor y = tensor({1.F, 10.F}, {1, 2, 1});
  const Tensor kernel = tensor({1.F, 2.F, 3.F}, {3, 1, 1});
  const auto spread = [&](const ConvTransposeOptions& options) {
    return conv_transpose(y, kernel, options).to_vector<int32_t>();
  };
  CHECK(spread({2, "valid"}) == std::vector{1, 2, 13, 20, 30});
  CHECK(spread({2, "valid", 1}) == std::vector{1, 2, 13, 20, 30, 0});
  CHECK(spread({2, "same"}) == std::vector{1, 2, 13, 20});
  CHECK(spread({2, "same", 0}) == std::vector{2, 13, 20});
  CHECK(spread({4, "valid"}) == std::vector{1, 2, 3, 0, 10, 20, 30, 0});
  CHECK(spread({1, "valid", {}, 2}) == std::vector{1, 10, 2, 20, 3, 30});
}

TEST_CASE("gradients of gradients agree with finite differences") {
  const Tensor x = sample({1, 4, 3, 2}, 1, DType::float64);
  const Tensor w = sample({2, 2, 2, 2}, 2, DType::float64);
  const Tensor b = sample({2}, 3, DType::float64);
  const auto size_of_gradients = [&](const Tensor& image, const Tensor& kernel) {
    GradientTape tape;
    tape.watch(image);
    tape.watch(kernel);
    const Tensor y = conv_with_bias(image, kernel, b, "tanh", {2, "same"});
    const Tensors gradients =
        tape.gradient(l2_loss(conv_transpose(y, kernel, {2})), {image, kernel});
    return l2_loss(gradients[0]) + l2_loss(gradients[1]);
  };
  const Tensors exact = result_and_gradients([&] { return size_of_gradients(x, w); }, {x, w},
                                             ones({}, DType::float64));
  const Tensor dx = sample(x.shape(), 4, DType::float64) * 1e-6;
  const Tensor dw = sample(w.shape(), 5, DType::float64) * 1e-6;
  CHECK_CLOSE(2 * sum(exact[1] * dx), size_of_gradients(x + dx, w) - size_of_gradients(x - dx, w),
              1e-6);
  CHECK_CLOSE(2 * sum(exact[2] * dw), size_of_gradients(x, w + dw) - size_of_gradients(x, w - dw),
              1e-6);
}

TEST_CASE("conv takes views, halves, integers, empty batches and placeholders") {
  const Tensor x = transpose(sample({2, 3, 6, 5}, 1), {0, 2, 3, 1});
  const Tensor w = transpose(sample({4, 3, 2, 2}, 2));
  CHECK_SAME(conv(x, w), conv(contiguous(x), contiguous(w)));

  const Tensor x16 = cast(x, DType::bfloat16);
  const Tensor w16 = cast(w, DType::bfloat16);
  CHECK_SAME(conv(x16, w16),
             cast(conv(cast(x16, DType::float32), cast(w16, DType::float32)), DType::bfloat16));
  CHECK_SAME(conv(ones(x.shape(), DType::uint8), w), conv(ones(x.shape()), w));

  const Tensor none = zeros({0, 6, 5, 3});
  const Tensors all =
      result_and_gradients([&] { return conv(none, w); }, {none, w}, zeros({0, 5, 4, 4}));
  CHECK_SAME(all[1], none);
  CHECK_SAME(all[2], zeros(w.shape()));

  const Tensor open = Tensor::placeholder({{unknown, unknown, 9, 3}});
  CHECK(conv(open, w, {2}).shape() == Shape{unknown, unknown, 4, 4});
}

TEST_CASE("NaN reaches the results of the windows that hold it, through ReLU too") {
  for (const int64_t channels : {1, 16}) {
    std::vector<float> values(4 * 12 * 12 * channels, 1);
    values[0] = NAN;
    const Tensor y = conv_with_bias(tensor(values, {4, 12, 12, channels}),
                                    ones({3, 3, channels, 16}), {}, "relu", same);
    CHECK(all(isnan(y(0, Slice{0, 2}, Slice{0, 2}))).item<bool>());
    CHECK(all(isfinite(y(0, Slice{2, 12}))).item<bool>());
  }
}

TEST_CASE("an infinity stays one, and within its windows, wherever it lies in a tile") {
  const auto with_infinity = [](const Tensor& x, const Dims& at) {
    return slice_update(x, at, full({1, 1, 1, 1}, INFINITY));
  };
  for (const int64_t side : {3, 5}) {
    const Tensor x = sample({8, 7 + side, 7 + side, 32}, 1);
    const Tensor w = sample({side, side, 32, 32}, 2);
    const Tensor upstream = sample({8, 8, 8, 32}, 3);
    const auto check = [&](const Tensor& image, const Tensor& given) {
      const auto in_dtype = [&](DType dtype) {
        const Tensors in{cast(image, dtype), cast(w, dtype)};
        return result_and_gradients([&] { return conv(in[0], in[1]); }, in, cast(given, dtype));
      };
      const Tensors actual = in_dtype(DType::float32);
      const Tensors expected = in_dtype(DType::float64);
      for (size_t i = 0; i < actual.size(); ++i)
        CHECK_CLOSE(actual[i], cast(expected[i], DType::float32));
    };
    for (const int64_t y : {0, 2, 6 + static_cast<int>(side)})
      check(with_infinity(x, {1, y, 0, 7}), upstream);
    check(x, with_infinity(upstream, {0, 3, 7, 31}));
  }
}

TEST_CASE("conv names what is wrong") {
  const Tensor x = zeros({1, 5, 5, 4});
  const Tensor w = zeros({3, 3, 4, 2});
  CHECK_ERROR("conv: the inputs are [5, 4]", conv(zeros({5, 4}), w));
  CHECK_ERROR("must have 4 axes", conv(x, zeros({3, 4, 2})));
  CHECK_ERROR("none of them empty", conv(x, zeros({3, 3, 0, 2})));
  CHECK_ERROR("have 4 channels", conv(x, zeros({3, 3, 3, 2})));
  CHECK_ERROR("share its 3 filters", conv(x, zeros({3, 3, 2, 3})));
  CHECK_ERROR("spans 7 along axis 1", conv(x, w, {.dilation_rate = 3}));
  CHECK_ERROR("have no pixels", conv(zeros({1, 0, 5, 4}), w, same));
  CHECK_ERROR("strides is [0]", conv(x, w, {.strides = 0}));
  CHECK_ERROR("one for each of 2", conv(x, w, {.strides = {1, 1, 1}}));
  CHECK_ERROR("the bias is [3]", conv_with_bias(x, w, zeros({3})));
  CHECK_ERROR("depthwise_conv: the inputs", depthwise_conv(x, zeros({3, 3, 2, 2})));
  CHECK_ERROR("conv_transpose: the inputs", conv_transpose(x, w));
  CHECK_ERROR("output_padding is [-1]",
              conv_transpose(x, zeros({3, 3, 2, 4}), {.output_padding = -1}));
  CHECK_ERROR("with padding",
              conv(zeros({1, 1, 1, 1, 2}), zeros({3, 3, 3, 2, 1}), {1, "same", 1 << 24}));
}

}  // namespace

}  // namespace reel::testing
