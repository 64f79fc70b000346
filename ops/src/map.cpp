#include <algorithm>
#include <numeric>
#include <reel/core/threads.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>

namespace reel {

namespace {

using kernels::divide_up;

/// Small enough for all buffers to stay in the first-level cache.
constexpr int64_t tile_elements = 1024;

/// Rows this long are read one by one where they lie, rather than gathered into a buffer.
constexpr int64_t long_row = 256;

/// Below this, moving the elements between cores costs more than a second core saves.
constexpr int64_t least_shared_work = 4 * kernels::task_elements;

struct alignas(pool::alignment) Buffer {
  char bytes[tile_elements * sizeof(double)];
};

int64_t bytes_in(int64_t count, DType dtype) {
  return count * static_cast<int64_t>(size_of(dtype));
}

/// Whether a loop can read long rows of `input` where they lie: as runs or, if it `takes_singles`,
/// as one element each.
bool is_read_in_place(const Tensor& input, DType wanted, const Strides& strides,
                      bool takes_singles) {
  return input.dtype() == wanted && (strides[-1] == 1 || (strides[-1] == 0 && takes_singles));
}

/// Serves one input's tiles as contiguous rows in the loop's dtype.
class TileReader {
 public:
  struct Rows {
    const char* first;
    int64_t bytes_apart;
  };

  /// If `joins_rows`, a tile's rows follow one another. If `takes_singles`, a row that is one
  /// element repeated may come as that element.
  void open(const Tensor& input, DType wanted, const Strides& strides, bool joins_rows,
            bool takes_singles) {
    data_ = static_cast<const char*>(input.raw_data());
    dtype_ = input.dtype();
    wanted_ = wanted;
    row_stride_ = strides[-2];
    column_stride_ = strides[-1];
    is_ready_ = !joins_rows && is_read_in_place(input, wanted, strides, takes_singles);
  }

  bool gives_singles() const { return is_ready_ && column_stride_ == 0; }

  Rows read(int64_t offset, int64_t rows, int64_t columns) {
    const char* tile = data_ + bytes_in(offset, dtype_);
    const bool is_run = column_stride_ == 1 && (rows == 1 || row_stride_ == columns);
    if (is_ready_ || (is_run && dtype_ == wanted_)) return {tile, bytes_in(row_stride_, dtype_)};
    // A broadcast input offers the same tile again and again.
    if (tile != held_.tile || rows > held_.rows || columns > held_.columns) {
      held_ = {tile, rows, columns};
      Buffer gathered;
      if (!is_run) {
        char* to = dtype_ == wanted_ ? buffer_.bytes : gathered.bytes;
        launch(kernels::CopyMatrix{to, columns, 1, tile, row_stride_, column_stride_, rows, columns,
                                   dtype_});
        tile = to;
      }
      if (dtype_ != wanted_)
        launch(kernels::Convert{buffer_.bytes, wanted_, tile, dtype_, rows * columns});
    }
    return {buffer_.bytes, bytes_in(held_.columns, wanted_)};
  }

 private:
  Buffer buffer_;
  const char* data_;
  DType dtype_;
  DType wanted_;
  int64_t row_stride_;
  int64_t column_stride_;
  bool is_ready_;
  struct {
    const char* tile = nullptr;
    int64_t rows = 0;
    int64_t columns = 0;
  } held_;
};

/// The most elements up to `limit` that make whole vectors, if any do.
int64_t in_whole_vectors(int64_t limit) { return limit < 16 ? limit : limit / 16 * 16; }

/// The output as matrices cut into tiles: whole short rows, or parts of long ones.
struct Tiling {
  Shape shape;
  Strides strides[most_loop_inputs];
  int64_t rows;
  int64_t columns;
  int64_t tile_rows;
  int64_t tile_columns;
  int64_t down;
  int64_t across;
  /// Whether the loop takes all of a tile's long rows at once.
  bool is_taken_whole = false;

