// Every op that computes, beside its libtorch equivalent, for the workload
//
//     op:NAME,ROWS,COLUMNS,LAYOUT,DTYPE,PASS
//
// LAYOUT is contiguous, transposed or broadcast; DTYPE is float32 or float64; PASS is forward, or
// backward for both passes. Ops that only make a view are timed with a copy of it.
//
// The expressions see the members of SweepInputs. X(name, arity, reel, libtorch) takes x or, with
// arity 2, x and y. Broadcasting repeats one row: of x in the first case, and of y in the second.
//
// Ops on images and sequences have kinds of their own, in layer_sweep.cpp.
#pragma once

#include <algorithm>

#include "harness.hpp"

namespace bench {

template <class Tensor>
struct SweepInputs {
  /// [rows, columns], between 0.1 and 0.9.
  Tensor x, y;
  /// bool, [rows, columns].
  Tensor flags;
  /// [rows], naming rows; [rows], naming columns; and [rows, columns], naming columns.
  Tensor rows, labels, places;
  /// [columns].
  Tensor weights;
  int64_t height, width;
};

/// Throws unless `word` is one of `choices`, and gives its index.
inline int choice_of(const std::string& word, std::initializer_list<const char*> choices) {
  const auto* found = std::ranges::find(choices, word);
  if (found == choices.end()) throw std::invalid_argument('"' + word + "\" is not a choice here");
  return static_cast<int>(found - choices.begin());
}

/// DTYPE,PASS, which end every workload of a sweep.
struct SweepMode {
  SweepMode(const Arguments& words, size_t first)
      : is_double(choice_of(words.word(first), {"float32", "float64"}) == 1),
        has_backward(choice_of(words.word(first + 1), {"forward", "backward"}) == 1) {}

  bool is_double;
  bool has_backward;
};

struct SweepCase : SweepMode {
  enum Layout { contiguous, transposed, broadcast };

  explicit SweepCase(const Arguments& words)
      : SweepMode(words, 4),
        name(words.word(0)),
        height(words[1]),
        width(words[2]),
        layout(Layout(choice_of(words.word(3), {"contiguous", "transposed", "broadcast"}))) {}

  std::string name;
  int64_t height;
  int64_t width;
  Layout layout;
};

template <class Tensor>
struct SweepOp {
  int arity;
  Tensor (*run)(const SweepInputs<Tensor>&);
};

}  // namespace bench

