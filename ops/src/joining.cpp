// Joining and cutting are each other's gradients, so either takes time linear in the elements.
#include <algorithm>
#include <reel/core/threads.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/kernels/map.hpp>
#include <reel/ops/joining.hpp>

namespace reel {

namespace {

/// `length` slices of x along `axis`, from `start` on, as a view that no tape records.
Tensor piece_of(const Tensor& x, int axis, int64_t start, int64_t length) {
  return x.view(x.shape().with(axis, length), x.strides(), start * x.strides()[axis]);
}

/// The same for one slice, without the axis.
Tensor slice_of(const Tensor& x, int axis, int64_t position) {
  return x.view(x.shape().without(axis), x.strides().without(axis), position * x.strides()[axis]);
}

DType common_dtype(TensorSpan xs) {
  DType dtype = xs[0].dtype();
  for (const Tensor& x : xs) dtype = promote(dtype, x.dtype());
  return dtype;
}

void place(const Tensor& to, const Tensor& x) {
  copy_into(to, x.dtype() == to.dtype() ? x : packed(x, to.dtype()));
}

/// Joins contiguous inputs a few rows at a time, so that the result is written once, from start to
/// end. A row is all that lies from `axis` on. Does nothing, and says so, if that does not suit.
bool join_by_rows(const Tensor& out, TensorSpan xs, int axis) {
  const int64_t rows = out.shape().product(0, normalize_axis(axis, out.rank()));
  const int64_t width = out.size() / rows;
  const auto is_ready = [&](const Tensor& x) {
    return x.is_contiguous() && x.dtype() == out.dtype();
  };
  if (width > kernels::task_elements || !std::ranges::all_of(xs, is_ready)) return false;
  const auto size = static_cast<int64_t>(size_of(out.dtype()));
  // As much of the result as stays in the first-level cache while its inputs are copied.
  const int64_t band = kernels::divide_up(8192, size * width);
  parallel_for(rows, kernels::grain_for(width), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; row += band) {
      char* to = output_data<char>(out) + size * row * width;
      for (const Tensor& x : xs) {
        const int64_t columns = x.size() / rows;
        if (columns == 0) continue;
        const char* from = static_cast<const char*>(x.raw_data()) + size * row * columns;
        launch(kernels::CopyMatrix{to, width, 1, from, columns, 1, std::min(band, end - row),
                                   columns, out.dtype()});
        to += size * columns;
      }
    }
  });
  return true;
}

void give_each(Backward& pass, Tensors gradients) {
  for (int i = 0; i < pass.input_count(); ++i) pass.give(i, std::move(gradients[i]));
}

Tensors all_upstream(Backward& pass) {
  Tensors gradients(pass.output_count());
  for (int i = 0; i < pass.output_count(); ++i) gradients[i] = pass.take_upstream(i);
  return gradients;
}

struct Joining {
  static constexpr Parameter inputs[] = {{"xs"}};
  static constexpr bool variadic = true;
  static constexpr Saves saves = Saves::nothing;
  int axis = 0;
  REEL_OPTIONS(axis)
};

struct Concatenate : Joining {
  static constexpr std::string_view name = "concatenate";

  Spec infer(TensorSpan xs) const {
    Shape shape = xs[0].shape().with(normalize_axis(axis, xs[0].rank()), 0);
    for (const Tensor& x : xs) {
      if (x.rank() != shape.rank() || x.shape().with(axis, shape[axis]) != shape) {
        fail<ShapeError>("cannot join {} and {} along axis {}: their other sizes differ",
                         xs[0].shape(), x.shape(), axis);
      }
      if (__builtin_add_overflow(shape[axis], x.shape()[axis], &shape[axis])) {
        fail<ShapeError>("the result would be too long along axis {}", axis);
      }
    }
    return {shape, common_dtype(xs)};
  }
  void forward(TensorSpan xs, Tensor& out) const {
    if (join_by_rows(out, xs, axis)) return;
    int64_t start = 0;
    for (const Tensor& x : xs) {
      place(piece_of(out, axis, start, x.shape()[axis]), x);
      start += x.shape()[axis];
    }
  }
  void backward(Backward& pass) const {
    std::vector<int64_t> cuts(pass.input_count() - 1);
    int64_t end = 0;
    for (int i = 0; i + 1 < pass.input_count(); ++i) cuts[i] = end += pass.shape(i)[axis];
    give_each(pass, split(pass.take_upstream(), cuts, axis));
  }
};

