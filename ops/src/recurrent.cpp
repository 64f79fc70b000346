#include <algorithm>
#include <reel/internal/element.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/kernels/recurrent.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

using kernels::GruCell;
using kernels::LstmCell;
using kernels::SimpleCell;

/// The inputs of a recurrence, in the order that both its forms take them.
enum Argument {
  features,
  input_kernel,
  input_bias,
  recurrent_kernel,
  recurrent_bias,
  mask,
  initial_h,
  initial_c
};
/// Its results: the final state, and h after every step if that is wanted.
enum Result { final_h, final_c, sequence, history };

/// An activation in place of the usual one, if there is any. A config holds only whether there is.
struct OwnActivation {
  std::function<Tensor(const Tensor&)> function{};

  Config config() const { return function ? Config("function") : Config(); }
  static OwnActivation from_config(const Config& config) {
    if (config.is_null()) return {};
    fail<ValueError>(
        "a config cannot hold a function: use a recurrent layer, which names its activations");
  }
};

/// What RecurrentOptions has beside its tensors.
struct Settings {
  bool return_sequences = false;
  bool go_backwards = false;
  bool zero_output_for_mask = false;
  bool reset_after = true;
  OwnActivation activation{};
  OwnActivation recurrent_activation{};
};

/// The recurrence from plain ops, one step at a time.
template <class Cell>
Tensors step_by_step(TensorSpan in, const Settings& settings, const Tensor& dropout_mask = {}) {
  const auto squash = [&](const Tensor& z) {
    const auto& own = settings.activation.function;
    return own ? own(z) : tanh(z);
  };
  const auto gate = [&](const Tensor& z) {
    const auto& own = settings.recurrent_activation.function;
    return own ? own(z) : sigmoid(z);
  };
  const bool resets_first = std::is_same_v<Cell, GruCell> && !settings.reset_after;
  const Tensors kernels = resets_first ? split(in[recurrent_kernel], Cell::gates, -1) : Tensors();
  const Tensors masks = in[mask].defined() ? unstack(expand_dims(in[mask], -1), 1) : Tensors();

  std::array<Tensor, 2> state{in[initial_h], in[initial_c]};
  Tensors outputs;
  for (const Tensor& given : unstack(dense(in[features], in[input_kernel], in[input_bias]), 1)) {
    const Tensors x = split(given, Cell::gates, -1);
    const Tensor h = dropout_mask.defined() ? state[0] * dropout_mask : state[0];
    std::array<Tensor, 2> next = state;
    if (resets_first) {
      const Tensor update = gate(x[0] + matmul(h, kernels[0]));
      const Tensor reset = gate(x[1] + matmul(h, kernels[1]));
      next[0] = update * state[0] + (1 - update) * squash(x[2] + matmul(reset * h, kernels[2]));
    } else {
      const Tensors r = split(dense(h, in[recurrent_kernel], in[recurrent_bias]), Cell::gates, -1);
      Tensor kept[Cell::keeps];
      Cell::advance(x.data(), r.data(), next.data(), kept, squash, gate);
    }
    for (int i = 0; i < Cell::states; ++i) {
      state[i] = masks.empty() ? next[i] : where(masks[outputs.size()], next[i], state[i]);
    }
    outputs.push_back(state[0]);
  }
  return {state[0], state[1], settings.return_sequences ? stack(outputs, 1) : Tensor()};
}

/// The recurrence in one kernel, on contiguous inputs of one dtype. Results not wanted are empty.
///
/// A row of the history holds in turn its step's input products, gates and gradients. So training
/// needs no array for each, and far less passes through the caches.
template <class Cell>
struct Fused {
  static constexpr std::string_view name = "recurrence";
  static constexpr Parameter inputs[] = {Parameter{"x"},
                                         Parameter{"kernel"},
                                         Parameter{.name = "bias", .optional = true},
                                         Parameter{"recurrent_kernel"},
                                         Parameter{.name = "recurrent_bias", .optional = true},
                                         Parameter{.name = "mask", .optional = true},
                                         Parameter{"h"},
                                         Parameter{.name = "c", .optional = true}};
  static constexpr Saves saves = Saves::inputs | Saves::outputs;
  bool return_sequences;
  bool keeps_history;

