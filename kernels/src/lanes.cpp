#include <reel/internal/element.hpp>
#include <reel/kernels/lanes.hpp>

#include "vec.hpp"

namespace reel::kernels {

namespace {

/// Calls `body(outer, first, last)` on all threads, for ranges that cover `rows` for each `outer`.
template <class Body>
void for_each_rows(int64_t outers, int64_t rows, int64_t cost_of_row, const Body& body) {
  parallel_for(outers * rows, grain_for(cost_of_row), [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin / rows; outer * rows < end; ++outer) {
      body(outer, greater_of(begin - outer * rows, 0), lesser(end - outer * rows, rows));
    }
  });
}

constexpr int64_t strip_width = 256;

/// Calls `body(outer, column, width)` on all threads, for strips that cover the inner axis.
template <class Body>
void for_each_strip(const Extents& extents, const Body& body) {
  const int64_t inner = extents.inner;
  for_each_rows(extents.outer, divide_up(inner, strip_width),
                extents.length * lesser(inner, strip_width) + 8,
                [&](int64_t outer, int64_t first, int64_t last) {
                  for (int64_t strip = first; strip < last; ++strip) {
                    const int64_t column = strip * strip_width;
                    body(outer, column, lesser(strip_width, inner - column));
                  }
                });
}

template <class T>
[[gnu::always_inline]] inline void copy_row(T* __restrict to, const T* from, int64_t length) {
  if constexpr (sizeof(T) == sizeof(float)) {
    // A short row is copied before a call to memcpy would have begun.
    if (length <= 128) {
      return for_each_vector<float>(length, [&](int64_t i, int64_t n) {
        Vec<float>::load(reinterpret_cast<const float*>(from + i), n)
            .store(reinterpret_cast<float*>(to + i), n);
      });
    }
  }
  __builtin_memcpy(to, from, length * sizeof(T));
}

template <class T>
void gather_rows(const Gather job, int64_t outer, int64_t first, int64_t last) {
  const int64_t inner = job.extents.inner;
  const int64_t start = outer * job.positions.count * inner;
  const T* in = static_cast<const T*>(job.in) + outer * job.strides.outer;
  T* __restrict out = static_cast<T*>(job.out) + start;
  const int64_t* at = job.positions.values + (job.positions.per_element ? start : 0);
  if (inner == 1) {
    for (int64_t row = first; row < last; ++row) out[row] = in[at[row] * job.strides.length];
  } else if (!job.positions.per_element && job.strides.inner == 1) {
    for (int64_t row = first; row < last; ++row) {
      copy_row(out + row * inner, in + at[row] * job.strides.length, inner);
    }
  } else {
    for (int64_t row = first; row < last; ++row) {
      for (int64_t i = 0; i < inner; ++i) {
        const int64_t position = at[job.positions.per_element ? row * inner + i : row];
        out[row * inner + i] = in[position * job.strides.length + i * job.strides.inner];
      }
    }
  }
}

/// Fills only the rows in [first, last), so that no two threads meet in one sum.
template <class Total, class T>
void sum_rows(const ScatterSum<Total, T> job, int64_t outer, int64_t first, int64_t last) {
  const int64_t inner = job.extents.inner;
  const int64_t count = job.positions.count;
  Total* __restrict out = job.out + outer * job.extents.length * inner;
  const T* terms = job.terms + outer * count * inner;
  __builtin_memset(out + first * inner, 0, (last - first) * inner * sizeof(Total));
  const auto is_mine = [&](int64_t position) { return position >= first && position < last; };
  if (job.positions.per_element || inner == 1) {
    const int64_t* at = job.positions.values;
    if (job.positions.per_element) at += outer * count * inner;
    for (int64_t i = 0, column = 0; i < count * inner; ++i) {
      if (is_mine(at[i])) out[at[i] * inner + column] += terms[i];
      if (++column == inner) column = 0;
    }
    return;
  }
  for (int64_t row = 0; row < count; ++row) {
    const int64_t position = job.positions.values[row];
    if (!is_mine(position)) continue;
    for (int64_t i = 0; i < inner; ++i) out[position * inner + i] += terms[row * inner + i];
  }
}

template <class T>
[[gnu::always_inline]] inline bool matches(T value, T wanted) {
  if constexpr (std::is_integral_v<T>) return value == wanted;
  return (value == wanted) | __builtin_isnan(static_cast<double>(value));
}

template <class T>
[[gnu::always_inline]] inline int64_t find_in_run(const T* in, int64_t length, T wanted) {
  int64_t at = 0;
  if constexpr (std::is_integral_v<T>) {
    while (in[at] != wanted) ++at;
    return at;
  } else {
    using V = Vec<T>;
    const auto found_in = [&](V values) { return (values == V(wanted)) | isnan(values); };
    // A short run is searched without a branch, which would be mispredicted for most rows.
    constexpr int64_t short_run = 4 * V::lanes;
    while (at + short_run < length && !xsimd::any(found_in(V::load(in + at)))) at += V::lanes;
    V latest = -short_run;
    for_each_vector<T>(lesser(length - at, short_run), [&](int64_t i, int64_t n) {
      const V negated = V(-i) - V::lane_indices();
      latest = larger_or_second(latest, where(found_in(V::load(in + at + i, n)), negated, latest));
    });
    return at - static_cast<int64_t>(largest_lane(latest));
  }
}

/// `step(total, offset)` gives the total after the element at `offset`.
template <class T, class Total, class Step>
void scan_with(T* out, const Extents extents, Total initial, const Step& step) {
  for_each_strip(extents, [&](int64_t outer, int64_t column, int64_t width) {
    const int64_t start = outer * extents.length * extents.inner + column;
    if (extents.inner == 1) {
      Total total = initial;
      for (int64_t i = start; i < start + extents.length; ++i) {
        out[i] = static_cast<T>(total = step(total, i));
      }
      return;
    }
    Total totals[strip_width];
    for (int64_t i = 0; i < width; ++i) totals[i] = initial;
    for (int64_t row = 0; row < extents.length; ++row) {
      const int64_t offset = start + row * extents.inner;
      for (int64_t i = 0; i < width; ++i) {
        out[offset + i] = static_cast<T>(totals[i] = step(totals[i], offset + i));
      }
    }
  });
}

}  // namespace

