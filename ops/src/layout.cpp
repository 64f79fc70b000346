#include <algorithm>
#include <reel/core/threads.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>

namespace reel {

using kernels::divide_up;

Strides broadcast_strides(const Tensor& x, const Shape& shape) {
  Strides strides = shape;
  for (int axis = -shape.rank(); axis < 0; ++axis) {
    strides[axis] = axis >= -x.rank() && x.shape()[axis] != 1 ? x.strides()[axis] : 0;
  }
  return strides;
}

void coalesce(Shape& shape, std::span<Strides> strides) {
  int kept = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t length = shape[axis];
    if (length == 1) continue;
    bool merges = kept > 0;
    for (const Strides& each : strides) merges = merges && each[kept - 1] == each[axis] * length;
    if (merges) {
      shape[kept - 1] *= length;
    } else {
      shape[kept++] = length;
    }
    for (Strides& each : strides) each[kept - 1] = each[axis];
  }
  shape = shape.slice(0, kept);
  for (Strides& each : strides) each = each.slice(0, kept);
}

Dims memory_order(const Tensor& x) {
  Dims order;
  for (int axis = 0; axis < x.rank(); ++axis) {
    order.push_back(axis);
    for (int i = axis; i > 0 && x.strides()[order[i - 1]] < x.strides()[axis]; --i)
      std::swap(order[i - 1], order[i]);
  }
  return order;
}

Dims permuted(const Dims& dims, const Dims& order) {
  Dims result;
  for (const int64_t axis : order) result.push_back(dims[axis]);
  return result;
}

Tensor in_memory_order(const Tensor& x) {
  if (x.is_contiguous()) return x;
  const Dims order = memory_order(x);
  return x.view(permuted(x.shape(), order), permuted(x.strides(), order));
}

void copy_into(const Tensor& to, const Tensor& from) {
  if (to.size() == 0) return;
  if (to.rank() == 1 && from.shape() == to.shape() && to.size() <= kernels::task_elements) {
    return launch(kernels::CopyMatrix{output_data(to), 0, to.strides()[0], from.raw_data(), 0,
                                      from.strides()[0], 1, to.size(), to.dtype()});
  }
  Shape shape = to.shape();
  Strides strides[] = {to.strides(), broadcast_strides(from, shape)};
  const Strides& in = strides[1];
  coalesce(shape, strides);
  while (shape.rank() < 2) {
    shape = shape.inserted(0, 1);
    for (Strides& each : strides) each = each.inserted(0, 0);
  }
  const auto swap_axes = [&](int a, int b) {
    for (Dims* dims : {&shape, &strides[0], &strides[1]}) std::swap((*dims)[a], (*dims)[b]);
  };
  // With the source's own innermost axis as the rows, a permutation is a transpose of matrices.
  const int outer_rank = shape.rank() - 2;
  for (int axis = 0; axis < outer_rank && in[-1] != 1; ++axis) {
    if (in[axis] == 1) swap_axes(axis, -2);
  }
  // Tiny matrices give up their rows to the next axis out. Contiguous rows are copied so fast that
  // larger matrices of them count as tiny.
  const bool is_tiny = outer_rank > 0 && shape[-2] * shape[-1] <= (in[-1] == 1 ? 256 : 32) &&
                       shape[-3] > 4 * shape[-2];
  if (is_tiny) swap_axes(-3, -2);
  const int64_t turns = is_tiny ? shape[-3] : 1;
  const bool transposes = in[-2] == 1 && in[-1] != 1 && in[-1] != 0;

  const int64_t rows = shape[-2];
  const int64_t columns = shape[-1];
  const int64_t widest = !transposes  ? kernels::task_elements
                         : rows >= 64 ? 128
                                      : kernels::round_up(kernels::grain_for(rows), 16);
  const int64_t tile_columns = std::min(columns, widest);
  const int64_t tile_rows = std::min(
      rows, kernels::round_up(kernels::grain_for(turns * tile_columns), transposes ? 16 : 1));
  const int64_t across = divide_up(columns, tile_columns);
  const int64_t tiles = divide_up(rows, tile_rows) * across;
  const auto size = static_cast<int64_t>(size_of(to.dtype()));
  char* const out_data = output_data<char>(to);
  const auto* const in_data = static_cast<const char*>(from.raw_data());
  const auto copy_tiles = [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      // Matrices that lie among one another take turns at each tile, which stays in one cache.
      const int64_t matrix = task / turns / tiles * turns + task % turns;
      const int64_t tile = task / turns % tiles;
      const int64_t row = tile / across * tile_rows;
      const int64_t column = tile % across * tile_columns;
      const auto start = [&](const Strides& each) {
        return size *
               (offset_of(matrix, shape, each, outer_rank) + row * each[-2] + column * each[-1]);
      };
      launch(kernels::CopyMatrix{out_data + start(strides[0]), strides[0][-2], strides[0][-1],
                                 in_data + start(strides[1]), strides[1][-2], strides[1][-1],
                                 std::min(tile_rows, rows - row),
                                 std::min(tile_columns, columns - column), to.dtype()});
    }
  };
  parallel_for(shape.product(0, outer_rank) * tiles,
               turns * kernels::grain_for(turns * tile_rows * tile_columns), copy_tiles);
}

void fill(const Tensor& to, Scalar value) {
  if (to.size() == 1) return value.store(to.dtype(), output_data(to));
  Tensor element = Tensor::uninitialized({}, to.dtype());
  value.store(to.dtype(), element.mutable_raw_data());
  copy_into(to, element);
}

Tensor copy_of(const Tensor& x) {
  Tensor copy = Tensor::uninitialized(x.shape(), x.dtype());
  copy_into(copy, x);
  return copy;
}

Tensor packed(const Tensor& x) { return x.is_contiguous() ? x : copy_of(x); }

Tensor packed(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype) return packed(x);
  Tensor copy = Tensor::uninitialized(x.shape(), dtype);
  convert_into(copy, x);
  return copy;
}

void convert_into(const Tensor& to, const Tensor& from) {
  if (to.dtype() == from.dtype()) return copy_into(to, from);
  if (from.is_contiguous() && from.size() == to.size() && to.size() <= kernels::task_elements)
    return launch(
        kernels::Convert{output_data(to), to.dtype(), from.raw_data(), from.dtype(), to.size()});
  const DType dtypes[] = {to.dtype(), from.dtype()};
  const auto run = [](const void* context, void* out, const Runs& runs) {
    const auto* pair = static_cast<const DType*>(context);
    launch(kernels::Convert{out, pair[0], runs.in[0], pair[1], runs.count});
  };
  const Tensor* const inputs[] = {&from};
  map({run, dtypes, {from.dtype()}, to.dtype(), 1}, inputs, to);
}

}  // namespace reel