  Tiling(Inputs inputs, const Shape& out_shape) : shape(out_shape) {
    const std::span<Strides> used(strides, inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) strides[i] = broadcast_strides(*inputs[i], shape);
    coalesce(shape, used);
    while (shape.rank() < 2) {
      shape = shape.inserted(0, 1);
      for (Strides& each : used) each = each.inserted(0, 0);
    }
    rows = shape[-2];
    columns = shape[-1];
    if (joins_rows()) {
      cut(in_whole_vectors(tile_elements / columns), columns);
    } else {
      // The few rows of a transposed input share each cache line, so they are gathered together.
      const auto is_interleaved = [&](const Strides& each) {
        return each[-2] == 1 && each[-1] > 1;
      };
      const int64_t together =
          std::ranges::any_of(used, is_interleaved) ? std::min<int64_t>(rows, 16) : 1;
      cut(together, in_whole_vectors(tile_elements / together));
    }
  }
  void cut(int64_t most_rows, int64_t most_columns) {
    tile_rows = std::min(rows, most_rows);
    tile_columns = std::min(columns, most_columns);
    down = divide_up(rows, tile_rows);
    across = divide_up(columns, tile_columns);
  }
  bool joins_rows() const { return columns < long_row; }
  int outer_rank() const { return shape.rank() - 2; }
  int64_t count() const { return shape.product(0, outer_rank()) * down * across; }
};

/// Calls `body(runs, start)` with the runs in these tiles of the inputs, and their place in the
/// output.
template <class Body>
void read_tiles(Inputs inputs, std::span<const DType> dtypes, bool takes_singles,
                const Tiling& tiling, int64_t begin, int64_t end, const Body& body) {
  TileReader readers[most_loop_inputs];
  int64_t bytes_apart[most_loop_inputs];
  Runs runs{.in = {}, .count = 0, .bytes_apart = bytes_apart};
  for (size_t i = 0; i < inputs.size(); ++i) {
    readers[i].open(*inputs[i], dtypes[i], tiling.strides[i], tiling.joins_rows(), takes_singles);
    if (readers[i].gives_singles()) runs.singles |= 1U << i;
  }
  int64_t matrix = begin / tiling.across / tiling.down;
  int64_t row = begin / tiling.across % tiling.down * tiling.tile_rows;
  int64_t column = begin % tiling.across * tiling.tile_columns;
  for (int64_t tile = begin; tile < end; ++tile) {
    const int64_t rows = std::min(tiling.tile_rows, tiling.rows - row);
    const int64_t columns = std::min(tiling.tile_columns, tiling.columns - column);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Strides& strides = tiling.strides[i];
      const int64_t start = offset_of(matrix, tiling.shape, strides, tiling.outer_rank()) +
                            row * strides[-2] + column * strides[-1];
      const TileReader::Rows found = readers[i].read(start, rows, columns);
      runs.in[i] = found.first;
      bytes_apart[i] = found.bytes_apart;
    }
    runs.count = tiling.joins_rows() ? rows * columns : columns;
    runs.rows = tiling.is_taken_whole ? rows : 1;
    const int64_t calls = tiling.joins_rows() || tiling.is_taken_whole ? 1 : rows;
    for (int64_t r = 0;;) {
      body(runs, (matrix * tiling.rows + row + r) * tiling.columns + column);
      if (++r == calls) break;
      for (size_t i = 0; i < inputs.size(); ++i)
        runs.in[i] = static_cast<const char*>(runs.in[i]) + bytes_apart[i];
    }
    column += columns;
    if (column < tiling.columns) continue;
    column = 0;
    row += rows;
    if (row < tiling.rows) continue;
    row = 0;
    ++matrix;
  }
}

/// Whether walking `x` in row-major order would use one element of each cache line it loads, and
/// lose the line before the next row could use it.
bool is_transposed(const Tensor& x) {
  if (x.size() <= tile_elements || x.shape()[-1] <= 8 || std::abs(x.strides()[-1]) < 16)
    return false;
  return std::ranges::contains(x.strides(), 1);
}

/// How many neighbouring elements are worth a task.
int64_t task_length(const Loop& loop) {
  return kernels::round_up(kernels::grain_for(loop.cost), tile_elements);
}

/// Computes each distinct result once and copies it, if all inputs repeat along some axis. Says
/// whether they do.
bool map_distinct(const Loop& loop, Inputs inputs, const Tensor& out) {
  Shape distinct = Dims::filled(out.rank(), 1);
  Strides strides[most_loop_inputs];
  for (size_t i = 0; i < inputs.size(); ++i) {
    strides[i] = broadcast_strides(*inputs[i], out.shape());
    for (int axis = 0; axis < out.rank(); ++axis) {
      if (strides[i][axis] != 0) distinct[axis] = out.shape()[axis];
    }
  }
  if (8 * distinct.product() > out.size()) return false;
  Tensor views[most_loop_inputs];
  const Tensor* addresses[most_loop_inputs];
  for (size_t i = 0; i < inputs.size(); ++i) {
    views[i] = inputs[i]->view(distinct, strides[i]);
    addresses[i] = &views[i];
  }
  const Tensor results = Tensor::uninitialized(distinct, out.dtype());
  map(loop, {addresses, inputs.size()}, results);
  copy_into(out, results);
  return true;
}

[[gnu::noinline]] void map_strided(const Loop& loop, Inputs inputs, const Tensor& out) {
  if (out.size() >= fewest_elements_to_spare && map_distinct(loop, inputs, out)) return;
  Tensor untangled[most_loop_inputs];
  const Tensor* addresses[most_loop_inputs];
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_transposed(*inputs[i])) untangled[i] = packed(*inputs[i]);
    addresses[i] = untangled[i].defined() ? &untangled[i] : inputs[i];
  }
  inputs = Inputs(addresses, inputs.size());
  Tiling tiling(inputs, out.shape());
  bool needs_buffers = tiling.joins_rows() || loop.out_dtype != out.dtype();
  for (size_t i = 0; i < inputs.size(); ++i) {
    needs_buffers |=
        !is_read_in_place(*inputs[i], loop.in_dtypes[i], tiling.strides[i], loop.takes_singles);
  }
  if (!needs_buffers) {
    tiling.cut(divide_up(task_length(loop), tiling.columns), task_length(loop));
    tiling.is_taken_whole = loop.takes_rows;
  }
  const auto write_tile = [&](const Runs& runs, int64_t start) {
    char* to = output_data<char>(out) + bytes_in(start, out.dtype());
    if (loop.out_dtype == out.dtype()) return loop.run(loop.context, to, runs);
    Buffer wide;
    loop.run(loop.context, wide.bytes, runs);
    launch(kernels::Convert{to, out.dtype(), wide.bytes, loop.out_dtype, runs.count});
  };
  parallel_for(
      tiling.count(), kernels::grain_for(tiling.tile_rows * tiling.tile_columns * loop.cost),
      [&](int64_t begin, int64_t end) {
        read_tiles(inputs, loop.in_dtypes, loop.takes_singles, tiling, begin, end, write_tile);
      });
}

