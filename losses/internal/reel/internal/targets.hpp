// How y_true meets y_pred, for all losses and metrics.
#pragma once

#include <optional>
#include <reel/losses/batch.hpp>

namespace reel::losses {

/// Throws ValueError, naming it, if either is undefined.
void require_defined(const Tensor& y_true, const Tensor& y_pred);

/// `x` in the dtype that losses compute in: float64 if it has that one, and otherwise float32.
Tensor computable(const Tensor& x);

struct Pair {
  Tensor y_true;
  Tensor y_pred;
};

/// Whether `longer` is `shorter` with a trailing axis of size 1.
bool has_extra_axis(const Shape& longer, const Shape& shorter);
/// The two with one shape if they differ by a trailing axis of size 1, and otherwise as they are.
/// As in Keras, that axis goes, unless the other is a vector.
Pair squeezed_alike(const Tensor& y_true, const Tensor& y_pred);
/// The same, but any other difference is a ShapeError.
Pair same_shape(const Tensor& y_true, const Tensor& y_pred);
/// The same, with both in the `computable` dtype of `y_pred`.
Pair paired(const Tensor& y_true, const Tensor& y_pred);

/// Gives both the trailing axis of size 1 that only one has, if the weights or the mask have a
/// value for each element. Without it, a loss would take the mean along an axis that they tell
/// apart.
void keep_weighted_axes(Batch& batch);

/// `y_true` with one label for each set of scores along `axis`. It may come with that axis, or a
/// trailing one, of size 1; anything else is a ShapeError.
Tensor sparse_labels(const Tensor& y_true, const Shape& scores, int axis);

/// `labels` as contiguous int32. One that is not a whole number below `classes` is a ValueError
/// that names it as being in `what`.
Tensor class_ids(const Tensor& labels, int64_t classes, std::string_view what = "y_true");

/// Labels with class 0 standing in for each ignored one, and a mask that is false there.
struct CountedLabels {
  Tensor labels;
  Tensor mask;
};
CountedLabels without_ignored(const Tensor& labels, std::optional<int64_t> ignore_class);

/// An element of `x` that lies outside [0, 1], if there is one. NaN is not looked for.
std::optional<double> outside_unit(const Tensor& x);
/// Throws ValueError if a label lies outside [0, 1]. NaN passes, to show in the result.
void require_binary_labels(const Tensor& y_true);

}  // namespace reel::losses
