#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <reel/internal/reduce.hpp>
#include <reel/kernels/ranking.hpp>
#include <reel/ops.hpp>

#include "along_axis.hpp"

namespace reel {

namespace {

using kernels::Reduction;

template <Reduction reduction>
struct ArgExtreme {
  static constexpr std::string_view name = reduction == Reduction::max ? "argmax" : "argmin";
  static constexpr Parameter inputs[] = {Parameter{"x"}};
  static constexpr bool differentiable = false;
  std::optional<int> axis{};
  bool keepdims = false;
  REEL_OPTIONS(axis, keepdims)

  Spec infer(const Tensor& x) const {
    const AlongAxis along(x.shape(), axis);
    if (along.length() == 0) fail<ShapeError>("{} has no elements to choose from", x.shape());
    return {along.replaced_by(Dims::filled(keepdims ? (axis ? 1 : x.rank()) : 0, 1)),
            along.position_dtype()};
  }
  void forward(const Tensor& x, Tensor& out) const {
    if (axis && x.rank() == 2 && !x.is_contiguous()) {
      // A transposed matrix is searched where it lies, along its other axis.
      if (const Tensor upright = in_memory_order(x); upright.is_contiguous())
        return ArgExtreme{1 - normalize_axis(*axis, 2)}.forward(upright, out);
    }
    const kernels::Extents extents = AlongAxis(x.shape(), axis).extents();
    with_float_or_int64(x.dtype(), [&]<class T>() {
      const pool::Scratch<T> extremes(out.size());
      fill_as<int64_t>(out, [&](int64_t* positions) {
        if (x.dtype() == dtype_of<T> || x.size() <= slab_elements) {
          find(packed(x, dtype_of<T>), extents, extremes.data(), positions);
        } else {
          find_in_slabs(packed(x), extents, extremes.data(), positions);
        }
      });
    });
  }

  template <class T>
  static void find(const Tensor& x, const kernels::Extents& extents, T* extremes,
                   int64_t* positions) {
    launch(kernels::Reduce<reduction, T>{extremes, x.data<T>(), extents.outer, extents.length,
                                         extents.inner});
    launch(kernels::FindFirst<T>{positions, x.data<T>(), extremes, extents});
  }

  /// The same for a large `x` of a narrower dtype than T, which is never converted whole.
  template <class T>
  static void find_in_slabs(const Tensor& x, const kernels::Extents& extents, T* extremes,
                            int64_t* positions) {
    const auto [outer, length, inner] = extents;
    const int64_t rows = std::clamp<int64_t>(slab_elements / inner, 1, length);
    const int64_t lanes = std::max<int64_t>(slab_elements / (rows * inner), 1);
    for (int64_t lane = 0; lane < outer; lane += lanes) {
      for (int64_t row = 0; row < length; row += rows) {
        const kernels::Extents slab{std::min(lanes, outer - lane), std::min(rows, length - row),
                                    inner};
        const int64_t count = slab.outer * inner;
        const Tensor elements = x.view(count * slab.length, 1, (lane * length + row) * inner);
        const pool::Scratch<T> values(count);
        const pool::Scratch<int64_t> places(count);
        find(packed(elements, dtype_of<T>), slab, values.data(), places.data());
        for (int64_t i = 0, to = lane * inner; i < count; ++i, ++to) {
          if (row > 0 && !beats(values[i], extremes[to])) continue;
          extremes[to] = values[i];
          positions[to] = row + places[i];
        }
      }
    }
  }

  template <class T>
  static bool beats(T later, T earlier) {
    if (std::isnan(earlier) || std::isnan(later)) return !std::isnan(earlier);
    return reduction == Reduction::max ? later > earlier : later < earlier;
  }
};

template <class T>
using KeyOf = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

/// An integer that is ordered as `value` is, with NaN last and the two zeros equal.
template <class T>
KeyOf<T> key_of(T value) {
  const auto bits = std::bit_cast<KeyOf<T>>(value + T{0});
  if constexpr (std::is_floating_point_v<T>) {
    constexpr auto largest = std::numeric_limits<KeyOf<T>>::max();
    return std::isnan(value) ? largest : bits < 0 ? bits ^ largest : bits;
  }
  return bits;
}

struct Entry {
  uint64_t key;
  int64_t position;