/// The `count` elements of `whole` that follow the first `skipped`.
Runs part_of(Runs whole, const Loop& loop, size_t inputs, int64_t skipped, int64_t count) {
  for (size_t i = 0; i < inputs; ++i) {
    if ((whole.singles >> i & 1) == 0)
      whole.in[i] = static_cast<const char*>(whole.in[i]) + bytes_in(skipped, loop.in_dtypes[i]);
  }
  whole.count = count;
  return whole;
}

[[gnu::noinline]] void run_on_repeats(const Loop& loop, size_t inputs, char* out, Runs runs) {
  Buffer repeated[most_loop_inputs];
  const int64_t step = std::min(runs.count, tile_elements);
  for (size_t i = 0; i < inputs; ++i) {
    if ((runs.singles >> i & 1) == 0) continue;
    launch(
        kernels::CopyMatrix{repeated[i].bytes, 0, 1, runs.in[i], 0, 0, 1, step, loop.in_dtypes[i]});
    runs.in[i] = repeated[i].bytes;
  }
  for (int64_t done = 0; done < runs.count; done += step) {
    Runs part = part_of(runs, loop, inputs, done, std::min(step, runs.count - done));
    part.singles = 0;
    loop.run(loop.context, out + bytes_in(done, loop.out_dtype), part);
  }
}

/// The common case: every input is either laid out like the output or a single number.
void map_flat(const Loop& loop, size_t inputs, char* out, const Runs& runs) {
  if (runs.singles == 0 || loop.takes_singles) return loop.run(loop.context, out, runs);
  run_on_repeats(loop, inputs, out, runs);
}

