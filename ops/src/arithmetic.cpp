#include <cmath>
#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>
#include <reel/kernels/binary_functions.hpp>
#include <reel/kernels/clip.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

template <class Function, Saves saved>
struct Arithmetic : BinaryMap<Function> {
  static constexpr Parameter inputs[] = {Parameter{"x1"}, Parameter{"x2"}};
  static constexpr Saves saves = saved;
};

/// Gives each input that needs it `first(g)` or `second(g)`. The last to be computed gets the
/// upstream gradient as a temporary, which it may overwrite.
template <class First, class Second>
void give_both(Backward& pass, const First& first, const Second& second) {
  Tensor upstream = pass.take_upstream();
  if (!pass.needs(0)) return pass.give(1, second(std::move(upstream)));
  if (pass.needs(1)) pass.give(1, second(upstream));
  pass.give(0, first(std::move(upstream)));
}

Tensor unchanged(Tensor g) { return g; }

/// For a gradient of several steps, one of which might overflow a half type where the whole does
/// not.
Tensor wide_upstream(Backward& pass) {
  Tensor upstream = pass.take_upstream();
  if (is_half(upstream.dtype())) return cast(upstream, DType::float32);
  return upstream;
}

struct Add : Arithmetic<kernels::Add, Saves::nothing> {
  static constexpr std::string_view name = "add";
  static void backward(Backward& pass) { give_both(pass, unchanged, unchanged); }
};

struct Subtract : Arithmetic<kernels::Subtract, Saves::nothing> {
  static constexpr std::string_view name = "subtract";
  static void backward(Backward& pass) { give_both(pass, unchanged, negative); }
};

struct Multiply : Arithmetic<kernels::Multiply, Saves::other_inputs> {
  static constexpr std::string_view name = "multiply";
  static void backward(Backward& pass) {
    give_both(
        pass, [&](Tensor g) { return std::move(g) * pass.input(1); },
        [&](Tensor g) { return std::move(g) * pass.input(0); });
  }
};

template <class Function, Tensor (*quotient)(Operand, Operand)>
struct Quotient : Arithmetic<Function, Saves::inputs> {
  static void backward(Backward& pass) {
    Tensor scaled = quotient(wide_upstream(pass), pass.input(1));
    if (pass.needs(1)) pass.give(1, -(scaled * quotient(pass.input(0), pass.input(1))));
    pass.give(0, std::move(scaled));
  }
};
struct Divide : Quotient<kernels::Divide, divide> {
  static constexpr std::string_view name = "divide";
};
struct DivideNoNan : Quotient<kernels::DivideNoNan, divide_no_nan> {
  static constexpr std::string_view name = "divide_no_nan";
};

template <class Function>
struct WholeDivision : Arithmetic<Function, Saves::inputs> {
  static void forward(const Tensor& x1, const Tensor& x2, Tensor& out) {
    if (!is_float(out.dtype()) && !all(x2).item<bool>())
      fail<ValueError>("integer division by zero");
    BinaryMap<Function>::forward(x1, x2, out);
  }
};
struct FloorDivide : WholeDivision<kernels::FloorDivide> {
  static constexpr std::string_view name = "floor_divide";
  static constexpr Saves saves = Saves::nothing;
  static void backward(Backward& /*pass*/) {}
};
struct Mod : WholeDivision<kernels::Mod> {
  static constexpr std::string_view name = "mod";
  static void backward(Backward& pass) {
    give_both(pass, unchanged,
              [&](Tensor g) { return -std::move(g) * floor_divide(pass.input(0), pass.input(1)); });
  }
};

