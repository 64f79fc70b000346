#include <reel/internal/element.hpp>
#include <reel/internal/fused_activation.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>
#include <reel/kernels/binary_functions.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

/// The matrix in the last two axes of `x`.
template <class T>
kernels::Matrix<T> matrix_of(const Tensor& x, bool transposed = false) {
  const kernels::Matrix<T> matrix{x.data<T>(), x.strides()[-2], x.strides()[-1]};
  return transposed ? matrix.transposed() : matrix;
}

/// [..., n] as [rows, n].
Tensor as_rows(Tensor x) {
  if (x.rank() == 2) return x;
  return reshape(x, {x.shape().product(0, x.rank() - 1), x.shape()[-1]});
}

void check_inner_sizes(const Shape& left, const Shape& right, int64_t left_size,
                       int64_t right_size) {
  if (left_size == right_size) return;
  fail<ShapeError>("cannot multiply {} by {}: inner sizes {} and {} differ", left, right, left_size,
                   right_size);
}

/// For matrices so small that it is done before a kernel would have chosen its way.
template <class T>
void multiply_plainly(const kernels::Gemm<T>& job) {
  for (int64_t i = 0; i < job.rows; ++i) {
    for (int64_t j = 0; j < job.columns; ++j) {
      T sum = 0;
      for (int64_t k = 0; k < job.depth; ++k)
        sum += *job.a.from(i, k).data * *job.b.from(k, j).data;
      job.c[i * job.c_stride + j] = sum;
    }
  }
}

/// A product of matrices that may be read transposed, so that its gradients are products too.
struct Product {
  static constexpr std::string_view name = "matmul";
  static constexpr Parameter inputs[] = {{"x1"}, {"x2"}};
  static constexpr Saves saves = Saves::other_inputs;
  static constexpr bool widens = true;
  bool transpose_a = false;
  bool transpose_b = false;

  Spec infer(const Tensor& a, const Tensor& b) const {
    const Shape last{a.shape()[transpose_a ? -1 : -2], b.shape()[transpose_b ? -2 : -1]};
    const DType dtype = promote(promote(a.dtype(), b.dtype()), DType::int32);
    if (a.rank() == 2 && b.rank() == 2) return {last, dtype};
    const Shape batch =
        broadcast_shapes(a.shape().slice(0, a.rank() - 2), b.shape().slice(0, b.rank() - 2));
    return {batch.followed_by(last), dtype};
  }

  void forward(const Tensor& a, const Tensor& b, Tensor& out) const {
    if (a.size() == 1 || b.size() == 1) {
      // A number times a vector, as the gradients of a dot product are.
      const auto flat = [](const Tensor& x) { return packed(x).view(x.size(), 1); };
      Tensor flat_out = flat(out);
      return BinaryMap<kernels::Multiply>::forward(flat(a), flat(b), flat_out);
    }
    if (out.dtype() == DType::int32) return multiply<int32_t>(a, b, out);
    if (out.dtype() == DType::int64) return multiply<int64_t>(a, b, out);
    with_float_type(out.dtype(), [&]<class T>() { multiply<T>(a, b, out); });
  }

  template <class T>
  void multiply(const Tensor& a, const Tensor& b, const Tensor& out) const {
    const Shape& shape = out.shape();
    const kernels::Gemm<T> first{output_data<T>(out),
                                 shape[-1],
                                 matrix_of<T>(a, transpose_a),
                                 matrix_of<T>(b, transpose_b),
                                 shape[-2],
                                 shape[-1],
                                 a.shape()[transpose_a ? -2 : -1]};
    const int batch_rank = shape.rank() - 2;
    const int64_t count = shape.product(0, batch_rank);
    if (count == 1) return launch(first);

    const Strides a_strides = broadcast_strides(a, shape);
    const Strides b_strides = broadcast_strides(b, shape);
    // With too few matrices to go round, the threads share each one instead.
    const bool one_each = count % num_threads() == 0 || count >= 8 * num_threads();
    const int64_t grain = kernels::grain_for(first.rows * first.columns * first.depth / 8 + 256);
    const bool serial = one_each || grain > 1;
    const bool is_tiny =
        std::is_floating_point_v<T> && first.rows * first.columns * first.depth <= 27;
    parallel_for(count, serial ? grain : count, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        kernels::Gemm<T> job = first;
        job.c += i * first.rows * first.columns;
        job.a.data += offset_of(i, shape, a_strides, batch_rank);
        job.b.data += offset_of(i, shape, b_strides, batch_rank);
        job.serial = serial;
        is_tiny ? multiply_plainly(job) : launch(job);
      }
    });
  }

  void backward(Backward& pass) const {
    const Tensor g = pass.take_upstream();
    const Tensor& a = pass.input(0);
    const Tensor& b = pass.input(1);
    if (pass.needs(0)) {
      pass.give(0, transpose_a ? apply_op(Product{transpose_b, true}, b, g)
                               : apply_op(Product{false, !transpose_b}, g, b));
    }
    if (pass.needs(1)) {
      pass.give(1, transpose_b ? apply_op(Product{true, transpose_a}, g, a)
                               : apply_op(Product{!transpose_a, false}, a, g));
    }
  }
};