[[gnu::noinline]] void map_in_memory_order(const Loop& loop, Inputs inputs, const Tensor& out) {
  const Dims order = memory_order(out);
  const Shape shape = permuted(out.shape(), order);
  Tensor views[most_loop_inputs];
  const Tensor* addresses[most_loop_inputs];
  for (size_t i = 0; i < inputs.size(); ++i) {
    views[i] = inputs[i]->view(shape, permuted(broadcast_strides(*inputs[i], out.shape()), order));
    addresses[i] = &views[i];
  }
  map(loop, {addresses, inputs.size()}, out.view(shape, contiguous_strides(shape)));
}

bool is_one_number(const Tensor& x) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] != 1 && x.strides()[axis] != 0) return false;
  }
  return true;
}

}  // namespace

void map(const Loop& loop, Inputs inputs, const Tensor& out) {
  const int64_t size = out.size();
  if (size == 0) return;
  if (!out.is_contiguous()) return map_in_memory_order(loop, inputs, out);
  if (out.dtype() != loop.out_dtype) return map_strided(loop, inputs, out);
  Runs runs{{}, size};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& x = *inputs[i];
    const bool is_whole = x.size() == size && x.is_contiguous();
    if (x.dtype() != loop.in_dtypes[i] || !(is_whole || is_one_number(x))) {
      return map_strided(loop, inputs, out);
    }
    runs.in[i] = x.raw_data();
    if (!is_whole) runs.singles |= 1U << i;
  }
  char* const to = output_data<char>(out);
  if (size * loop.cost <= least_shared_work) return map_flat(loop, inputs.size(), to, runs);
  parallel_for(size, task_length(loop), [&](int64_t begin, int64_t end) {
    map_flat(loop, inputs.size(), to + bytes_in(begin, loop.out_dtype),
             part_of(runs, loop, inputs.size(), begin, end - begin));
  });
}

double sum_over_runs(const Tensor& x, DType dtype, double (*term)(const void*, int64_t)) {
  if (x.size() == 0) return 0;
  const Tensor* const inputs[] = {&x};
  const Tiling tiling(inputs, x.shape());
  const int64_t grain = divide_up(least_shared_work, tiling.tile_rows * tiling.tile_columns);
  const int64_t parts = divide_up(tiling.count(), grain);
  const pool::Scratch<double> sums(parts);
  parallel_for(tiling.count(), grain, [&](int64_t begin, int64_t end) {
    double sum = 0;
    read_tiles(inputs, {&dtype, 1}, false, tiling, begin, end,
               [&](const Runs& runs, int64_t /*start*/) { sum += term(runs.in[0], runs.count); });
    sums[begin / grain] = sum;
  });
  return std::accumulate(sums.data(), sums.data() + parts, 0.0);
}

Tensor detail::laid_out_like(Inputs inputs, const Spec& spec) {
  Tensor result = Tensor::uninitialized(spec.shape, spec.dtype);
  const Tensor* model = nullptr;
  for (const Tensor* input : inputs) {
    if (input->shape() != spec.shape || is_one_number(*input)) continue;
    if (model != nullptr && model->strides() != input->strides()) return result;
    model = input;
  }
  if (model == nullptr || model->is_contiguous() || !in_memory_order(*model).is_contiguous())
    return result;
  return result.view(spec.shape, model->strides());
}

bool detail::can_overwrite(Inputs inputs, size_t index, const Spec& spec, Saves saves) {
  if (hooks.keep_inputs) return false;
  const Tensor& x = *inputs[index];
  if (x.dtype() != spec.dtype || !x.is_contiguous() || x.shape() != spec.shape ||
      !x.is_sole_owner()) {
    return false;
  }
  for (size_t i = 0; i < inputs.size() && is_recording(); ++i) {
    if (keeps_input(saves, index, i != index) && is_tracked(*inputs[i])) return false;
  }
  return true;
}

void Operand::materialize(DType dtype) {
  owned_ = Tensor::uninitialized({}, dtype);
  number_.store(dtype, output_data(owned_));
  is_number_ = false;
}

}  // namespace reel
