// How an op is defined, and `apply_op`, which validates, allocates, runs and records every one.
//
// An op is a struct whose members are its attributes, listed by REEL_OPTIONS, with
//
//     static constexpr std::string_view name;
//     static constexpr Parameter inputs[];     // and `variadic = true` to take a span of them
//
// and one of these, whose parameters are the input tensors:
//
//     compose(inputs...)                       builds the result from other ops
//     view(inputs...)                          gives another layout over an input's elements
//     infer(inputs...), forward(inputs..., out)  a Spec (or an array of them), and what fills it
//
// `compose` and `view` return a Tensor, an array of them, or Tensors. They and `infer` may be
// given placeholders, though never an unknown size, so they read no values.
//
// The last two kinds either say `differentiable = false` or have `saves` (a constant or a member
// function) and `backward(Backward&)`, written with ops so that tapes nest. With `widens = true`,
// `forward` gets its inputs already converted to the dtype in which its first result is computed:
// never a half type. `forward` is not called if its first result is empty.
//
// In a template, an entry of `inputs` that names no dtypes is written `Parameter{…}`: GCC 16.2
// crashes on the bare braces.
//
// An Error thrown by any of these gets the op's name put before its message.
#pragma once

#include <array>
#include <concepts>
#include <reel/core/call.hpp>
#include <reel/core/options.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/recording.hpp>
#include <reel/ops/conversion.hpp>
#include <reel/ops/schema.hpp>

namespace reel {

using TensorSpan = std::span<const Tensor>;

/// The elements of a result that `forward` is filling.
template <class T = void>
T* output_data(const Tensor& out) {
  return static_cast<T*>(const_cast<void*>(out.raw_data()));
}

namespace detail {

// clang-format off
template <class Op> concept Variadic = Op::variadic;
template <class Op> concept Widens = Op::widens;
template <class Op> concept NotDifferentiable = !Op::differentiable;
template <class Op> concept HasGradient = requires(const Op& op, Backward& pass) { op.backward(pass); };
template <class Op, class... Args> concept Composite = requires(const Op& op, const Args&... args) { op.compose(args...); };
template <class Op, class... Args> concept View = requires(const Op& op, const Args&... args) { op.view(args...); };
// clang-format on

inline TensorSpan as_span(const Tensor& tensor) { return {&tensor, 1}; }
inline TensorSpan as_span(TensorSpan tensors) { return tensors; }

template <class Result>
Tensors as_list(const Result& result) {
  const TensorSpan all = as_span(result);
  return {all.begin(), all.end()};
}

template <class Result>
Result from_list(Tensors list) {
  if constexpr (std::is_same_v<Result, Tensors>) {
    return list;
  } else if constexpr (std::is_same_v<Result, Tensor>) {
    return std::move(list[0]);
  } else {
    Result result;
    std::move(list.begin(), list.end(), result.begin());
    return result;
  }
}

/// The tensor, or array of tensors, that `make(spec)` gives for each of `specs`.
template <class Make>
Tensor for_each_spec(const Spec& spec, const Make& make) {
  return make(spec);
}
template <size_t count, class Make>
std::array<Tensor, count> for_each_spec(const std::array<Spec, count>& specs, const Make& make) {
  std::array<Tensor, count> tensors;
  for (size_t i = 0; i < count; ++i) tensors[i] = make(specs[i]);
  return tensors;
}
inline DType first_dtype(const Spec& spec) { return spec.dtype; }
inline DType first_dtype(std::span<const Spec> specs) { return specs[0].dtype; }

/// The op's result for placeholders of known sizes.
template <class Op, class... Args>
auto without_values(const Op& op, const Args&... args) {
  if constexpr (Composite<Op, Args...>) {
    return op.compose(args...);
  } else if constexpr (View<Op, Args...>) {
    return op.view(args...);
  } else {
    return for_each_spec(op.infer(args...),
                         [](const Spec& spec) { return Tensor::placeholder(spec); });
  }
}

/// Calls `body` with `inputs` as the op's functions take them: one by one, or as a span.
template <class Op, class Body>
auto unpack(TensorSpan inputs, const Body& body) {
  if constexpr (Variadic<Op>) {
    return body(inputs);
  } else {
    return [&]<size_t... i>(std::index_sequence<i...>) {
      return body(inputs[i]...);
    }(std::make_index_sequence<std::size(Op::inputs)>());
  }
}

template <class Op>
auto result_for(const Op& op, TensorSpan inputs) {
  return unpack<Op>(inputs, [&](const auto&... args) { return without_values(op, args...); });
}

/// What `apply_op` returns: a Tensor, an array of them, or Tensors.
template <class Op>
using ResultOf = decltype(result_for(std::declval<const Op&>(), {}));

template <class Op>
ResultOf<Op> apply_to_list(const Op& op, TensorSpan inputs);

/// An op applied to placeholders.
class OpCall : public Call {
 public:
  explicit OpCall(Inputs inputs);
  virtual Tensors run_without_values(TensorSpan inputs) const = 0;
};

template <class Op>
class CallOf final : public OpCall {
 public:
  CallOf(const Op& op, Inputs inputs) : OpCall(inputs), op_(op) {}
  std::string_view name() const override { return Op::name; }
  Config attributes() const override { return to_config(op_); }
  Tensors run(TensorSpan inputs) const override { return as_list(apply_to_list(op_, inputs)); }
  Tensors run_without_values(TensorSpan inputs) const override {
    return as_list(result_for(op_, inputs));
  }