  bool operator<(const Entry& other) const {
    return key != other.key ? key < other.key : position < other.position;
  }
};

/// Sorts by one byte after another, between the two buffers, and returns the one with the result.
Entry* radix_sort(Entry* entries, Entry* spare, int64_t count) {
  uint64_t varying = 0;
  for (int64_t i = 0; i < count; ++i) varying |= entries[i].key ^ entries[0].key;
  for (int shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 255) == 0) continue;
    std::array<int64_t, 256> starts{};
    for (int64_t i = 0; i < count; ++i) ++starts[entries[i].key >> shift & 255];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
    for (int64_t i = 0; i < count; ++i) spare[starts[entries[i].key >> shift & 255]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

/// The first `wanted` entries in order. `entries` has room for twice `count`.
const Entry* first_in_order(Entry* entries, int64_t count, int64_t wanted) {
  if (wanted > count / 16) return radix_sort(entries, entries + count, count);
  std::partial_sort(entries, entries + wanted, entries + count);
  return entries;
}

/// The longest row in which comparing single pairs is quicker than filling vectors.
constexpr int64_t by_pairs_length = 6;

/// The most elements that `few_largest` finds faster than sorting does.
constexpr int64_t few = 16;

/// Keeps the `wanted` largest of the `contenders` seen so far in order.
template <class T>
void few_largest(int64_t* positions, int64_t wanted, const T* values,
                 std::span<const int64_t> contenders) {
  KeyOf<T> keys[few];
  int64_t held = 0;
  for (const int64_t position : contenders) {
    const KeyOf<T> key = key_of(values[position]);
    if (held == wanted && key <= keys[held - 1]) continue;
    held = std::min(held + 1, wanted);
    int64_t place = held - 1;
    for (; place > 0 && key > keys[place - 1]; --place) {
      keys[place] = keys[place - 1];
      positions[place] = positions[place - 1];
    }
    keys[place] = key;
    positions[place] = position;
  }
}

/// The positions of the first `count` elements along the last axis, in rising or falling order.
struct Ranking {
  static constexpr std::string_view name = "ranking";
  static constexpr Parameter inputs[] = {{"x"}};
  static constexpr bool differentiable = false;
  int64_t count;
  bool falling;

  Spec infer(const Tensor& x) const {
    return {x.shape().with(-1, count), AlongAxis(x.shape(), -1).position_dtype()};
  }
  void forward(const Tensor& x, Tensor& out) const {
    for (int axis = 0; axis + 1 < x.rank(); ++axis) {
      if (x.strides()[axis] != 0 || x.shape()[axis] == 1) continue;
      return copy_into(out, apply_op(*this, x.view(x.shape().with(axis, 1), x.strides())));
    }
    with_float_or_int64(x.dtype(), [&]<class T>() {
      const Tensor source = packed(x, dtype_of<T>);
      fill_as<int64_t>(out, [&](int64_t* positions) {
        rank_rows(positions, source.data<T>(), out.size() / count, x.shape(-1));
      });
    });
  }

  template <class T>
  void rank_rows(int64_t* positions, const T* values, int64_t rows, int64_t length) const {
    parallel_for(rows, kernels::grain_for(8 * length), [&](int64_t begin, int64_t end) {
      const auto rank = length <= by_pairs_length                     ? &Ranking::by_pairs<T>
                        : falling && count <= few && length > 2 * few ? &Ranking::by_selecting<T>
                        : kernels::OrderByCounting<KeyOf<T>>::suits(length)
                            ? &Ranking::by_counting<T>
                            : &Ranking::by_sorting<T>;
      for (int64_t row = begin; row < end; ++row) {
        (this->*rank)(positions + row * count, values + row * length, length);
      }
    });
  }

  template <class T>
  KeyOf<T> rising_key(T value) const {
    return falling ? ~key_of(value) : key_of(value);
  }
  template <class T>
  void by_pairs(int64_t* positions, const T* row, int64_t length) const {
    KeyOf<T> keys[by_pairs_length];
    for (int64_t i = 0; i < length; ++i) keys[i] = rising_key(row[i]);
    int64_t unwanted = 0;
    for (int64_t i = 0; i < length; ++i) {
      int64_t rank = 0;
      for (int64_t j = 0; j < i; ++j) rank += keys[j] <= keys[i];
      for (int64_t j = i + 1; j < length; ++j) rank += keys[j] < keys[i];
      *(rank < count ? positions + rank : &unwanted) = i;
    }
  }
  template <class T>
  void by_selecting(int64_t* positions, const T* row, int64_t length) const {
    const pool::Scratch<int64_t> contenders(length);
    int64_t found = length;
    if constexpr (std::is_floating_point_v<T>) {
      launch(kernels::FindContenders<T>{contenders.data(), &found, row, length, count});
    } else {
      std::iota(contenders.data(), contenders.data() + length, 0);
    }
    few_largest(positions, count, row, {contenders.data(), contenders.data() + found});
  }
  template <class T>
  void by_counting(int64_t* positions, const T* row, int64_t length) const {
    using Order = kernels::OrderByCounting<KeyOf<T>>;
    KeyOf<T> keys[Order::most_keys];
    int64_t order[Order::most_keys];
    for (int64_t i = 0; i < length; ++i) keys[i] = rising_key(row[i]);
    launch(Order{order, keys, length});
    std::copy_n(order, count, positions);
  }
  template <class T>
  void by_sorting(int64_t* positions, const T* row, int64_t length) const {
    using Unsigned = std::make_unsigned_t<KeyOf<T>>;
    constexpr auto sign = static_cast<Unsigned>(std::numeric_limits<KeyOf<T>>::min());
    const pool::Scratch<Entry> entries(2 * length);
    for (int64_t i = 0; i < length; ++i) {
      entries[i] = {static_cast<Unsigned>(rising_key(row[i])) ^ sign, i};
    }
    const Entry* ordered = first_in_order(entries.data(), length, count);
    for (int64_t i = 0; i < count; ++i) positions[i] = ordered[i].position;
  }
};

struct Sorting {
  static constexpr Parameter inputs[] = {{"x"}};
  std::optional<int> axis = -1;
  REEL_OPTIONS(axis)
};

struct Argsort : Sorting {
  static constexpr std::string_view name = "argsort";

  Tensor compose(const Tensor& x) const {
    const AlongAxis along(x.shape(), axis);
    const Tensor rows = moveaxis(flat_unless(axis, x), along.axis(), -1);
    return moveaxis(apply_op(Ranking{along.length(), false}, rows), -1, along.axis());
  }
};

struct Sort : Sorting {
  static constexpr std::string_view name = "sort";

  Tensor compose(const Tensor& x) const { return take_along_axis(x, argsort(x, axis), axis); }
};

struct TopK {
  static constexpr std::string_view name = "top_k";
  static constexpr Parameter inputs[] = {{"x"}};
  int64_t k = 1;
  bool sorted = true;
  REEL_OPTIONS(k, sorted)

  std::array<Tensor, 2> compose(const Tensor& x) const {
    if (k < 0 || k > x.shape(-1)) {
      fail<ValueError>("k is {}, but must be from 0 to the last size of {}", k, x.shape());
    }
    const Tensor positions = apply_op(Ranking{k, true}, x);
    return {take_along_axis(x, positions, -1), positions};
  }
};

}  // namespace

Tensor argmax(const Tensor& x, std::optional<int> axis, bool keepdims) {
  return apply_op(ArgExtreme<Reduction::max>{axis, keepdims}, x);
}
Tensor argmin(const Tensor& x, std::optional<int> axis, bool keepdims) {
  return apply_op(ArgExtreme<Reduction::min>{axis, keepdims}, x);
}
Tensor sort(const Tensor& x, std::optional<int> axis) { return apply_op(Sort{{axis}}, x); }
Tensor argsort(const Tensor& x, std::optional<int> axis) { return apply_op(Argsort{{axis}}, x); }
std::array<Tensor, 2> top_k(const Tensor& x, int64_t k, bool sorted) {
  return apply_op(TopK{k, sorted}, x);
}

std::span<const Schema> sorting_schemas() {
  return schemas_of<ArgExtreme<Reduction::max>, ArgExtreme<Reduction::min>, Sort, Argsort, TopK>();
}

}  // namespace reel
