#include <reel/internal/element.hpp>
#include <reel/kernels/lanes.hpp>
#include <reel/kernels/short_copy.hpp>

#include "strips.hpp"
#include "vec.hpp"

namespace reel::kernels {

namespace {

[[gnu::always_inline]] inline bool is_outside(int64_t position, int64_t length) {
  return __builtin_expect(static_cast<uint64_t>(position) >= static_cast<uint64_t>(length), 0) != 0;
}

[[gnu::always_inline]] inline void report_stray(const Positions& positions) {
  __atomic_store_n(positions.strayed, true, __ATOMIC_RELAXED);
}

/// Fills `count` rows of `out` with the rows of `in`, `stride` apart, that `positions` name.
template <class T>
[[gnu::flatten]] void copy_named_rows(T* __restrict out, const T* in, int64_t stride,
                                      const int64_t* positions, int64_t count, int64_t length) {
  const auto copy_all = [=](const auto copy) {
    for (int64_t row = 0; row < count; ++row)
      copy(out + row * length, in + positions[row] * stride);
  };
  const int64_t bytes = length * sizeof(T);
  // Up to a few vectors are also copied sooner without a call.
  if (sizeof(T) < sizeof(float) || bytes <= short_row_bytes || bytes > 512)
    return with_row_copier(bytes, copy_all);
  copy_all([floats = bytes / sizeof(float)](void* to, const void* from) {
    for_each_vector<float>(floats, [&](int64_t i, int64_t n) {
      Vec<float>::load(static_cast<const float*>(from) + i, n)
          .store(static_cast<float*>(to) + i, n);
    });
  });
}

/// Lanes of fewer elements than this are walked many at a time.
constexpr int64_t long_lane = 128;

/// Calls `body(outer, i, position)` for the positions of many short lanes, on all threads.
/// `start(begin, end)` comes before each range of them.
template <class Start, class Body>
void for_each_in_short_lanes(const Extents extents, const Positions positions, const Start& start,
                             const Body& given) {
  parallel_for(extents.outer, grain_for(positions.count + extents.length),
               [&](int64_t begin, int64_t end) {
                 const int64_t count = positions.count;
                 const Body body = given;  // which no store can change
                 const int64_t length = extents.length;
                 const int64_t step = positions.per_element ? count : 0;
                 start(begin, end);
                 for (const int64_t* at = positions.values + begin * step; begin < end;
                      ++begin, at += step) {
#pragma GCC unroll 4
                   for (int64_t i = 0; i < count; ++i) {
                     if (is_outside(at[i], length)) return report_stray(positions);
                     body(begin, i, at[i]);
                   }
                 }
               });
}

template <class T>
void gather_rows(const Gather job, int64_t outer, int64_t first, int64_t last) {
  const int64_t inner = job.extents.inner;
  const int64_t start = outer * job.positions.count * inner;
  const T* in = static_cast<const T*>(job.in) + outer * job.strides.outer;
  T* __restrict out = static_cast<T*>(job.out) + start;
  const int64_t* at = job.positions.values + (job.positions.per_element ? start : 0);
  if (inner == 1) {
    constexpr int64_t line = pool::alignment / sizeof(T);
    const int64_t stride = job.strides.length;
    for (int64_t from = first; from < last; from += line) {
      // The processor cannot foresee reads in no order, so the next lane is asked for in order.
      __builtin_prefetch(in + job.strides.outer + from * stride);
      const int64_t end = lesser(from + line, last);
#pragma GCC unroll 8
      for (int64_t row = from; row < end; ++row) {
        if (is_outside(at[row], job.extents.length)) return report_stray(job.positions);
        out[row] = in[at[row] * stride];
      }
    }
  } else if (!job.positions.per_element && job.strides.inner == 1) {
    copy_named_rows(out + first * inner, in, job.strides.length, at + first, last - first, inner);
  } else {
    for (int64_t row = first; row < last; ++row) {
      for (int64_t i = 0; i < inner; ++i) {
        const int64_t position = at[job.positions.per_element ? row * inner + i : row];
        if (is_outside(position, job.extents.length)) return report_stray(job.positions);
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
  if (job.positions.per_element || inner == 1) {
    // These are never shared out by rows.
    const int64_t* at = job.positions.values;
    if (job.positions.per_element) at += outer * count * inner;
    if (inner == 1) {
      for (int64_t i = 0; i < count; ++i) {
        if (is_outside(at[i], job.extents.length)) return report_stray(job.positions);
        out[at[i]] += terms[i];
      }
      return;
    }
    for (int64_t i = 0, column = 0; i < count * inner; ++i) {
      if (is_outside(at[i], job.extents.length)) return report_stray(job.positions);
      out[at[i] * inner + column] += terms[i];
      if (++column == inner) column = 0;
    }
    return;
  }
  for (int64_t row = 0; row < count; ++row) {
    const int64_t position = job.positions.values[row];
    if (position < first || position >= last) continue;
    for (int64_t i = 0; i < inner; ++i) out[position * inner + i] += terms[row * inner + i];
  }
}

}  // namespace

template <Isa>
void Gather::run() const {
  with_bits_type(dtype, [&]<class T>() {
    if (extents.inner == 1 && positions.count < long_lane) {
      return for_each_in_short_lanes(
          extents, positions, [](int64_t, int64_t) {},
          [job = *this](int64_t outer, int64_t i, int64_t position) {
            static_cast<T*>(job.out)[outer * job.positions.count + i] = static_cast<const T*>(
                job.in)[outer * job.strides.outer + position * job.strides.length];
          });
    }
    for_each_rows(extents.outer, positions.count, extents.inner + 1,
                  [&](int64_t outer, int64_t first, int64_t last) {
                    gather_rows<T>(*this, outer, first, last);
                  });
  });
}

template <class Total, class T>
template <Isa>
void ScatterSum<Total, T>::run() const {
  if (extents.inner == 1 && positions.count < long_lane) {
    const int64_t length = extents.length;
    return for_each_in_short_lanes(
        extents, positions,
        [&](int64_t begin, int64_t end) {
          __builtin_memset(out + begin * length, 0, (end - begin) * length * sizeof(Total));
        },
        [job = *this, length](int64_t outer, int64_t i, int64_t position) {
          job.out[outer * length + position] += job.terms[outer * job.positions.count + i];
        });
  }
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

// clang-format off
REEL_INSTANTIATE(Gather)
REEL_INSTANTIATE(ScatterSum<float, float>)
REEL_INSTANTIATE(ScatterSum<double, float>)
REEL_INSTANTIATE(ScatterSum<double, double>)
REEL_INSTANTIATE(ScatterSum<int64_t, int64_t>)
// clang-format on

}  // namespace reel::kernels
