// Random tensors made from a shape alone.
#include <algorithm>
#include <cmath>
#include <reel/kernels/random.hpp>
#include <reel/ops.hpp>

#include "along_axis.hpp"
#include "draw.hpp"

namespace reel::random {

namespace {

template <class Make>
Tensor draw_as(std::string_view name, Generator* generator, const Make& make) {
  return with_context(name, [&] { return with_draw(generator, make); });
}

void require_float(DType dtype) {
  if (!is_float(dtype)) fail<DTypeError>("dtype is {}, but must be a float", dtype);
}

/// Checks that `dtype` holds all integers from `lowest` to `highest`.
void require_integers(DType dtype, int64_t lowest, int64_t highest) {
  if (!is_integer(dtype)) fail<DTypeError>("dtype is {}, but must be an integer", dtype);
  for (const int64_t end : {lowest, highest}) {
    if (Scalar(end).dtype_beside(dtype) != dtype) fail<ValueError>("{} cannot hold {}", dtype, end);
  }
}

/// The largest number of a float dtype that is less than `limit`.
double largest_below(double limit, DType dtype) {
  Tensor nearest = tensor(limit, dtype);
  if (nearest.item<double>() < limit) return nearest.item<double>();
  // Neighbouring floats of one sign have neighbouring bit patterns.
  const bool is_positive = nearest.item<double>() > 0;
  with_bits_type(dtype, [&]<class Bits>() {
    constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    Bits& bits = *static_cast<Bits*>(nearest.mutable_raw_data());
    bits = is_positive ? bits - 1 : (bits | sign) + 1;
  });
  return nearest.item<double>();
}

/// Fills `values` with standard normal numbers, leaving out those further than `limit` from 0.
template <class T>
void fill_normal(T* values, int64_t count, double limit, uint64_t seed) {
  const auto is_outside = [limit](T value) { return std::abs(value) > limit; };
  T* const end = values + count;
  for (Generator rounds{seed}; values != end;) {
    launch(kernels::RandomNormal<T>{values, end - values, rounds.bits()});
    values = std::isinf(limit) ? end : std::remove_if(values, end, is_outside);
  }
}

Tensor normal_within(const Shape& shape, const NormalOptions& options, double limit,
                     uint64_t seed) {
  require_float(options.dtype);
  if (!std::isfinite(options.mean) || !std::isfinite(options.stddev) || options.stddev < 0) {
    fail<ValueError>("mean {} and stddev {} must be finite, and stddev not negative", options.mean,
                     options.stddev);
  }
  Tensor values = Tensor::uninitialized(shape, compute_dtype(options.dtype));
  with_float_type(options.dtype, [&]<class T>() {
    fill_normal(values.mutable_data<T>(), values.size(), limit, seed);
  });
  if (options.stddev != 1) values *= options.stddev;
  if (options.mean != 0) values += options.mean;
  return cast(values, options.dtype);
}

}  // namespace

Tensor uniform(const Shape& shape, const UniformOptions& options) {
  return draw_as("uniform", options.generator, [&](uint64_t seed) {
    require_float(options.dtype);
    const double width = options.maxval - options.minval;
    const auto fits = [](double value, DType dtype) {
      return std::isfinite(tensor(value, dtype).item<double>());
    };
    if (width < 0 || !fits(width, compute_dtype(options.dtype)) ||
        !fits(options.minval, options.dtype) || !fits(options.maxval, options.dtype)) {
      fail<ValueError>("[{}, {}) is not a finite range of {}", options.minval, options.maxval,
                       options.dtype);
    }
    const double ceiling =
        width > 0 ? largest_below(options.maxval, options.dtype) : options.minval;
    if (ceiling < options.minval) {
      fail<ValueError>("[{}, {}) holds no {}", options.minval, options.maxval, options.dtype);
    }
    Tensor values = Tensor::uninitialized(shape, compute_dtype(options.dtype));
    with_float_type(options.dtype, [&]<class T>() {
      launch(kernels::RandomUniform<T>{values.mutable_data<T>(), values.size(), seed,
                                       static_cast<T>(options.minval), static_cast<T>(width),
                                       static_cast<T>(ceiling)});
    });
    return cast(values, options.dtype);
  });
}

Tensor normal(const Shape& shape, const NormalOptions& options) {
  return draw_as("normal", options.generator,
                 [&](uint64_t seed) { return normal_within(shape, options, INFINITY, seed); });
}

Tensor truncated_normal(const Shape& shape, const NormalOptions& options) {
  return draw_as("truncated_normal", options.generator,
                 [&](uint64_t seed) { return normal_within(shape, options, 2, seed); });
}

Tensor randint(const Shape& shape, int64_t minval, int64_t maxval, const IntegerOptions& options) {
  return draw_as("randint", options.generator, [&](uint64_t seed) {
    if (minval >= maxval) fail<ValueError>("[{}, {}) holds no integer", minval, maxval);
    require_integers(options.dtype, minval, maxval - 1);
    const uint64_t range = static_cast<uint64_t>(maxval) - minval;
    Tensor result = Tensor::uninitialized(shape, options.dtype);
    with_type(options.dtype, [&]<class T>() {
      if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
        launch(
            kernels::RandomIntegers<T>{output_data<T>(result), result.size(), seed, minval, range});
    });
    return result;
  });
}

Tensor permutation(int64_t count, const IntegerOptions& options) {
  return draw_as("permutation", options.generator, [&](uint64_t seed) {
    require_integers(options.dtype, 0, std::max<int64_t>(count, 1) - 1);
    // Fisher and Yates's shuffle, growing from the front over the bits that it has used.
    Tensor order = Tensor::uninitialized({count}, DType::int64);
    launch(kernels::RandomBits{output_data<uint64_t>(order), count, seed});
    auto* values = order.mutable_data<int64_t>();
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t place = kernels::fraction_of(i + 1, values[i]);
      values[i] = values[place];
      values[place] = i;
    }
    return cast(order, options.dtype);
  });
}

}  // namespace reel::random
