// Runs a contiguous elementwise loop over tensors of any layout and dtype, on all threads.
#pragma once

#include <reel/internal/element.hpp>
#include <reel/internal/op.hpp>
#include <reel/kernels/map.hpp>
#include <reel/kernels/unary_functions.hpp>
#include <reel/ops/operand.hpp>

namespace reel {

inline constexpr int most_loop_inputs = 3;

/// Contiguous elements of each input, but just one element of those whose bit is set in `singles`.
struct Runs {
  const void* in[most_loop_inputs];
  int64_t count;
  unsigned singles = 0;
  /// Several rows of such runs, which give rows that follow one another.
  int64_t rows = 1;
  const int64_t* bytes_apart = nullptr;
};

/// A loop over contiguous elements, and the dtypes in which it wants them.
struct Loop {
  void (*run)(const void* context, void* out, const Runs& runs);
  const void* context;
  std::array<DType, most_loop_inputs> in_dtypes;
  DType out_dtype;
  /// The time that an element takes, in additions.
  int cost;
  /// If not, a number that is broadcast is first repeated in a buffer.
  bool takes_singles = false;
  /// If not, it is given one row at a time.
  bool takes_rows = false;
};

/// Fills `out`, contiguous or a transpose of that, from `inputs`, which broadcast to its shape.
/// Inputs that are strided or of another dtype pass through small buffers, so no full-size
/// temporary is made.
void map(const Loop& loop, Inputs inputs, const Tensor& out);

/// The sum of `term(values, count)` over all elements of `x`, in short contiguous runs of `dtype`.
/// The number of threads changes no bit of it.
double sum_over_runs(const Tensor& x, DType dtype, double (*term)(const void*, int64_t));

/// The loop of one of the kernels' functions, which must outlive it, for elements of `dtype`.
template <class Function>
Loop loop_of(const Function& function, DType dtype) {
  const auto typed = [&]<class Held>() {
    // To a loop, bool is a byte that is 0 or 1.
    using T = std::conditional_t<std::is_same_v<Held, bool>, uint8_t, Held>;
    using Kernel = kernels::Map<Function, T>;
    const auto run = [](const void* context, void* out, const Runs& runs) {
      launch(Kernel{static_cast<const Function*>(context), out, runs.in, runs.count, runs.singles,
                    runs.rows, runs.bytes_apart});
    };
    constexpr DType held = dtype_of<Held>;
    constexpr DType given = std::is_base_of_v<kernels::Predicate, Function> ? DType::bool_ : held;
    return Loop{run, &function, {held, held, held}, given, Function::cost, Kernel::takes_singles,
                true};
  };
  if constexpr (Function::takes_integers) {
    return with_compute_type(dtype, typed);
  } else {
    return with_float_type(dtype, typed);
  }
}

namespace detail {

/// Below this, a new buffer costs less than finding out whether an old one can be used.
inline constexpr int64_t fewest_elements_to_reuse = 512;

/// A new result that lies as transposed as all its full-size inputs do, so that nothing need be
/// moved; or else a contiguous one.
Tensor laid_out_like(Inputs inputs, const Spec& spec);

/// Whether a result of `spec` may be written over `inputs[index]`, which its operand owns.
bool can_overwrite(Inputs inputs, size_t index, const Spec& spec, Saves saves);

}  // namespace detail

/// `apply_op` for an elementwise op, whose result may take the place of a temporary operand.
template <class Op, std::same_as<Operand>... Operands>
Tensor apply_elementwise(const Op& op, Operands&... operands) {
  const Tensor* const inputs[] = {&operands.tensor()...};
  Tensor* const owned[] = {&operands.owned()...};
  const auto allocate = [&](const Spec& spec) {
    Saves saves = Saves::nothing;
    if constexpr (detail::HasGradient<Op>) saves = Op::saves;
    for (size_t i = 0; i < sizeof...(Operands); ++i) {
      if (owned[i]->defined() && owned[i]->size() >= detail::fewest_elements_to_reuse &&
          detail::can_overwrite(inputs, i, spec, saves)) {
        return owned[i]->detached();
      }
    }
    if ((operands.tensor().is_contiguous() && ...))
      return Tensor::uninitialized(spec.shape, spec.dtype);
    return detail::laid_out_like(inputs, spec);
  };
  Tensor result = detail::run(op, inputs, allocate, operands.tensor()...);
  // Operands last until the end of the caller's expression; the next op should find them gone.
  ((operands.owned() = Tensor()), ...);
  return result;
}

/// The shape rule and forward pass of an op that applies Function to pairs of elements.
template <class Function>
struct BinaryMap {
  static constexpr bool gives_bool = std::is_base_of_v<kernels::Predicate, Function>;

  static DType operand_dtype(const Tensor& x1, const Tensor& x2) {
    const DType dtype = promote(x1.dtype(), x2.dtype());
    if (!Function::takes_integers) return float_dtype(dtype);
    return dtype == DType::bool_ && !gives_bool ? DType::int32 : dtype;
  }
  static Spec infer(const Tensor& x1, const Tensor& x2) {
    return {x1.shape() == x2.shape() ? x1.shape() : broadcast_shapes(x1.shape(), x2.shape()),
            gives_bool ? DType::bool_ : operand_dtype(x1, x2)};
  }
  static void forward(const Tensor& x1, const Tensor& x2, Tensor& out) {
    const Tensor* const inputs[] = {&x1, &x2};
    map(loop_of(Function(), operand_dtype(x1, x2)), inputs, out);
  }
};

/// `apply_elementwise` for two operands, of which either may be a weakly typed number.
template <class Op>
Tensor apply_binary(Operand& x1, Operand& x2) {
  x1.meet(x2);
  x2.meet(x1);
  return apply_elementwise(Op(), x1, x2);
}

}  // namespace reel
