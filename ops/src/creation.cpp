#include <cmath>
#include <reel/core/threads.hpp>
#include <reel/internal/element.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/kernels/ramp.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

/// Throws unless `value` lies within the range of `dtype`. A fraction is dropped, as by `cast`.
void require_room(Scalar value, DType dtype) {
  if (!is_integer(dtype)) return;
  with_type(dtype, [&]<class T>() {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      const double number = std::trunc(value.as_double());
      if (number >= Limits::min() && number < static_cast<double>(Limits::max()) + 1) return;
      if (dtype == DType::int64 && !is_float(value.dtype())) return;
      fail<ValueError>("{} is out of range for {}", value.as_double(), dtype);
    }
  });
}

struct FullLike {
  static constexpr std::string_view name = "full_like";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr bool differentiable = false;
  Scalar fill_value{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(fill_value, dtype)

  Spec infer(const Tensor& x) const {
    require_room(fill_value, dtype.value_or(x.dtype()));
    return {x.shape(), dtype.value_or(x.dtype())};
  }
  void forward(const Tensor& /*x*/, Tensor& out) const { fill(out, fill_value); }
};

template <int value>
struct ConstantLike {
  static constexpr std::string_view name = value == 0 ? "zeros_like" : "ones_like";
  static constexpr Parameter inputs[] = {Parameter{"x"}};
  std::optional<DType> dtype{};
  REEL_OPTIONS(dtype)

  Tensor compose(const Tensor& x) const { return full_like(x, value, dtype); }
};

Tensor count_in_integers(int64_t count, DType dtype, int64_t start, int64_t step) {
  Tensor result = Tensor::uninitialized({count}, dtype);
  with_type(dtype, [&]<class T>() {
    parallel_for(count, kernels::task_elements,
                 [=, values = result.mutable_data<T>()](int64_t begin, int64_t end) {
                   const int64_t stride = step;  // which no store can change
#pragma GCC unroll 4
                   for (int64_t i = begin, first = start; i < end; ++i)
                     values[i] = convert<T>(first + i * stride);
                 });
  });
  return result;
}

int64_t whole(Scalar number) {
  int64_t value = 0;
  number.store(DType::int64, &value);
  return value;
}

}  // namespace

Tensor detail::wrap_elements(const void* data, size_t count, DType dtype, const Shape& shape,
                             std::shared_ptr<const void> owner) {
  if (checked_size(shape) != static_cast<int64_t>(count)) {
    fail<ShapeError>("tensor: shape {} has {} elements, but {} were given", shape, shape.product(),
                     count);
  }
  return Tensor::borrow(data, shape, contiguous_strides(shape), dtype, std::move(owner));
}

Tensor detail::copy_elements(const void* data, size_t count, DType dtype, const Shape& shape) {
  return copy_of(wrap_elements(data, count, dtype, shape, nullptr));
}

Tensor tensor(Scalar value, std::optional<DType> dtype) {
  return full({}, value, dtype.value_or(value.dtype()));
}

Tensor tensor(const std::vector<bool>& values, const Shape& shape) {
  const std::vector<uint8_t> bytes(values.begin(), values.end());
  return detail::copy_elements(bytes.data(), bytes.size(), DType::bool_, shape);
}

Tensor tensor(const std::vector<bool>& values) { return tensor(values, values.size()); }

Tensor full(const Shape& shape, Scalar fill_value, DType dtype) {
  with_context("full", [&] { require_room(fill_value, dtype); });
  Tensor result = Tensor::uninitialized(shape, dtype);
  fill(result, fill_value);
  return result;
}

Tensor zeros(const Shape& shape, DType dtype) { return full(shape, 0, dtype); }
Tensor ones(const Shape& shape, DType dtype) { return full(shape, 1, dtype); }

Tensor zeros_like(const Tensor& x, std::optional<DType> dtype) {
  return apply_op(ConstantLike<0>{dtype}, x);
}
Tensor ones_like(const Tensor& x, std::optional<DType> dtype) {
  return apply_op(ConstantLike<1>{dtype}, x);
}
Tensor full_like(const Tensor& x, Scalar fill_value, std::optional<DType> dtype) {
  return apply_op(FullLike{fill_value, dtype}, x);
}

Tensor arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) {
  const DType natural = promote(promote(start.dtype(), stop.dtype()), step.dtype());
  const double span =
      is_float(natural) ? stop.as_double() - start.as_double()
                        : static_cast<double>(static_cast<long double>(whole(stop)) - whole(start));
  const double steps = std::ceil(span / step.as_double());
  if (!std::isfinite(steps)) {
    fail<ValueError>("arange: cannot count from {} to {} in steps of {}", start.as_double(),
                     stop.as_double(), step.as_double());
  }
  const auto count = std::max<int64_t>(convert<int64_t>(steps), 0);
  const DType wanted = dtype.value_or(natural);
  // Doubles count exactly up to 2^53, and become floats faster than integers do.
  const bool fits_doubles = std::abs(start.as_double()) + std::abs(stop.as_double()) < 0x1p53;
  if (!is_float(natural) && !(is_float(wanted) && fits_doubles))
    return count_in_integers(count, wanted, whole(start), whole(step));
  Tensor result = Tensor::uninitialized({count}, wanted);
  launch(kernels::Ramp{output_data(result), wanted, count, start.as_double(), step.as_double()});
  return result;
}

Tensor arange(Scalar stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }

Tensor linspace(double start, double stop, int64_t num, bool endpoint, DType dtype) {
  if (num < 0) fail<ValueError>("linspace: num is {}, but cannot be negative", num);
  if (is_integer(dtype))
    return cast(floor(linspace(start, stop, num, endpoint, DType::float64)), dtype);
  const int64_t intervals = std::max<int64_t>(endpoint ? num - 1 : num, 1);
  // Halved so that it cannot overflow. Counting from the nearer end makes both ends exact.
  const double half_step = (stop / 2 - start / 2) / static_cast<double>(intervals);
  const int64_t early = std::min(intervals / 2 + 1, num);
  Tensor result = Tensor::uninitialized({num}, dtype);
  char* const out = output_data<char>(result);
  launch(kernels::Ramp{out, dtype, early, start, half_step, 0, 2});
  launch(kernels::Ramp{out + early * size_of(dtype), dtype, num - early, stop, half_step,
                       2 * (early - intervals), 2});
  return result;
}

Tensor eye(int64_t rows, std::optional<int64_t> columns, int64_t k, DType dtype) {
  const int64_t width = columns.value_or(rows);
  Tensor result = zeros({rows, width}, dtype);
  if (k > -rows && k < width) {
    const int64_t length = k >= 0 ? std::min(rows, width - k) : std::min(rows + k, width);
    fill(result.view({length}, {width + 1}, k >= 0 ? k : -k * width), 1);
  }
  return result;
}

std::span<const Schema> creation_schemas() {
  return schemas_of<FullLike, ConstantLike<0>, ConstantLike<1>>();
}

}  // namespace reel