  std::array<Spec, 4> infer(const Tensor& x, const Tensor& kernel, const auto&... /*rest*/) const {
    const int64_t batch = x.shape()[0];
    const int64_t steps = x.shape()[1];
    const int64_t units = kernel.shape()[1] / Cell::gates;
    return {Spec{{batch, units}, x.dtype()},
            Spec{{Cell::states == 2 ? batch : 0, units}, x.dtype()},
            Spec{{batch, return_sequences ? steps : 0, units}, x.dtype()},
            Spec{{keeps_history ? batch * steps : 0, (1 + Cell::keeps) * units}, x.dtype()}};
  }

  template <class T>
  static kernels::Sequences<T> describe(const Tensor& x, const Tensor& recurrent,
                                        const Tensor& valid) {
    return {{recurrent.data<T>(), recurrent.strides()[0], recurrent.strides()[1]},
            data_or_null<bool>(valid),
            x.shape()[0],
            x.shape()[1],
            recurrent.shape()[0]};
  }

  /// The part of each row of a history that follows h, and has a place for each gate.
  static Tensor gates_in(const Tensor& past, int64_t units, int gates = Cell::gates) {
    return past.view({past.shape()[0], gates * units}, past.strides(), units);
  }

  /// Joins `use(part)` for the parts of a history's `gradients` that are for the state's products.
  template <class Use>
  static Tensor for_state_products(const Tensor& gradients, int64_t units, const Use& use) {
    if (Cell::summed_gates == Cell::gates) return use(gradients);
    return concatenate(
        {use(gradients(ellipsis, Slice{0, Cell::summed_gates * units})),
         use(gradients(ellipsis, Slice{Cell::gates * units, gradients.shape()[-1]}))},
        -1);
  }

  void forward(const Tensor& x, const Tensor& kernel, const Tensor& bias, const Tensor& recurrent,
               const Tensor& second_bias, const Tensor& valid, const Tensor& h, const Tensor& c,
               std::array<Tensor, 4>& out) const {
    copy_into(out[final_h], h);
    if (Cell::states == 2) copy_into(out[final_c], c);
    const int64_t rows = x.shape().product(0, 2);
    const int64_t depth = kernel.shape()[0];
    const int64_t width = kernel.shape()[1];
    const Tensor projected = keeps_history ? gates_in(out[history], recurrent.shape()[0])
                                           : Tensor::uninitialized({rows, width}, x.dtype());
    const int64_t stride = projected.strides()[0];
    with_float_type(x.dtype(), [&]<class T>() {
      launch(kernels::Gemm<T>{output_data<T>(projected),
                              stride,
                              {x.data<T>(), depth, 1},
                              {kernel.data<T>(), width, 1},
                              rows,
                              width,
                              depth,
                              data_or_null<T>(bias)});
      launch(
          kernels::Recurrence<Cell, T>{{output_data<T>(out[final_h]), output_data<T>(out[final_c])},
                                       return_sequences ? output_data<T>(out[sequence]) : nullptr,
                                       keeps_history ? output_data<T>(out[history]) : nullptr,
                                       projected.data<T>(),
                                       stride,
                                       data_or_null<T>(second_bias),
                                       describe<T>(x, recurrent, valid)});
    });
  }

  void backward(Backward& pass) const {
    if (is_recording()) {
      return pass.give_through([&](TensorSpan in) {
        return step_by_step<Cell>(in, {.return_sequences = return_sequences});
      });
    }
    const Tensor& x = pass.input(features);
    const Tensor& recurrent = pass.input(recurrent_kernel);
    Tensor past = pass.take_output(history);
    if (past.size() == 0) return;
    if (!past.is_sole_owner()) past = copy_of(past);
    Tensor for_state[] = {copy_of(pass.take_upstream(final_h)),
                          copy_of(pass.take_upstream(final_c))};
    const Tensor upstream =
        pass.has_upstream(sequence) ? packed(pass.take_upstream(sequence)) : Tensor();
    const int64_t rows = past.shape()[0];
    const int64_t units = recurrent.shape()[0];
    const Tensor for_projected = gates_in(past, units);
    const Tensor gradients = gates_in(past, units, 2 * Cell::gates - Cell::summed_gates);
    with_float_type(x.dtype(), [&]<class T>() {
      launch(kernels::RecurrenceGradient<Cell, T>{
          {output_data<T>(for_state[0]), output_data<T>(for_state[1])},
          output_data<T>(past),
          data_or_null<T>(upstream),
          describe<T>(x, recurrent, pass.input(mask))});
    });

    const Tensor old_h = past.view({units, rows}, {1, past.shape()[1]});
    const Tensor x_by_feature = x.view({x.shape()[2], rows}, {1, x.shape()[2]});
    if (pass.needs(recurrent_kernel)) {
      pass.give(recurrent_kernel, for_state_products(gradients, units, [&](const Tensor& part) {
                  return matmul(old_h, part);
                }));
    }
    if (pass.needs(input_kernel)) pass.give(input_kernel, matmul(x_by_feature, for_projected));
    if (pass.needs(features)) {
      pass.give(features,
                reshape(matmul(for_projected, transpose(pass.input(input_kernel))), x.shape()));
    }
    if (pass.needs(input_bias) || pass.needs(recurrent_bias)) {
      const Tensor sums = sum(gradients, 0);
      pass.give(input_bias, sums(Slice{0, Cell::gates * units}));
      if (pass.needs(recurrent_bias))
        pass.give(recurrent_bias, for_state_products(sums, units, std::identity()));
    }
    pass.give(initial_h, std::move(for_state[0]));
    pass.give(initial_c, std::move(for_state[1]));
  }
};

