// Random tensors. Each call makes one draw from its `generator`, or else from the calling thread's,
// and gives the same numbers on any number of threads. A call that throws draws nothing.
#pragma once

#include <reel/core/generator.hpp>
#include <reel/core/tensor.hpp>

namespace reel::random {

struct UniformOptions {
  double minval = 0.0;
  double maxval = 1.0;
  DType dtype = DType::float32;
  Generator* generator = nullptr;
};
/// Floats spread evenly over [minval, maxval).
Tensor uniform(const Shape& shape, const UniformOptions& options = {});

struct NormalOptions {
  double mean = 0.0;
  double stddev = 1.0;
  DType dtype = DType::float32;
  Generator* generator = nullptr;
};
/// Normally distributed floats.
Tensor normal(const Shape& shape, const NormalOptions& options = {});
/// Floats from the part of a normal distribution within two `stddev` of its mean.
Tensor truncated_normal(const Shape& shape, const NormalOptions& options = {});

struct IntegerOptions {
  DType dtype = DType::int32;
  Generator* generator = nullptr;
};
/// Integers spread evenly over [minval, maxval).
Tensor randint(const Shape& shape, int64_t minval, int64_t maxval,
               const IntegerOptions& options = {});
/// The integers from 0 to `count` less one, in random order.
Tensor permutation(int64_t count, const IntegerOptions& options = {});
/// For logits of [..., classes], [..., num_samples] classes drawn with the softmax's probabilities.
Tensor categorical(const Tensor& logits, int64_t num_samples, const IntegerOptions& options = {});

struct ShuffleOptions {
  int axis = 0;
  Generator* generator = nullptr;
};
/// The slices of x along `axis`, in random order.
Tensor shuffle(const Tensor& x, const ShuffleOptions& options = {});

struct DropoutOptions {
  /// The shape of the choices, which broadcasts to that of the inputs; `unknown` takes their size.
  /// By default each element has its own.
  Shape noise_shape{};
  Generator* generator = nullptr;
};
/// Each element is 0 with probability `rate`, in [0, 1), and is otherwise divided by 1 - rate.
/// Applied to a placeholder, it draws anew from the thread's generator whenever the model runs.
Tensor dropout(const Tensor& inputs, double rate, const DropoutOptions& options = {});

}  // namespace reel::random