struct Power : Arithmetic<kernels::Power, Saves::inputs | Saves::outputs> {
  static constexpr std::string_view name = "power";
  static void forward(const Tensor& base, const Tensor& exponent, Tensor& out) {
    if (!is_float(out.dtype()) && any(exponent < 0).item<bool>()) {
      fail<ValueError>("an integer has no integer power with a negative exponent");
    }
    if (is_float(out.dtype()) && exponent.size() == 1) {
      const auto apply = [&](const auto& function) {
        const Tensor* const only[] = {&base};
        map(loop_of(function, out.dtype()), only, out);
      };
      const auto number = exponent.item<double>();
      if (number == 0) return fill(out, 1);
      if (number == 1) return BinaryMap<kernels::Multiply>::forward(base, exponent, out);
      if (number == 2) return apply(kernels::Square());
      if (number == 3) return apply(kernels::Cube());
      if (number == -1) return apply(kernels::Reciprocal());
      if (std::abs(number) == 0.5) return apply(kernels::HalfPower{{}, number < 0});
    }
    BinaryMap::forward(base, exponent, out);
  }
  // Each `where` swaps in a harmless base at the points where the formula would give 0 · ∞.
  static void backward(Backward& pass) {
    const DType dtype = compute_dtype(pass.output().dtype());
    const Tensor base = cast(pass.input(0), dtype);
    const Tensor exponent = cast(pass.input(1), dtype);
    give_both(
        pass,
        [&](Tensor g) {
          const bool is_safe = exponent.size() == 1 && exponent.item<double>() != 0;
          return std::move(g) * exponent *
                 power(is_safe ? base : where((exponent == 0) & (base == 0), 1, base),
                       exponent - 1);
        },
        [&](Tensor g) { return std::move(g) * log(where(base == 0, 1, base)) * pass.output(); });
  }
};

template <class Function, Tensor (*beats)(Operand, Operand)>
struct Extreme : Arithmetic<Function, Saves::inputs> {
  static void backward(Backward& pass) {
    const Tensor upstream = pass.take_upstream();
    const Tensor shared = where(pass.input(0) == pass.input(1), upstream * 0.5, upstream);
    for (const int i : {0, 1}) {
      if (pass.needs(i)) pass.give(i, where(beats(pass.input(1 - i), pass.input(i)), 0, shared));
    }
  }
};
struct Maximum : Extreme<kernels::Maximum, greater> {
  static constexpr std::string_view name = "maximum";
};
struct Minimum : Extreme<kernels::Minimum, less> {
  static constexpr std::string_view name = "minimum";
};

struct Arctan2 : Arithmetic<kernels::Arctan2, Saves::inputs> {
  static constexpr std::string_view name = "arctan2";
  static void backward(Backward& pass) {
    Tensor upstream = wide_upstream(pass);
    const Tensor y = cast(pass.input(0), upstream.dtype());
    const Tensor x = cast(pass.input(1), upstream.dtype());
    const Tensor scaled = std::move(upstream) / (square(y) + square(x));
    if (pass.needs(0)) pass.give(0, scaled * x);
    if (pass.needs(1)) pass.give(1, -scaled * y);
  }
};

struct LogAddExp : Arithmetic<kernels::LogAddExp, Saves::inputs> {
  static constexpr std::string_view name = "logaddexp";
  static void backward(Backward& pass) {
    const Tensor& x1 = pass.input(0);
    const Tensor lead = where((x1 == pass.input(1)) & isinf(x1), 0, x1 - pass.input(1));
    give_both(
        pass, [&](Tensor g) { return std::move(g) * sigmoid(lead); },
        [&](Tensor g) { return std::move(g) * sigmoid(-lead); });
  }
};

/// `upstream` where x lies within the bounds, and 0 elsewhere.
struct Unclipped {
  static constexpr std::string_view name = "unclipped";
  static constexpr Parameter inputs[] = {{"upstream"}, {"x"}};
  static constexpr Saves saves = Saves::other_inputs;
  kernels::GradientOf<kernels::Clip> gradient;

  static Spec infer(const Tensor& upstream, const Tensor& /*x*/) { return upstream.spec(); }
  void forward(const Tensor& upstream, const Tensor& x, Tensor& out) const {
    const Tensor* const both[] = {&upstream, &x};
    map(loop_of(gradient, out.dtype()), both, out);
  }
  Tensor operator()(Operand upstream, Operand x) const {
    return apply_elementwise(*this, upstream, x);
  }
  void backward(Backward& pass) const {
    if (pass.needs(0)) pass.give(0, (*this)(pass.take_upstream(), pass.input(1)));
  }
};

