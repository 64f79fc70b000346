#include <cmath>
#include <reel/core/threads.hpp>
#include <reel/internal/element.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/kernels/launch.hpp>
#include <reel/ops/creation.hpp>

namespace reel {

namespace {

struct FullLike {
  static constexpr std::string_view name = "full_like";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr bool differentiable = false;
  Scalar fill_value{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(fill_value, dtype)

  Spec infer(const Tensor& x) const { return {x.shape(), dtype.value_or(x.dtype())}; }
  void forward(const Tensor& /*x*/, Tensor& out) const { fill(out, fill_value); }
};

template <int value>
struct ConstantLike {
  static constexpr std::string_view name = value == 0 ? "zeros_like" : "ones_like";
  static constexpr Parameter inputs[] = {{"x"}};
  std::optional<DType> dtype{};
  REEL_OPTIONS(dtype)

  Tensor compose(const Tensor& x) const { return full_like(x, value, dtype); }
};

/// A vector whose element i is `value_at(i)`, converted to `dtype`.
template <class ValueAt>
Tensor tabulate(int64_t count, DType dtype, const ValueAt& value_at) {
  Tensor result = Tensor::uninitialized({count}, dtype);
  with_type(dtype, [&]<class T>() {
    T* values = result.mutable_data<T>();
    parallel_for(count, kernels::task_elements, [&](int64_t begin, int64_t end) {
      const ValueAt copy = value_at;  // which no store can change
#pragma GCC unroll 4
      for (int64_t i = begin; i < end; ++i) values[i] = convert<T>(copy(i));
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
  const Tensor borrowed = wrap_elements(data, count, dtype, shape, nullptr);
  Tensor copy = Tensor::uninitialized(shape, dtype);
  copy_into(copy, borrowed);
  return copy;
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
  if (is_float(natural)) {
    return tabulate(count, dtype.value_or(natural),
                    [first = start.as_double(), stride = step.as_double()](int64_t i) {
                      return first + i * stride;
                    });
  }
  return tabulate(
      count, dtype.value_or(natural),
      [first = whole(start), stride = whole(step)](int64_t i) { return first + i * stride; });
}

Tensor arange(Scalar stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }

Tensor linspace(double start, double stop, int64_t num, bool endpoint, DType dtype) {
  if (num < 0) fail<ValueError>("linspace: num is {}, but cannot be negative", num);
  const int64_t intervals = std::max<int64_t>(endpoint ? num - 1 : num, 1);
  // Halved so that it cannot overflow. Counting from the nearer end makes both ends exact.
  const double half_step = (stop / 2 - start / 2) / static_cast<double>(intervals);
  const auto value_at = [=](int64_t i) {
    return 2 * i <= intervals ? start + 2 * i * half_step : stop - 2 * (intervals - i) * half_step;
  };
  if (!is_integer(dtype)) return tabulate(num, dtype, value_at);
  return tabulate(num, dtype, [=](int64_t i) { return std::floor(value_at(i)); });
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