void require_shape(std::string_view name, const Tensor& tensor, const Shape& shape) {
  if (tensor.defined() && tensor.shape() != shape)
    fail<ShapeError>("{} is {}, but must be {}", name, tensor.shape(), shape);
}

bool is_placeholder(const Tensor* tensor) { return tensor->defined() && tensor->is_placeholder(); }

/// Gives the output, then the state.
template <class Cell>
struct Recurrent : Settings {
  using Results = std::array<Tensor, 1 + Cell::states>;
  static constexpr bool is_gru = std::is_same_v<Cell, GruCell>;

  Results compose(const Tensor& x, const Tensor& kernel, const Tensor& recurrent,
                  const Tensor& bias, const Tensor& valid, const Tensor& h, const Tensor& c,
                  const Tensor& dropout_mask) const {
    if (x.rank() != 3 || x.shape()[1] == 0)
      fail<ShapeError>("x is {}, but must be [batch, steps, features] with at least one step",
                       x.shape());
    if (recurrent.rank() != 2)
      fail<ShapeError>("the recurrent kernel is {}, but must be a matrix", recurrent.shape());
    const int64_t units = recurrent.shape()[0];
    const int64_t width = Cell::gates * units;
    const bool has_two_biases = is_gru && reset_after;
    const Shape state_shape{x.shape()[0], units};
    require_shape("the recurrent kernel", recurrent, {units, width});
    require_shape("the kernel", kernel, {x.shape()[2], width});
    require_shape("the bias", bias, has_two_biases ? Shape{2, width} : Shape{width});
    require_shape("the mask", valid, x.shape().without(2));
    for (const Tensor* state : {&h, &c}) require_shape("the initial state", *state, state_shape);
    require_shape("the recurrent dropout mask", dropout_mask, state_shape);

    const DType dtype = promote(x.dtype(), kernel.dtype());
    const auto all = {&x, &kernel, &recurrent, &bias, &valid, &h, &c, &dropout_mask};
    if (std::ranges::any_of(all, is_placeholder)) {
      Results results;
      results.fill(Tensor::placeholder({state_shape, dtype}));
      if (return_sequences) results[0] = Tensor::placeholder({x.shape().with(2, units), dtype});
      return results;
    }

    const auto wide = [&](const Tensor& tensor) {
      return tensor.defined() ? contiguous(cast(tensor, compute_dtype(dtype))) : tensor;
    };
    const auto in_order = [&](const Tensor& tensor) {
      return tensor.defined() && go_backwards ? contiguous(flip(tensor, 1)) : tensor;
    };
    const auto start = [&](const Tensor& given) {
      return given.defined() ? wide(given) : zeros(state_shape, compute_dtype(dtype));
    };
    const Tensors biases =
        has_two_biases && bias.defined() ? unstack(wide(bias)) : Tensors{wide(bias), {}};
    const Tensor in[] = {in_order(wide(x)), wide(kernel),
                         biases[0],         wide(recurrent),
                         biases[1],         valid.defined() ? contiguous(in_order(valid)) : valid,
                         start(h),          Cell::states == 2 ? start(c) : Tensor()};
    const Tensors out = run(in, wide(dropout_mask));

    Results results{cast(masked_output(out, in[mask]), dtype)};
    for (int i = 0; i < Cell::states; ++i) results[1 + i] = cast(out[i], dtype);
    return results;
  }

