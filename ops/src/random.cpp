// The random ops that take a tensor.
#include <algorithm>
#include <cmath>
#include <reel/internal/map.hpp>
#include <reel/kernels/random.hpp>
#include <reel/ops.hpp>

#include "along_axis.hpp"
#include "draw.hpp"

namespace reel {

namespace {

using random::Generator;

/// Where an op's numbers come from: its `seed` attribute, or else the next draw of a generator.
struct Seeded {
  Generator* generator = nullptr;
  std::optional<uint64_t> seed{};

  /// A call on a placeholder outlives its caller's generator, so it does not keep it.
  static Seeded from(Generator* generator, const Tensor& x) {
    return {x.defined() && x.is_placeholder() ? nullptr : generator};
  }
  template <class Make>
  Tensor with_seed(const Make& make) const {
    return seed ? make(*seed) : random::with_draw(generator, make);
  }
};

/// Dropout with a fixed seed. It is linear and its own transpose, so no mask is stored.
struct Drop {
  static constexpr std::string_view name = "dropout";
  static constexpr Parameter inputs[] = {{"inputs", dtypes::floats}};
  static constexpr Saves saves = Saves::nothing;
  double rate;
  uint64_t seed;

  static Spec infer(const Tensor& x) { return x.spec(); }
  void forward(const Tensor& x, Tensor& out) const {
    with_float_type(x.dtype(), [&]<class T>() {
      const Tensor source = packed(x, dtype_of<T>);
      fill_as<T>(out, [&](T* values) {
        launch(kernels::RandomDrop<T>{values, source.data<T>(), x.size(), seed, rate});
      });
    });
  }
  void backward(Backward& pass) const {
    // The result is laid out as this is, and the draws go in row-major order.
    Operand upstream = contiguous(pass.take_upstream());
    pass.give(0, apply_elementwise(*this, upstream));
  }
};

struct Dropout : Seeded {
  static constexpr std::string_view name = "dropout";
  static constexpr Parameter inputs[] = {{"inputs", dtypes::floats}};
  double rate = 0;
  Shape noise_shape{};
  REEL_OPTIONS(rate, noise_shape, seed)

  Shape choices_for(const Shape& shape) const {
    Shape choices = noise_shape;
    for (int axis = -choices.rank(); axis < 0; ++axis) {
      const bool is_present = axis >= -shape.rank();
      if (is_present && choices[axis] == unknown) choices[axis] = shape[axis];
      if (!is_present || (choices[axis] != 1 && choices[axis] != shape[axis])) {
        fail<ShapeError>("noise_shape {} does not broadcast to {}", noise_shape, shape);
      }
    }
    return choices;
  }

  Tensor compose(const Tensor& x) const {
    if (!(rate >= 0 && rate < 1)) fail<ValueError>("rate is {}, but must lie in [0, 1)", rate);
    const Shape choices = choices_for(x.shape());
    if (rate == 0 || x.is_placeholder()) return x;
    return with_seed([&](uint64_t drawn) {
      if (choices.empty() || choices == x.shape()) return apply_op(Drop{rate, drawn}, x);
      const Tensor is_kept = apply_op(Drop{rate, drawn}, ones(choices)) != 0;
      return where(is_kept, x * (1 / (1 - rate)), 0);
    });
  }
};

struct Shuffle : Seeded {
  static constexpr std::string_view name = "shuffle";
  static constexpr Parameter inputs[] = {{"x"}};
  int axis = 0;
  REEL_OPTIONS(axis, seed)

  Tensor compose(const Tensor& x) const {
    const int64_t length = x.shape(axis);
    if (x.is_placeholder()) return x;
    return with_seed([&](uint64_t drawn) {
      Generator source{drawn};
      return take(x, random::permutation(length, {DType::int64, &source}), axis);
    });
  }
};

struct Categorical : Seeded {
  static constexpr std::string_view name = "categorical";
  static constexpr Parameter inputs[] = {{"logits", dtypes::floats}};
  int64_t num_samples = 1;
  DType dtype = DType::int32;
  REEL_OPTIONS(num_samples, dtype, seed)

  /// Finds each of `draws`, in [0, 1), among its row's running totals of weight.
  void locate(int64_t* chosen, const Tensor& totals, const Tensor& draws) const {
    const int64_t classes = totals.shape(-1);
    const auto* all_totals = totals.data<double>();
    const auto* fractions = draws.data<double>();
    parallel_for(draws.size(), kernels::grain_for(32), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const double* row = all_totals + i / num_samples * classes;
        const double whole = row[classes - 1];
        if (std::isnan(whole)) fail<ValueError>("a row of logits has no finite largest value");
        chosen[i] = std::upper_bound(row, row + classes, fractions[i] * whole) - row;
      }
    });
  }

  Tensor compose(const Tensor& logits) const {
    const int64_t classes = logits.shape(-1);
    if (classes == 0) fail<ShapeError>("logits of {} have no classes", logits.shape());
    if (!is_integer(dtype) || Scalar(classes - 1).dtype_beside(dtype) != dtype) {
      fail<DTypeError>("dtype is {}, but must be an integer that holds {}", dtype, classes - 1);
    }
    const Shape shape = logits.shape().with(-1, num_samples);
    checked_size(shape);
    if (logits.is_placeholder()) return Tensor::placeholder({shape, dtype});
    return with_seed([&](uint64_t drawn) {
      Generator source{drawn};
      const Tensor wide = cast(logits.detached(), DType::float64);
      const Tensor totals = cumsum(exp(wide - max(wide, -1, true)), -1);
      const Tensor draws = random::uniform(shape, {.dtype = DType::float64, .generator = &source});
      Tensor result = Tensor::uninitialized(shape, dtype);
      fill_as<int64_t>(result, [&](int64_t* chosen) { locate(chosen, totals, draws); });
      return result;
    });
  }
};

}  // namespace

Tensor random::categorical(const Tensor& logits, int64_t num_samples,
                           const IntegerOptions& options) {
  return apply_op(Categorical{Seeded::from(options.generator, logits), num_samples, options.dtype},
                  logits);
}
Tensor random::shuffle(const Tensor& x, const ShuffleOptions& options) {
  return apply_op(Shuffle{Seeded::from(options.generator, x), options.axis}, x);
}
Tensor random::dropout(const Tensor& inputs, double rate, const DropoutOptions& options) {
  return apply_op(Dropout{Seeded::from(options.generator, inputs), rate, options.noise_shape},
                  inputs);
}

std::span<const Schema> random_schemas() { return schemas_of<Categorical, Dropout, Shuffle>(); }

}  // namespace reel
