#include <limits>
#include <reel/core/threads.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/map.hpp>
#include <reel/internal/targets.hpp>
#include <reel/kernels/losses.hpp>
#include <reel/ops.hpp>

namespace reel::losses {

namespace {

template <class T>
using Fault = std::conditional_t<std::is_integral_v<T>, T, int32_t>;

/// Negative unless `label` is a whole number from 0 to `last`. `id` is `label` cast to int32.
template <class T>
Fault<T> fault_in(T label, int32_t id, int32_t last) {
  if constexpr (std::is_integral_v<T>) {
    using Bits = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<Bits>(label) |
                          (static_cast<Bits>(last) - static_cast<Bits>(label)));
  } else {
    return fault_in(id, id, last) | -static_cast<int32_t>(static_cast<T>(id) != label);
  }
}

template <class T>
void require_classes(const Tensor& labels, const Tensor& ids, int32_t last, std::string_view what) {
  const T* label = labels.data<T>();
  const auto* id = ids.data<int32_t>();
  const int64_t count = labels.size();
  // Blocks of a fixed size, with no early exit, are what compilers vectorise at -O2.
  constexpr int block = 32;
  int64_t at = 0;
  for (; at + block <= count; at += block) {
    Fault<T> faults = 0;
    for (int i = 0; i < block; ++i) faults |= fault_in(label[at + i], id[at + i], last);
    if (faults < 0) break;
  }
  for (; at < count; ++at) {
    if (fault_in(label[at], id[at], last) >= 0) continue;
    fail<ValueError>("{} holds {}, but the classes are the whole numbers from 0 to {}", what,
                     label[at], last);
  }
}

}  // namespace

void require_defined(const Tensor& y_true, const Tensor& y_pred) {
  if (!y_true.defined()) fail<ValueError>("y_true is an undefined tensor");
  if (!y_pred.defined()) fail<ValueError>("y_pred is an undefined tensor");
}

Tensor computable(const Tensor& x) {
  if (x.dtype() == DType::float32 || x.dtype() == DType::float64) return x;
  return cast(x, DType::float32);
}

bool has_extra_axis(const Shape& longer, const Shape& shorter) {
  return longer.rank() == shorter.rank() + 1 && longer[-1] == 1 && longer.without(-1) == shorter;
}

Pair squeezed_alike(const Tensor& y_true, const Tensor& y_pred) {
  require_defined(y_true, y_pred);
  Pair pair{y_true, y_pred};
  const auto settle = [](Tensor& longer, Tensor& shorter) {
    if (!has_extra_axis(longer.shape(), shorter.shape())) return;
    if (shorter.rank() == 1) {
      shorter = expand_dims(shorter, -1);
    } else {
      longer = squeeze(longer, -1);
    }
  };
  settle(pair.y_true, pair.y_pred);
  settle(pair.y_pred, pair.y_true);
  return pair;
}

Pair same_shape(const Tensor& y_true, const Tensor& y_pred) {
  Pair pair = squeezed_alike(y_true, y_pred);
  if (pair.y_true.shape() != pair.y_pred.shape()) {
    fail<ShapeError>(
        "y_true is {} and y_pred is {}, but they may differ only by a trailing axis of size 1",
        y_true.shape(), y_pred.shape());
  }
  return pair;
}

Pair paired(const Tensor& y_true, const Tensor& y_pred) {
  Pair pair = same_shape(y_true, y_pred);
  pair.y_pred = computable(pair.y_pred);
  if (pair.y_true.dtype() != pair.y_pred.dtype())
    pair.y_true = cast(pair.y_true, pair.y_pred.dtype());
  return pair;
}

void keep_weighted_axes(Batch& batch) {
  const auto widen = [&](Tensor& shorter, const Shape& longer) {
    if (!shorter.defined() || !has_extra_axis(longer, shorter.shape())) return;
    const auto reaches = [&](const Tensor& x) {
      return x.defined() && x.shape() == shorter.shape();
    };
    if (reaches(batch.sample_weight) || reaches(batch.mask)) shorter = expand_dims(shorter, -1);
  };
  widen(batch.y_true, batch.y_pred.shape());
  widen(batch.y_pred, batch.y_true.shape());
  widen(batch.logits.values, batch.y_pred.shape());
}

Tensor sparse_labels(const Tensor& y_true, const Shape& scores, int axis) {
  axis = normalize_axis(axis, scores.rank());
  const Shape wanted = scores.without(axis);
  if (y_true.shape() == wanted) return y_true;
  if (y_true.shape() == scores.with(axis, 1)) return squeeze(y_true, axis);
  if (has_extra_axis(y_true.shape(), wanted)) return squeeze(y_true, -1);
  fail<ShapeError>("y_true is {}, but y_pred of {} needs class numbers of {}", y_true.shape(),
                   scores, wanted);
}

Tensor class_ids(const Tensor& labels, int64_t classes, std::string_view what) {
  if (labels.is_placeholder()) return cast(labels, DType::int32);
  if (classes > std::numeric_limits<int32_t>::max()) {
    fail<ValueError>("{} classes are more than int32 can number", classes);
  }
  Tensor ids = packed(labels, DType::int32);
  const auto last = static_cast<int32_t>(classes - 1);
  if (labels.dtype() == DType::int64) {
    require_classes<int64_t>(packed(labels), ids, last, what);
  } else if (!is_float(labels.dtype())) {
    require_classes<int32_t>(ids, ids, last, what);
  } else {
    with_float_type(labels.dtype(), [&]<class T>() {
      require_classes<T>(packed(labels, dtype_of<T>), ids, last, what);
    });
  }
  return ids;
}

CountedLabels without_ignored(const Tensor& labels, std::optional<int64_t> ignore_class) {
  if (!ignore_class) return {labels, {}};
  // Widened, so that no label is rounded into the ignored one.
  const Tensor wide = is_float(labels.dtype()) ? cast(labels, DType::float64) : labels;
  Tensor mask = wide != *ignore_class;
  return {where(mask, labels, 0), mask};
}

std::optional<double> outside_unit(const Tensor& x) {
  if (x.dtype() == DType::bool_ || x.is_placeholder()) return {};
  return with_float_type(x.dtype(), [&]<class T>() -> std::optional<double> {
    const Tensor values = packed(x, dtype_of<T>);
    constexpr int64_t grain = 4 * kernels::task_elements;
    const int64_t parts = kernels::divide_up(values.size(), grain);
    const pool::Scratch<T> ends(2 * std::max<int64_t>(parts, 1));
    parallel_for(values.size(), grain, [&](int64_t begin, int64_t end) {
      T* own = &ends[2 * (begin / grain)];
      launch(kernels::RangeBeyondUnit<T>{own, own + 1, values.data<T>() + begin, end - begin});
    });
    for (const T end : std::span(ends.data(), 2 * parts)) {
      if (end < 0 || end > 1) return end;
    }
    return {};
  });
}

void require_binary_labels(const Tensor& y_true) {
  if (const auto label = outside_unit(y_true)) {
    fail<ValueError>("y_true holds {:g}, but labels must lie in [0, 1]", *label);
  }
}

}  // namespace reel::losses