 private:
  Op op_;
};

/// Takes ownership of `call`, and gives placeholders for its outputs.
Tensors trace(const OpCall* call);

template <class Op>
class RuleOf final : public Rule {
 public:
  explicit RuleOf(const Op& op) : op_(op) {}
  static std::unique_ptr<Rule> make(const void* op) {
    return std::unique_ptr<Rule>(new RuleOf(*static_cast<const Op*>(op)));
  }
  std::string_view name() const override { return Op::name; }
  void backward(Backward& pass) const override { op_.backward(pass); }

 private:
  Op op_;
};

void record(Recorder::RuleMaker make_rule, const void* op, Saves saves, Inputs inputs,
            TensorSpan outputs);

[[noreturn]] void refuse_input(const Parameter& parameter, const Tensor& input);

/// Checks each input against its parameter, and says whether all have values.
inline bool validate(std::span<const Parameter> parameters, Inputs inputs) {
  if (inputs.empty()) fail<ValueError>("needs at least one tensor");
  bool have_values = true;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Parameter& parameter = parameters[i < parameters.size() ? i : 0];
    const Tensor& input = *inputs[i];
    if (input.defined() ? !parameter.dtypes.contains(input.dtype()) : !parameter.optional) {
      refuse_input(parameter, input);
    }
    if (input.defined() && input.is_placeholder()) have_values = false;
  }
  return have_values;
}

/// Whether any input must be converted before an op that widens computes in `dtype`.
bool needs_widening(std::span<const Parameter> parameters, Inputs inputs, DType dtype);
Tensors widened(std::span<const Parameter> parameters, Inputs inputs, DType dtype);

template <class Op>
Saves saves_of(const Op& op) {
  if constexpr (std::is_member_function_pointer_v<decltype(&Op::saves)>) {
    return op.saves();
  } else {
    return Op::saves;
  }
}

template <class Op, class Result>
void finish(const Op& op, Inputs inputs, const Result& result) {
  static_assert(NotDifferentiable<Op> != HasGradient<Op>,
                "an op has `saves` and `backward`, or else says `differentiable = false`");
  if constexpr (HasGradient<Op>) {
    if (is_recording()) record(RuleOf<Op>::make, &op, saves_of(op), inputs, as_span(result));
  }
}

template <class Op, class Specs>
[[gnu::noinline]] ResultOf<Op> run_widened(const Op& op, Inputs inputs, const Specs& specs) {
  const DType dtype = compute_dtype(first_dtype(specs));
  const ResultOf<Op> wide = apply_to_list(op, widened(Op::inputs, inputs, dtype));
  size_t next = 0;
  return for_each_spec(specs,
                       [&](const Spec& spec) { return cast(as_span(wide)[next++], spec.dtype); });
}

struct AllocateFresh {
  Tensor operator()(const Spec& spec) const {
    return Tensor::uninitialized(spec.shape, spec.dtype);
  }
};

/// `inputs` has the addresses of `args`, and `allocate(spec)` gives each result its storage.
template <class Op, class Allocate, class... Args>
ResultOf<Op> run(const Op& op, Inputs inputs, const Allocate& allocate, const Args&... args) {
  try {
    if (!validate(Op::inputs, inputs)) {
      return from_list<ResultOf<Op>>(trace(new CallOf<Op>(op, inputs)));
    }
    if constexpr (Composite<Op, Args...>) {
      return op.compose(args...);
    } else if constexpr (View<Op, Args...>) {
      ResultOf<Op> result = op.view(args...);
      finish(op, inputs, result);
      return result;
    } else {
      const auto specs = op.infer(args...);
      if constexpr (Widens<Op>) {
        const DType dtype = compute_dtype(first_dtype(specs));
        if (needs_widening(Op::inputs, inputs, dtype)) return run_widened(op, inputs, specs);
      }
      ResultOf<Op> result = for_each_spec(specs, allocate);
      if (as_span(result)[0].size() > 0) op.forward(args..., result);
      finish(op, inputs, result);
      return result;
    }
  } catch (Error& error) {
    error.add_context(Op::name);
    throw;
  }
}

std::vector<const Tensor*> addresses_of(TensorSpan tensors);

template <class Result>
inline constexpr int count_in = std::is_same_v<Result, Tensor> ? 1 : Schema::varies;
template <size_t count>
inline constexpr int count_in<std::array<Tensor, count>> = count;

}  // namespace detail

/// Runs `op` on its input tensors.
template <class Op, std::same_as<Tensor>... Args>
  requires(!detail::Variadic<Op>)
detail::ResultOf<Op> apply_op(const Op& op, const Args&... inputs) {
  const Tensor* const addresses[] = {&inputs...};
  return detail::run(op, addresses, detail::AllocateFresh(), inputs...);
}

template <detail::Variadic Op>
detail::ResultOf<Op> apply_op(const Op& op, TensorSpan inputs) {
  return detail::run(op, detail::addresses_of(inputs), detail::AllocateFresh(), inputs);
}

template <class Op>
detail::ResultOf<Op> detail::apply_to_list(const Op& op, TensorSpan inputs) {
  return unpack<Op>(inputs, [&](const auto&... args) { return apply_op(op, args...); });
}

/// The op's row of the schema table.
template <class Op>
constexpr Schema schema_of() {
  return {.name = Op::name,
          .inputs = Op::inputs,
          .variadic = detail::Variadic<Op>,
          .output_count = detail::count_in<detail::ResultOf<Op>>,
          .attributes = [] { return to_config(Op{}); },
          .invoke =
              [](TensorSpan inputs, const Config& attributes) {
                return detail::as_list(detail::apply_to_list(from_config<Op>(attributes), inputs));
              }};
}

/// The rows of one source file's ops, which ops/src/schema_table.cpp gathers.
template <class... Ops>
std::span<const Schema> schemas_of() {
  static constexpr Schema rows[] = {schema_of<Ops>()...};
  return rows;
}

}  // namespace reel
