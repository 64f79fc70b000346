#include <algorithm>
#include <bitset>
#include <reel/internal/op.hpp>
#include <reel/ops.hpp>

#include "subscripts.hpp"

namespace reel {

namespace {

using LabelSet = std::bitset<label_count>;
using LabelSizes = std::array<int64_t, label_count>;

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (const int64_t label : labels) set.set(label);
  return set;
}

/// A tensor whose axes have names.
struct Factor {
  Tensor values;
  Labels labels;

  int axis_of(int64_t label) const {
    return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
  }
  Labels among(const LabelSet& set) const {
    Labels chosen;
    for (const int64_t label : labels) {
      if (set[label]) chosen.push_back(label);
    }
    return chosen;
  }
  Dims axes_of(Labels chosen) const {
    for (int64_t& label : chosen) label = axis_of(label);
    return chosen;
  }
  Shape sizes_of(Labels chosen) const {
    for (int64_t& label : chosen) label = values.shape()[axis_of(label)];
    return chosen;
  }
  Tensor ordered(const Labels& order) const {
    return order == labels ? values : transpose(values, axes_of(order));
  }

  /// Sums over the axes that are not `needed`.
  void keep_only(const LabelSet& needed) {
    const Labels dropped = among(~needed);
    if (!dropped.empty()) *this = {sum(values, axes_of(dropped)), among(needed)};
  }
  /// Leaves each label on one axis.
  void take_diagonals() {
    for (int axis = 1; axis < labels.rank(); ++axis) {
      const int64_t label = labels[axis];
      const int first = axis_of(label);
      if (first == axis) continue;
      if (values.shape(first) != values.shape(axis)) {
        fail<ShapeError>("'{}' names axes of different sizes in {}", static_cast<char>(label),
                         values.shape());
      }
      *this = {diagonal(values, 0, first, axis),
               labels.without(axis).without(first).followed_by(label)};
      return take_diagonals();
    }
  }
};

/// Whether a matrix product would have to gather each of these dot products from afar, or would
/// spend longer starting each than summing it. Multiplying and then summing is as accurate.
bool are_awkward_dots(const Factor& a, const Factor& b, const Labels& inner) {
  const DType dtype = a.values.dtype();
  if (dtype != b.values.dtype() || !is_float(dtype) || is_half(dtype)) return false;
  const auto is_one_run = [&](const Factor& factor) {
    int64_t stride = 1;
    for (int i = inner.rank() - 1; i >= 0; --i) {
      const int axis = factor.axis_of(inner[i]);
      if (factor.values.strides()[axis] != stride) return false;
      stride *= factor.values.shape()[axis];
    }
    return true;
  };
  return a.sizes_of(inner).product() < 64 || !is_one_run(a) || !is_one_run(b);
}

/// The product of two factors, summed over the labels that both have and that are not `needed`.
Factor contract(const Factor& a, const Factor& b, const LabelSet& needed) {
  const LabelSet shared = set_of(a.labels) & set_of(b.labels);
  const Labels batch = a.among(shared & needed);
  const Labels inner = a.among(shared & ~needed);
  const Labels rows = a.among(~shared);
  const Labels columns = b.among(~shared);
  if (rows.empty() && columns.empty() && !inner.empty() && are_awkward_dots(a, b, inner)) {
    return {sum(a.values * b.ordered(a.labels), a.axes_of(inner)), batch};
  }
  const Shape batch_shape = a.sizes_of(batch);
  const auto as_matrices = [&](const Factor& factor, const Labels& first, const Labels& second) {
    // Merging the batch axes might copy, so it waits until there is no room for them.
    const Shape leading = batch.rank() + 2 <= max_rank ? batch_shape : batch_shape.product();
    return reshape(
        factor.ordered(batch.followed_by(first).followed_by(second)),
        leading.followed_by({factor.sizes_of(first).product(), factor.sizes_of(second).product()}));
  };
  const Tensor left = as_matrices(a, rows, inner);
  const Tensor right = as_matrices(b, inner, columns);
  const Shape shape = batch_shape.followed_by(a.sizes_of(rows)).followed_by(b.sizes_of(columns));
  return {reshape(inner.empty() ? left * right : matmul(left, right), shape),
          batch.followed_by(rows).followed_by(columns)};
}

/// The size of each label. Axes of size 1 that broadcast against a longer one are removed.
LabelSizes agree_on_sizes(std::vector<Factor>& factors) {
  LabelSizes sizes;
  sizes.fill(1);
  for (const Factor& factor : factors) {
    for (int axis = 0; axis < factor.labels.rank(); ++axis) {
      int64_t& size = sizes[factor.labels[axis]];
      const int64_t own = factor.values.shape(axis);
      if (size != 1 && own != 1 && own != size) {
        fail<ShapeError>("an axis of size {} in {} meets one of size {}", own,
                         factor.values.shape(), size);
      }
      if (own != 1) size = own;
    }
  }
  for (Factor& factor : factors) {
    for (int axis = factor.labels.rank() - 1; axis >= 0; --axis) {
      if (factor.values.shape(axis) == sizes[factor.labels[axis]]) continue;
      factor = {squeeze(factor.values, axis), factor.labels.without(axis)};
    }
  }
  return sizes;
}

/// The labels of the result and of all factors but two.
LabelSet needed_beyond(const std::vector<Factor>& factors, size_t i, size_t j,
                       const Labels& result) {
  LabelSet needed = set_of(result);
  for (size_t other = 0; other < factors.size(); ++other) {
    if (other != i && other != j) needed |= set_of(factors[other].labels);
  }
  return needed;
}

/// The two factors whose product is smallest.
std::pair<size_t, size_t> cheapest_pair(const std::vector<Factor>& factors, const Labels& result,
                                        const LabelSizes& sizes) {
  std::pair<size_t, size_t> best{0, 1};
  double smallest = std::numeric_limits<double>::infinity();
  for (size_t j = 1; j < factors.size() && factors.size() > 2; ++j) {
    for (size_t i = 0; i < j; ++i) {
      const LabelSet left = (set_of(factors[i].labels) | set_of(factors[j].labels)) &
                            needed_beyond(factors, i, j, result);
      double size = 1;
      for (int label = 0; label < label_count; ++label) size *= left[label] ? sizes[label] : 1;
      if (size >= smallest) continue;
      smallest = size;
      best = {i, j};
    }
  }
  return best;
}

struct Einsum {
  static constexpr std::string_view name = "einsum";
  static constexpr Parameter inputs[] = {{"operands", dtypes::numbers}};
  static constexpr bool variadic = true;
  static constexpr size_t most_operands = 32;
  std::string subscripts{};
  REEL_OPTIONS(subscripts)