struct Matmul {
  static constexpr std::string_view name = "matmul";
  static constexpr Parameter inputs[] = {{"x1", dtypes::numbers}, {"x2", dtypes::numbers}};

  static Tensor compose(const Tensor& a, const Tensor& b) {
    if (a.rank() == 0 || b.rank() == 0) {
      fail<ShapeError>("cannot multiply {} by {}: both need at least one axis", a.shape(),
                       b.shape());
    }
    check_inner_sizes(a.shape(), b.shape(), a.shape()[-1], b.shape()[b.rank() == 1 ? 0 : -2]);
    if (b.rank() == 1) return squeeze(compose(a, expand_dims(b, -1)), -1);
    if (b.rank() == 2 && a.rank() != 2) {
      // One tall product, whose gradient for b needs no sum over the batch.
      return reshape(apply_op(Product(), as_rows(a), b), a.shape().with(-1, b.shape()[1]));
    }
    if (a.rank() == 1) return squeeze(apply_op(Product(), expand_dims(a, 0), b), -2);
    return apply_op(Product(), a, b);
  }
};

struct Dense {
  static constexpr std::string_view name = "dense";
  static constexpr Parameter inputs[] = {
      {"x", dtypes::numbers}, {"kernel", dtypes::floats}, {"bias", dtypes::floats, true}};
  static constexpr bool widens = true;
  FusedActivation activation{};
  REEL_OPTIONS(activation)

  Saves saves() const { return saves_with(activation); }

  static Spec infer(const Tensor& x, const Tensor& kernel, const Tensor& bias) {
    if (x.rank() == 0 || kernel.rank() != 2) {
      fail<ShapeError>("cannot multiply {} by {}: they must be [..., in] and [in, units]",
                       x.shape(), kernel.shape());
    }
    check_inner_sizes(x.shape(), kernel.shape(), x.shape()[-1], kernel.shape()[0]);
    const int64_t units = kernel.shape()[1];
    if (bias.defined() && (bias.rank() != 1 || bias.size() != units)) {
      fail<ShapeError>("the bias is {}, but the kernel {} needs [{}]", bias.shape(), kernel.shape(),
                       units);
    }
    Spec spec{x.shape(), promote(x.dtype(), bias.defined() ? promote(kernel.dtype(), bias.dtype())
                                                           : kernel.dtype())};
    spec.shape[-1] = units;
    return spec;
  }

  void forward(const Tensor& x, const Tensor& kernel, const Tensor& bias, Tensor& out) const {
    const Tensor rows = x.rank() == 2 ? x : packed(x);
    const Tensor offsets = bias.defined() ? packed(bias) : bias;
    const int64_t depth = kernel.shape()[0];
    const int64_t units = kernel.shape()[1];
    with_float_type(out.dtype(), [&]<class T>() {
      const kernels::Matrix<T> a =
          x.rank() == 2 ? matrix_of<T>(rows) : kernels::Matrix<T>{rows.data<T>(), depth, 1};
      launch(kernels::Gemm<T>{
          output_data<T>(out), units, a, matrix_of<T>(kernel), out.size() / units, units, depth,
          bias.defined() ? offsets.data<T>() : nullptr, kernel_activation(activation)});
    });
  }

  void backward(Backward& pass) const {
    const Tensor g = as_rows(back_to_product(pass, activation));
    if (pass.needs(1)) pass.give(1, apply_op(Product{true, false}, as_rows(pass.input(0)), g));
    if (pass.needs(0)) {
      Tensor gradient = apply_op(Product{false, true}, g, pass.input(1));
      const Shape shape = pass.shape(0);
      pass.give(
          0, shape.rank() == 2 ? std::move(gradient) : reshape(std::exchange(gradient, {}), shape));
    }
  }
};

}  // namespace

Tensor matmul(const Tensor& x1, const Tensor& x2) { return apply_op(Matmul(), x1, x2); }

Tensor dense(const Tensor& x, const Tensor& kernel, const Tensor& bias,
             FusedActivation activation) {
  return apply_op(Dense{activation}, x, kernel, bias);
}

std::span<const Schema> matmul_schemas() { return schemas_of<Matmul, Dense>(); }

}  // namespace reel