struct Clip {
  static constexpr std::string_view name = "clip";
  static constexpr Parameter inputs[] = {{"x", dtypes::numbers}};
  static constexpr Saves saves = Saves::inputs;
  Scalar x_min = -__builtin_inf();
  Scalar x_max = __builtin_inf();
  REEL_OPTIONS(x_min, x_max)

  Spec infer(const Tensor& x) const {
    if (!(x_min.as_double() <= x_max.as_double())) {
      fail<ValueError>("x_min {} is not at or below x_max {}", x_min.as_double(),
                       x_max.as_double());
    }
    return {x.shape(), x_max.dtype_beside(x_min.dtype_beside(x.dtype()))};
  }
  kernels::Clip rounded_to(DType dtype) const {
    return {{}, tensor(x_min, dtype).item<double>(), tensor(x_max, dtype).item<double>()};
  }
  void forward(const Tensor& x, Tensor& out) const {
    if (is_float(out.dtype())) {
      const Tensor* const only[] = {&x};
      return map(loop_of(rounded_to(out.dtype()), out.dtype()), only, out);
    }
    BinaryMap<kernels::Maximum>::forward(x, tensor(x_min, out.dtype()), out);
    BinaryMap<kernels::Minimum>::forward(out, tensor(x_max, out.dtype()), out);
  }
  void backward(Backward& pass) const {
    pass.give(0, Unclipped{{rounded_to(pass.dtype())}}(pass.take_upstream(), pass.input()));
  }
};

struct AddN {
  static constexpr std::string_view name = "add_n";
  static constexpr Parameter inputs[] = {{"xs", dtypes::numbers}};
  static constexpr bool variadic = true;

  static Tensor compose(TensorSpan xs) {
    DType dtype = xs[0].dtype();
    for (const Tensor& x : xs) dtype = promote(dtype, x.dtype());
    Tensor total = cast(xs[0], compute_dtype(dtype));
    for (const Tensor& x : xs.subspan(1)) total = std::move(total) + x;
    return cast(total, dtype);
  }
};

/// Computes first and replaces after, so that `x` keeps its value if the op throws.
Tensor& update(Tensor& x, Tensor (*op)(Operand, Operand), Operand& other) {
  return x = op(x, std::move(other));
}

const Variable& update(const Variable& x, Tensor (*op)(Operand, Operand), Operand& other) {
  const NoRecording no_recording;
  x.assign(op(x.constant(), std::move(other)));
  return x;  // NOLINT(bugprone-return-const-ref-from-parameter): as every `+=` does
}

}  // namespace

#define REEL_DEFINE(Op, op) \
  Tensor op(Operand x1, Operand x2) { return apply_binary<Op>(x1, x2); }
// clang-format off
REEL_BINARY_NUMBER_FUNCTIONS(REEL_DEFINE)
REEL_BINARY_FLOAT_FUNCTIONS(REEL_DEFINE)
// clang-format on

Tensor clip(const Tensor& x, Scalar x_min, Scalar x_max) {
  Operand lent = x;
  return apply_elementwise(Clip{x_min, x_max}, lent);
}
Tensor add_n(const Tensors& xs) { return apply_op(AddN(), xs); }

Tensor& operator+=(Tensor& x, Operand other) { return update(x, add, other); }
Tensor& operator-=(Tensor& x, Operand other) { return update(x, subtract, other); }
Tensor& operator*=(Tensor& x, Operand other) { return update(x, multiply, other); }
Tensor& operator/=(Tensor& x, Operand other) { return update(x, divide, other); }

const Variable& operator+=(const Variable& x, Operand other) { return update(x, add, other); }
const Variable& operator-=(const Variable& x, Operand other) { return update(x, subtract, other); }
const Variable& operator*=(const Variable& x, Operand other) { return update(x, multiply, other); }
const Variable& operator/=(const Variable& x, Operand other) { return update(x, divide, other); }

std::span<const Schema> arithmetic_schemas() {
  return schemas_of<Add, Subtract, Multiply, Divide, DivideNoNan, FloorDivide, Mod, Power, Maximum,
                    Minimum, Arctan2, LogAddExp, Clip, AddN>();
}

}  // namespace reel