  Tensors run(TensorSpan in, const Tensor& dropout_mask) const {
    const bool is_standard = !activation.function && !recurrent_activation.function &&
                             !dropout_mask.defined() && (reset_after || !is_gru);
    if (!is_standard) return step_by_step<Cell>(in, *this, dropout_mask);
    return detail::as_list(
        detail::apply_to_list(Fused<Cell>{return_sequences, is_recording()}, in));
  }

  /// A masked step's output is the h that it carries over, unless zeros are wanted.
  Tensor masked_output(const Tensors& out, const Tensor& valid) const {
    const Tensor& output = out[return_sequences ? sequence : final_h];
    if (!valid.defined() || !zero_output_for_mask) return output;
    return where(expand_dims(return_sequences ? valid : valid(ellipsis, -1), -1), output, 0);
  }
};

#define REEL_SEQUENCE_INPUTS                                                                \
  {"x", dtypes::numbers}, {"kernel", dtypes::floats}, {"recurrent_kernel", dtypes::floats}, \
      {"bias", dtypes::floats, true}, {"mask", dtypes::bools, true}, {                      \
    "h", dtypes::floats, true                                                               \
  }
#define REEL_SEQUENCE_OPTIONS return_sequences, go_backwards, zero_output_for_mask, activation
constexpr Parameter dropout_parameter{.name = "recurrent_dropout_mask", .optional = true};

template <class Cell>
struct WithOneState : Recurrent<Cell> {
  static constexpr Parameter inputs[] = {REEL_SEQUENCE_INPUTS, dropout_parameter};

  auto compose(const Tensor& x, const Tensor& kernel, const Tensor& recurrent, const Tensor& bias,
               const Tensor& valid, const Tensor& h, const Tensor& dropout_mask) const {
    return Recurrent<Cell>::compose(x, kernel, recurrent, bias, valid, h, {}, dropout_mask);
  }
};

struct SimpleRnn : WithOneState<SimpleCell> {
  static constexpr std::string_view name = "simple_rnn";
  REEL_OPTIONS(REEL_SEQUENCE_OPTIONS)
};

struct Gru : WithOneState<GruCell> {
  static constexpr std::string_view name = "gru";
  REEL_OPTIONS(REEL_SEQUENCE_OPTIONS, recurrent_activation, reset_after)
};

struct Lstm : Recurrent<LstmCell> {
  static constexpr std::string_view name = "lstm";
  static constexpr Parameter inputs[] = {
      REEL_SEQUENCE_INPUTS, {"c", dtypes::floats, true}, dropout_parameter};
  REEL_OPTIONS(REEL_SEQUENCE_OPTIONS, recurrent_activation)
};

/// `state` is 0, or for an LSTM 0 and 1.
template <class Op, size_t... state>
RecurrentResult run_cell(const Tensor& x, const RecurrentWeights& weights,
                         const RecurrentOptions& options) {
  const Tensors& given = options.initial_state;
  if (!given.empty() && given.size() != sizeof...(state)) {
    fail<ValueError>("{}: the initial state has {} tensors, but needs {}", Op::name, given.size(),
                     sizeof...(state));
  }
  Op op;
  static_cast<Settings&>(op) = {options.return_sequences,     options.go_backwards,
                                options.zero_output_for_mask, options.reset_after,
                                {options.activation},         {options.recurrent_activation}};
  const auto results =
      apply_op(op, x, weights.kernel, weights.recurrent_kernel, weights.bias, options.mask,
               (given.empty() ? Tensor() : given[state])..., options.recurrent_dropout_mask);
  return {results[0], {results.begin() + 1, results.end()}};
}

}  // namespace

RecurrentResult simple_rnn(const Tensor& x, const RecurrentWeights& weights,
                           const RecurrentOptions& options) {
  return run_cell<SimpleRnn, 0>(x, weights, options);
}

RecurrentResult lstm(const Tensor& x, const RecurrentWeights& weights,
                     const RecurrentOptions& options) {
  return run_cell<Lstm, 0, 1>(x, weights, options);
}

RecurrentResult gru(const Tensor& x, const RecurrentWeights& weights,
                    const RecurrentOptions& options) {
  return run_cell<Gru, 0>(x, weights, options);
}

std::span<const Schema> recurrent_schemas() { return schemas_of<SimpleRnn, Lstm, Gru>(); }

}  // namespace reel
