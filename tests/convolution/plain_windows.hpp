// Windows by their definition, as the reference for convolution and pooling.
#pragma once

#include <algorithm>
#include <reel/autograd.hpp>
#include <vector>

#include "support/testing.hpp"

namespace reel::testing {

inline int64_t along(const Dims& option, int axis) { return option[option.rank() == 1 ? 0 : axis]; }

/// Tap `tap` of window `window` lies on pixel `pixel`. All count through the batch, row-major.
struct Meeting {
  int64_t window;
  int64_t tap;
  int64_t pixel;
};

struct PlainWindows {
  Shape shape;
  std::vector<Meeting> meetings;

  PlainWindows(const Shape& image, const Dims& size, const ConvOptions& options) : shape(image) {
    for (int64_t n = 0; n < image[0]; ++n) meetings.push_back({n, 0, n});
    for (int axis = 0; axis < image.rank() - 2; ++axis) {
      const int64_t length = image[axis + 1];
      const int64_t taps = along(size, axis);
      const int64_t stride = along(options.strides, axis);
      const int64_t dilation = along(options.dilation_rate, axis);
      const int64_t span = (taps - 1) * dilation + 1;
      const bool pads = options.padding.is<"same">();
      const int64_t count = (length - (pads ? 1 : span)) / stride + 1;
      const int64_t before = std::max<int64_t>((count - 1) * stride + span - length, 0) / 2;
      shape[axis + 1] = count;
      std::vector<Meeting> finer;
      for (const Meeting& outer : meetings) {
        for (int64_t i = 0; i < count * taps; ++i) {
          const int64_t at = i / taps * stride + i % taps * dilation - before;
          if (at < 0 || at >= length) continue;
          finer.push_back({outer.window * count + i / taps, outer.tap * taps + i % taps,
                           outer.pixel * length + at});
        }
      }
      meetings = std::move(finer);
    }
  }
};

/// The result of `function`, and then its gradient for each of `inputs` under `upstream`.
inline Tensors result_and_gradients(const std::function<Tensor()>& function, const Tensors& inputs,
                                    const Tensor& upstream) {
  GradientTape tape;
  for (const Tensor& input : inputs) tape.watch(input);
  const Tensor result = function();
  Tensors all = tape.gradient(result, inputs, {.output_gradients = upstream});
  all.insert(all.begin(), result);
  return all;
}

/// Checks `compute` against float64 values in both dtypes, and that threads change no bit.
inline void check_in_both_dtypes(const std::function<Tensors(DType)>& compute,
                                 const Tensors& expected) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    CAPTURE(dtype);
    const ThreadCount one(1);
    const Tensors alone = compute(dtype);
    set_num_threads(3);
    const Tensors together = compute(dtype);
    REQUIRE(alone.size() == expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      CAPTURE(i);
      CHECK_CLOSE(alone[i], cast(expected[i], dtype), dtype == DType::float32 ? 1e-5 : 1e-13);
      CHECK_SAME(together[i], alone[i]);
    }
  }
}

}  // namespace reel::testing