  Tensor compose(TensorSpan operands) const {
    if (operands.size() > most_operands) {
      fail<ValueError>("got {} operands, but takes at most {}", operands.size(), most_operands);
    }
    const Subscripts parsed = parse_subscripts(subscripts, operands);
    DType dtype = DType::int32;
    for (const Tensor& operand : operands) dtype = promote(dtype, operand.dtype());
    std::vector<Factor> factors;
    for (size_t i = 0; i < operands.size(); ++i) {
      factors.push_back({cast(operands[i], compute_dtype(dtype)), parsed.operands[i]});
      factors.back().take_diagonals();
    }
    const LabelSizes sizes = agree_on_sizes(factors);
    for (size_t i = 0; i < factors.size(); ++i) {
      factors[i].keep_only(needed_beyond(factors, i, i, parsed.result));
    }
    while (factors.size() > 1) {
      const auto [i, j] = cheapest_pair(factors, parsed.result, sizes);
      factors[i] = contract(factors[i], factors[j], needed_beyond(factors, i, j, parsed.result));
      factors.erase(factors.begin() + j);
    }
    return cast(factors[0].ordered(parsed.result), dtype);
  }
};

/// A number of axes, or else a list for each operand.
struct SummedAxes {
  int count = 2;
  std::vector<Dims> lists{};

  Config config() const {
    return lists.empty() ? Config(count) : Codec<std::vector<Dims>>::encode(lists);
  }
  static SummedAxes from_config(const Config& config) {
    if (!config.is_list()) return {.count = Codec<int>::decode(config)};
    if (config.as_list().size() != 2) fail<ValueError>("{} is not two lists", config.dump());
    return {.lists = Codec<std::vector<Dims>>::decode(config)};
  }
};

struct Tensordot {
  static constexpr std::string_view name = "tensordot";
  static constexpr Parameter inputs[] = {{"x1", dtypes::numbers}, {"x2", dtypes::numbers}};
  SummedAxes axes{};
  REEL_OPTIONS(axes)

  Tensor compose(const Tensor& x1, const Tensor& x2) const {
    const DType dtype = promote(promote(x1.dtype(), x2.dtype()), DType::int32);
    Factor a{cast(x1, dtype), {}};
    Factor b{cast(x2, dtype), {}};
    for (int axis = 0; axis < x1.rank(); ++axis) a.labels.push_back(axis);
    for (int axis = 0; axis < x2.rank(); ++axis) b.labels.push_back(max_rank + axis);
    const bool is_listed = !axes.lists.empty();
    if (!is_listed && (axes.count < 0 || axes.count > std::min(x1.rank(), x2.rank()))) {
      fail<ShapeError>("cannot sum over {} axes of {} and {}", axes.count, x1.shape(), x2.shape());
    }
    const Dims first =
        is_listed ? axes.lists[0] : a.labels.slice(x1.rank() - axes.count, x1.rank());
    const Dims second = is_listed ? axes.lists[1] : a.labels.slice(0, axes.count);
    Axes(first).mask(x1.rank());
    Axes(second).mask(x2.rank());
    bool agree = first.rank() == second.rank();
    for (int i = 0; agree && i < first.rank(); ++i) {
      agree = x1.shape()[first[i]] == x2.shape()[second[i]];
      b.labels[second[i]] = a.labels[first[i]];
    }
    if (!agree) {
      fail<ShapeError>("axes {} of {} and axes {} of {} differ in size", first, x1.shape(), second,
                       x2.shape());
    }
    return contract(a, b, {}).values;
  }
};

struct Outer {
  static constexpr std::string_view name = "outer";
  static constexpr Parameter inputs[] = {{"x1"}, {"x2"}};

  static Tensor compose(const Tensor& x1, const Tensor& x2) {
    return reshape(x1, {x1.size(), 1}) * reshape(x2, {x2.size()});
  }
};

}  // namespace

Tensor outer(const Tensor& x1, const Tensor& x2) { return apply_op(Outer(), x1, x2); }
Tensor tensordot(const Tensor& x1, const Tensor& x2, int axes) {
  return apply_op(Tensordot{{.count = axes}}, x1, x2);
}
Tensor tensordot(const Tensor& x1, const Tensor& x2, const Dims& axes1, const Dims& axes2) {
  return apply_op(Tensordot{{.lists = {axes1, axes2}}}, x1, x2);
}
Tensor einsum(std::string_view subscripts, const Tensors& operands) {
  return apply_op(Einsum{std::string(subscripts)}, operands);
}

std::span<const Schema> contraction_schemas() { return schemas_of<Outer, Tensordot, Einsum>(); }

}  // namespace reel