struct Stack : Joining {
  static constexpr std::string_view name = "stack";

  Spec infer(TensorSpan xs) const {
    const Shape& shape = xs[0].shape();
    for (const Tensor& x : xs) {
      if (x.shape() != shape) fail<ShapeError>("shapes {} and {} differ", shape, x.shape());
    }
    return {shape.inserted(normalize_axis(axis, shape.rank() + 1), std::ssize(xs)),
            common_dtype(xs)};
  }
  void forward(TensorSpan xs, Tensor& out) const {
    if (join_by_rows(out, xs, axis)) return;
    for (int64_t i = 0; i < std::ssize(xs); ++i) place(slice_of(out, axis, i), xs[i]);
  }
  void backward(Backward& pass) const { give_each(pass, unstack(pass.take_upstream(), axis)); }
};

/// A number of equal sections, or else the places to cut at.
struct Cuts {
  std::optional<int64_t> sections{};
  std::vector<int64_t> indices{};

  Config config() const {
    return sections ? Config(*sections) : Codec<std::vector<int64_t>>::encode(indices);
  }
  static Cuts from_config(const Config& config) {
    if (config.is_number()) return {.sections = config.as_int()};
    return {.indices = Codec<std::vector<int64_t>>::decode(config)};
  }
};

struct Split {
  static constexpr std::string_view name = "split";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  Cuts indices_or_sections{};
  int axis = 0;
  REEL_OPTIONS(indices_or_sections, axis)

  Tensors view(const Tensor& x) const {
    const auto& [sections, indices] = indices_or_sections;
    const int64_t length = x.shape(axis);
    if (sections && (*sections < 1 || length % *sections != 0)) {
      fail<ShapeError>("cannot cut axis {} of {} into {} equal sections", axis, x.shape(),
                       *sections);
    }
    Tensors pieces(sections.value_or(std::ssize(indices) + 1));
    int64_t start = 0;
    for (size_t i = 0; i < pieces.size(); ++i) {
      int64_t end = sections ? start + length / *sections : length;
      if (i < indices.size()) {
        end = std::clamp<int64_t>(indices[i] < 0 ? indices[i] + length : indices[i], 0, length);
        if (end < start) fail<ValueError>("index {} lies before the one it follows", indices[i]);
      }
      pieces[i] = piece_of(x, axis, start, end - start);
      start = end;
    }
    return pieces;
  }
  void backward(Backward& pass) const { pass.give(0, concatenate(all_upstream(pass), axis)); }
};

struct Unstack {
  static constexpr std::string_view name = "unstack";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr Saves saves = Saves::nothing;
  int axis = 0;
  REEL_OPTIONS(axis)

  Tensors view(const Tensor& x) const {
    Tensors slices(x.shape(axis));
    for (int64_t i = 0; i < std::ssize(slices); ++i) slices[i] = slice_of(x, axis, i);
    return slices;
  }
  void backward(Backward& pass) const { pass.give(0, stack(all_upstream(pass), axis)); }
};

}  // namespace

Tensor concatenate(const Tensors& xs, int axis) { return apply_op(Concatenate{{axis}}, xs); }
Tensor stack(const Tensors& xs, int axis) { return apply_op(Stack{{axis}}, xs); }
Tensors split(const Tensor& x, int64_t sections, int axis) {
  return apply_op(Split{{.sections = sections}, axis}, x);
}
Tensors split(const Tensor& x, const std::vector<int64_t>& indices, int axis) {
  return apply_op(Split{{.indices = indices}, axis}, x);
}
Tensors unstack(const Tensor& x, int axis) { return apply_op(Unstack{axis}, x); }

std::span<const Schema> joining_schemas() {
  return schemas_of<Concatenate, Stack, Split, Unstack>();
}

}  // namespace reel
