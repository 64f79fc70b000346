#include <reel/internal/fused_activation.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>
#include <reel/kernels/reduce.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

constexpr int bias_input = 2;

/// The sums of the columns of `matrix`, in its last axis. `fill_part(start, count)` is called on
/// each part just before it is read, so that the two passes meet it in the cache.
template <class T, class FillPart>
Tensor column_sums(const Tensor& matrix, const FillPart& fill_part) {
  using Sum = kernels::Reduce<kernels::Reduction::sum, T>;
  const int64_t columns = matrix.shape()[-1];
  const int64_t rows = matrix.size() / columns;
  const int64_t band = std::max<int64_t>(32, kernels::grain_for(columns));
  Tensor sums = Tensor::uninitialized(columns, dtype_of<T>);
  const auto sum_band = [&](T* to, int64_t begin, int64_t end) {
    fill_part(begin * columns, (end - begin) * columns);
    launch(Sum{to, matrix.data<T>() + begin * columns, 1, end - begin, columns});
  };
  if (rows <= band) {
    sum_band(output_data<T>(sums), 0, rows);
    return sums;
  }
  const int64_t bands = kernels::divide_up(rows, band);
  const pool::Scratch<T> partials(bands * columns);
  parallel_for(rows, band, [&](int64_t begin, int64_t end) {
    sum_band(&partials[begin / band * columns], begin, end);
  });
  launch(Sum{output_data<T>(sums), partials.data(), 1, bands, columns});
  return sums;
}

bool sums_in_passing(const Backward& pass, const Tensor& upstream) {
  return pass.needs(bias_input) && !is_recording() && upstream.is_contiguous() &&
         upstream.size() > 0;
}

Tensor give_to_bias(Backward& pass, Tensor gradient) {
  if (!sums_in_passing(pass, gradient)) {
    gradient = contiguous(gradient);
    pass.give(bias_input, gradient);  // which sums it to the bias's shape
    return gradient;
  }
  with_float_type(gradient.dtype(), [&]<class T>() {
    pass.give(bias_input, column_sums<T>(gradient, [](int64_t, int64_t) {}));
  });
  return gradient;
}

template <class Function>
Tensor back_through(Backward& pass) {
  Tensor upstream = pass.take_upstream();
  const Tensor& output = pass.output();
  if (is_recording()) return give_to_bias(pass, Function::gradient(std::move(upstream), output));
  const bool overwrites = upstream.is_contiguous() && upstream.is_sole_owner();
  Tensor result = overwrites ? upstream : Tensor::uninitialized(output.shape(), output.dtype());
  const kernels::GradientOf<Function> gradient{};
  if (!sums_in_passing(pass, upstream)) {
    const Tensor* const inputs[] = {&upstream, &output};
    map(loop_of(gradient, output.dtype()), inputs, result);
    return give_to_bias(pass, std::move(result));
  }
  with_float_type(output.dtype(), [&]<class T>() {
    pass.give(bias_input, column_sums<T>(result, [&](int64_t start, int64_t count) {
                const void* const in[] = {upstream.data<T>() + start, output.data<T>() + start};
                launch(kernels::Map<kernels::GradientOf<Function>, T>{
                    &gradient, output_data<T>(result) + start, in, count});
              }));
  });
  return result;
}

}  // namespace

Tensor back_to_product(Backward& pass, FusedActivation activation) {
  if (activation.is<"relu">()) return back_through<kernels::Relu>(pass);
  if (activation.is<"tanh">()) return back_through<kernels::Tanh>(pass);
  if (activation.is<"sigmoid">()) return back_through<kernels::Sigmoid>(pass);
  return give_to_bias(pass, pass.take_upstream());
}

}  // namespace reel