template <Isa>
void Gather::run() const {
  with_bits_type(dtype, [&]<class T>() {
    for_each_rows(extents.outer, positions.count, extents.inner + 1,
                  [&](int64_t outer, int64_t first, int64_t last) {
                    gather_rows<T>(*this, outer, first, last);
                  });
  });
}

template <class Total, class T>
template <Isa>
void ScatterSum<Total, T>::run() const {
  // Each part reads all the positions, so there are no more parts than threads. However the rows
  // are shared out, each sum takes its terms in the same order.
  const int64_t work = (extents.length + positions.count) * extents.inner;
  const bool has_rows = !positions.per_element && extents.inner >= 8;
  const int64_t most_parts = has_rows ? divide_up(num_threads(), extents.outer) : 1;
  const int64_t parts = lesser(most_parts, divide_up(work, task_elements));
  for_each_rows(
      extents.outer, parts, work / parts, [&](int64_t outer, int64_t first, int64_t last) {
        sum_rows(*this, outer, extents.length * first / parts, extents.length * last / parts);
      });
}

template <class T>
template <Isa>
void FindFirst<T>::run() const {
  const int64_t length = extents.length;
  const int64_t inner = extents.inner;
  if (inner == 1) {
    return parallel_for(extents.outer, grain_for(length / 2 + 8), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        out[i] = find_in_run(in + i * length, length, wanted[i]);
    });
  }
  for_each_strip(extents, [&](int64_t outer, int64_t column, int64_t width) {
    int64_t* __restrict found = out + outer * inner + column;
    const T* targets = wanted + outer * inner + column;
    for (int64_t i = 0; i < width; ++i) found[i] = 0;
    for (int64_t row = length - 1; row >= 0; --row) {
      const T* values = in + (outer * length + row) * inner + column;
      for (int64_t i = 0; i < width; ++i)
        found[i] = matches(values[i], targets[i]) ? row : found[i];
    }
  });
}

template <class T>
template <Isa>
void Scan<T>::run() const {
  using Total = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
  const T* a = factors;
  const T* b = terms;
  if (a == nullptr) {
    scan_with(out, extents, Total{0}, [b](Total total, int64_t i) { return total + b[i]; });
  } else if (b == nullptr) {
    scan_with(out, extents, Total{1}, [a](Total total, int64_t i) { return total * a[i]; });
  } else if constexpr (!std::is_integral_v<T>) {
    scan_with(out, extents, 0.0, [a, b](Total total, int64_t i) { return total * a[i] + b[i]; });
  }
}

// clang-format off
REEL_INSTANTIATE(Gather)
REEL_INSTANTIATE(ScatterSum<float, float>)
REEL_INSTANTIATE(ScatterSum<double, float>)
REEL_INSTANTIATE(ScatterSum<double, double>)
REEL_INSTANTIATE(ScatterSum<int64_t, int64_t>)
REEL_INSTANTIATE_FLOATS(FindFirst)
REEL_INSTANTIATE(FindFirst<int64_t>)
REEL_INSTANTIATE_FLOATS(Scan)
REEL_INSTANTIATE(Scan<int64_t>)
// clang-format on

}  // namespace reel::kernels