// clang-format off
#define REEL_SAME_1(X, name) X(name, 1, name(in.x), at::name(in.x))
#define REEL_SAME_2(X, name) X(name, 2, name(in.x, in.y), at::name(in.x, in.y))
#define REEL_REDUCTION(X, name, peer)                                                              \
  X(name, 1, name(in.x, -1), at::peer(in.x, -1))                                                   \
  X(name##_columns, 1, name(in.x, 0), at::peer(in.x, 0))

#define REEL_SWEEP(X)                                                                              \
  REEL_SAME_1(X, abs) REEL_SAME_1(X, negative) REEL_SAME_1(X, square) REEL_SAME_1(X, sign)         \
  REEL_SAME_1(X, sqrt) REEL_SAME_1(X, rsqrt) REEL_SAME_1(X, reciprocal) REEL_SAME_1(X, floor)      \
  REEL_SAME_1(X, ceil) REEL_SAME_1(X, round) REEL_SAME_1(X, trunc) REEL_SAME_1(X, exp)             \
  REEL_SAME_1(X, exp2) REEL_SAME_1(X, expm1) REEL_SAME_1(X, log) REEL_SAME_1(X, log2)              \
  REEL_SAME_1(X, log10) REEL_SAME_1(X, log1p) REEL_SAME_1(X, sin) REEL_SAME_1(X, cos)              \
  REEL_SAME_1(X, tan) REEL_SAME_1(X, arcsin) REEL_SAME_1(X, arccos) REEL_SAME_1(X, arctan)         \
  REEL_SAME_1(X, sinh) REEL_SAME_1(X, cosh) REEL_SAME_1(X, tanh) REEL_SAME_1(X, arcsinh)           \
  REEL_SAME_1(X, arctanh) REEL_SAME_1(X, erf) REEL_SAME_1(X, erfc) REEL_SAME_1(X, erfinv)          \
  REEL_SAME_1(X, isnan) REEL_SAME_1(X, isinf) REEL_SAME_1(X, isfinite) REEL_SAME_1(X, relu)        \
  REEL_SAME_1(X, relu6) REEL_SAME_1(X, leaky_relu) REEL_SAME_1(X, sigmoid)                         \
  REEL_SAME_1(X, log_sigmoid) REEL_SAME_1(X, softplus) REEL_SAME_1(X, silu) REEL_SAME_1(X, elu)    \
  REEL_SAME_1(X, selu) REEL_SAME_1(X, celu) REEL_SAME_1(X, zeros_like) REEL_SAME_1(X, tril)        \
  REEL_SAME_1(X, triu) REEL_SAME_1(X, trace)                                                       \
  X(arccosh, 1, arccosh(in.x + 1), at::arccosh(in.x + 1))                                          \
  X(hard_sigmoid, 1, hard_sigmoid(in.x), at::hardsigmoid(in.x))                                    \
  X(hard_silu, 1, hard_silu(in.x), at::hardswish(in.x))                                            \
  X(softsign, 1, softsign(in.x), in.x / (in.x.abs() + 1))                                          \
  X(gelu, 1, gelu(in.x, false), at::gelu(in.x))                                                    \
  X(gelu_tanh, 1, gelu(in.x), at::gelu(in.x, "tanh"))                                              \
  X(clip, 1, clip(in.x, 0.3, 0.7), at::clip(in.x, 0.3, 0.7))                                       \
  X(cast, 1, cast(in.x, DType::float16), in.x.to(at::kHalf))                                       \
  X(cast_int, 1, cast(in.x, DType::int32), in.x.to(at::kInt))                                      \
  X(scale, 1, in.x * 0.5, in.x * 0.5)                                                              \
  X(cube, 1, power(in.x, 3), at::pow(in.x, 3))                                                     \
                                                                                                   \
  REEL_SAME_2(X, add) REEL_SAME_2(X, subtract) REEL_SAME_2(X, multiply) REEL_SAME_2(X, divide)     \
  REEL_SAME_2(X, maximum) REEL_SAME_2(X, minimum) REEL_SAME_2(X, arctan2)                          \
  REEL_SAME_2(X, logaddexp) REEL_SAME_2(X, floor_divide) REEL_SAME_2(X, less)                      \
  REEL_SAME_2(X, greater_equal) REEL_SAME_2(X, not_equal) REEL_SAME_2(X, logical_and)              \
  REEL_SAME_2(X, logical_xor) REEL_SAME_1(X, logical_not)                                          \
  X(power, 2, power(in.x, in.y), at::pow(in.x, in.y))                                              \
  X(mod, 2, mod(in.x, in.y), at::remainder(in.x, in.y))                                            \
  X(divide_no_nan, 2, divide_no_nan(in.x, in.y), at::where(in.y == 0, 0, in.x / in.y))             \
  X(where, 2, where(in.flags, in.x, in.y), at::where(in.flags, in.x, in.y))                        \
                                                                                                   \
  REEL_REDUCTION(X, sum, sum) REEL_REDUCTION(X, mean, mean) REEL_REDUCTION(X, max, amax)           \
  REEL_REDUCTION(X, min, amin) REEL_REDUCTION(X, prod, prod) REEL_REDUCTION(X, any, any)           \
  REEL_REDUCTION(X, all, all) REEL_REDUCTION(X, argmax, argmax) REEL_REDUCTION(X, argmin, argmin)  \
  REEL_REDUCTION(X, logsumexp, logsumexp) REEL_REDUCTION(X, cumsum, cumsum)                        \
  REEL_REDUCTION(X, cumprod, cumprod) REEL_REDUCTION(X, softmax, softmax)                          \
  REEL_REDUCTION(X, log_softmax, log_softmax)                                                      \
  X(sum_all, 1, sum(in.x), in.x.sum())                                                             \
  X(max_all, 1, max(in.x), in.x.max())                                                             \
  X(var, 1, var(in.x, -1), in.x.var({-1}, false))                                                  \
  X(std, 1, stddev(in.x, 0), in.x.std({0}, false))                                                 \
  X(norm, 1, norm(in.x, 2, -1), at::linalg_vector_norm(in.x, 2, {-1}))                             \
  X(normalize, 1, normalize(in.x), in.x / at::linalg_vector_norm(in.x, 2, {-1}, true).clamp_min(1e-7)) \
  X(l2_loss, 1, l2_loss(in.x), in.x.square().sum() / 2)                                            \
  X(sort, 1, sort(in.x), std::get<0>(in.x.sort()))                                                 \
  X(argsort, 1, argsort(in.x), in.x.argsort())                                                     \
  X(top_k, 1, top_k(in.x, 3)[0], std::get<0>(in.x.topk(3)))                                        \
                                                                                                   \
  X(transpose, 1, contiguous(transpose(in.x)), in.x.t().contiguous())                              \
  X(reshape, 1, reshape(in.x, -1), in.x.reshape(-1))                                               \
  X(slice, 1, contiguous(in.x(Slice{1}, Slice{0, {}, 2})), in.x.slice(0, 1).slice(1, 0, {}, 2).contiguous()) \
  X(flip, 1, contiguous(flip(in.x, 1)), in.x.flip(1).contiguous())                                 \
  X(diagonal, 1, contiguous(diagonal(in.x)), in.x.diagonal().contiguous())                         \
  X(split, 1, contiguous(split(in.x, 2, 1)[1]), in.x.chunk(2, 1)[1].contiguous())                  \
  X(concatenate, 1, concatenate({in.x, in.x}, 1), at::cat({in.x, in.x}, 1))                        \
  X(stack, 1, stack({in.x, in.x}), at::stack({in.x, in.x}))                                        \
  X(tile, 1, tile(in.x, {1, 2}), in.x.tile({1, 2}))                                                \
  X(repeat, 1, repeat(in.x, 2, 1), in.x.repeat_interleave(2, 1))                                   \
  X(roll, 1, roll(in.x, 1, 1), in.x.roll(1, 1))                                                    \
  X(pad, 1, pad(in.x, {{1, 1}, {1, 1}}), at::constant_pad_nd(in.x, {1, 1, 1, 1}))                  \
  X(take, 1, take(in.x, in.rows, 0), in.x.index_select(0, in.rows))                                \
  X(take_along_axis, 1, take_along_axis(in.x, in.places, 1), in.x.gather(1, in.places))            \
  X(segment_sum, 1, segment_sum(in.x, in.rows, in.height), at::zeros_like(in.x).index_add_(0, in.rows, in.x)) \
  X(one_hot, 1, one_hot(in.labels, in.width), at::zeros({in.height, in.width}).scatter_(1, in.labels.unsqueeze(1), 1)) \
                                                                                                   \
  X(matmul, 1, matmul(transpose(in.x), in.x), in.x.t().mm(in.x))                                   \
  X(matvec, 1, matmul(in.x, in.weights), in.x.mv(in.weights))                                      \
  X(einsum, 1, einsum("ij,ij->i", in.x, in.x), at::einsum("ij,ij->i", {in.x, in.x}))               \
  X(outer, 1, outer(in.x(ellipsis, 0), in.weights), at::outer(in.x.select(1, 0), in.weights))      \
  X(layer_normalization, 1, layer_normalization(in.x, in.weights, in.weights), at::layer_norm(in.x, {in.width}, in.weights, in.weights)) \
  X(rms_normalization, 1, rms_normalization(in.x, in.weights), at::rms_norm(in.x, {in.width}, in.weights)) \
  X(batch_normalization, 1, batch_normalization_training(in.x, -1, in.weights, in.weights).output, \
    at::batch_norm(in.x, in.weights, in.weights, {}, {}, true, 0, 1e-3, false))                    \
  X(sparse_xent, 1, sparse_softmax_cross_entropy_with_logits(in.labels, in.x), at::cross_entropy_loss(in.x, in.labels, {}, at::Reduction::None)) \
  X(sigmoid_xent, 1, sigmoid_cross_entropy_with_logits(in.y, in.x), at::binary_cross_entropy_with_logits(in.x, in.y, {}, {}, at::Reduction::None)) \
  X(dropout, 1, random::dropout(in.x, 0.1), at::dropout(in.x, 0.1, true))                          \
  X(equal, 2, in.x == in.y, in.x == in.y) REEL_SAME_2(X, greater) REEL_SAME_2(X, less_equal)       \
  REEL_SAME_2(X, logical_or) REEL_SAME_1(X, ones_like)                                             \
  X(add_n, 2, add_n({in.x, in.y, in.x}), (in.x + in.y).add_(in.x))                                 \
  X(moments, 1, moments(in.x, -1)[1], std::get<0>(at::var_mean(in.x, {-1}, false)))                \
  X(diag, 1, diag(in.x(0)), at::diag(in.x.select(0, 0)))                                           \
  X(tensordot, 1, tensordot(in.x, in.x), at::tensordot(in.x, in.x, {0, 1}, {0, 1}))                \
  X(dense, 1, dense(in.x, in.y, in.weights, "relu"), at::addmm(in.weights, in.x, in.y).relu_())    \
  X(scatter, 1, scatter(expand_dims(in.rows, 1), in.x, in.x.shape()), at::zeros_like(in.x).index_add_(0, in.rows, in.x)) \
  X(scatter_update, 1, scatter_update(in.y, expand_dims(in.rows, 1), in.x), in.y.index_copy(0, in.rows, in.x)) \
  X(slice_update, 1, slice_update(in.y, {1, 0}, in.x(Slice{1})), in.y.slice_scatter(in.x.slice(0, 1), 0, 1)) \
  X(xent, 1, softmax_cross_entropy_with_logits(in.y, in.x), at::cross_entropy_loss(in.x, in.y, {}, at::Reduction::None)) \
  X(shuffle, 1, random::shuffle(in.x), in.x.index_select(0, at::randperm(in.height)))              \
  X(categorical, 1, random::categorical(in.x, 2), at::multinomial(in.x.softmax(-1), 2, true))      \
  X(randint, 1, random::randint(in.x.shape(), 0, 100), at::randint(100, in.x.sizes(), at::kInt))   \
  X(eye, 1, eye(in.height, in.width, 0, in.x.dtype()), at::eye(in.height, in.width, in.x.options())) \
  X(arange, 1, arange(in.x.size(), in.x.dtype()), at::arange(in.x.numel(), in.x.options()))        \
  X(linspace, 1, linspace(0, 1, in.x.size(), true, in.x.dtype()), at::linspace(0, 1, in.x.numel(), in.x.options())) \
  X(normal, 1, random::normal(in.x.shape(), {.dtype = in.x.dtype()}), at::randn(in.x.sizes(), in.x.options())) \
  X(uniform, 1, random::uniform(in.x.shape(), {.dtype = in.x.dtype()}), at::rand(in.x.sizes(), in.x.options()))
// clang-format on
