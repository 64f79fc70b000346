// Loops that carry a total along an axis.
#include "strips.hpp"
#include "vec.hpp"

namespace reel::kernels {

namespace {

/// Carries `width` totals along lanes that begin `gap` apart at `start`, and have elements `stride`
/// apart. `step(total, offset)` gives the total after the element at `offset`.
template <int64_t most, class Total, class Step>
[[gnu::always_inline]] inline void carry(int64_t start, int64_t width, int64_t gap, int64_t length,
                                         int64_t stride, bool reversed, Total initial,
                                         const Step step) {
  Total totals[most];
  for (int64_t i = 0; i < width; ++i) totals[i] = initial;
  int64_t offset = reversed ? start + (length - 1) * stride : start;
  for (int64_t done = 0; done < length; ++done, offset += reversed ? -stride : stride) {
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < width; ++i) totals[i] =
        step(totals[i], offset + i * gap);
  }
}

/// So many lanes go side by side in registers, since each step in one waits for the step before.
constexpr int64_t together = 4;

/// `carry` for the first `together` of `count` lanes, or all if there are fewer.
template <int64_t width = together, class... Rest>
[[gnu::always_inline]] inline void carry_few(int64_t start, int64_t count, const Rest&... rest) {
  if constexpr (width > 1) {
    if (count < width) return carry_few<width - 1>(start, count, rest...);
  }
  carry<width>(start, width, rest...);
}

/// The shortest rows are unrolled, and the processor overlaps each with the next.
template <int64_t known = together, class Body>
[[gnu::flatten]] void take_short_rows(int64_t begin, int64_t end, int64_t length,
                                      const Body& body) {
  if constexpr (known > 1) {
    if (length < known) return take_short_rows<known - 1>(begin, end, length, body);
  }
  body([=](bool reversed, auto initial, const auto step) {
    for (int64_t start = begin * known; start < end * known; start += known) {
      auto total = initial;
      REEL_UNROLL
      for (int64_t i = 0; i < known; ++i)
        total = step(total, start + (reversed ? known - 1 - i : i));
    }
  });
}

/// Calls `body(pass)` on all threads, for groups of lanes that cover the array. Each
/// `pass(reversed, initial, step)` carries a total along each lane of the group.
template <class Body>
void for_each_lane_group(const Extents extents, const Body& body) {
  const int64_t length = extents.length;
  const int64_t inner = extents.inner;
  if (inner >= 2 * together) {
    return for_each_strip(extents, [&](int64_t outer, int64_t column, int64_t width) {
      body([&](bool reversed, auto initial, const auto& step) {
        carry<strip_width>(outer * length * inner + column, width, 1, length, inner, reversed,
                           initial, step);
      });
    });
  }
  // Rows, or the lanes of a narrow array.
  const int64_t gap = inner == 1 ? length : 1;
  const auto take = [&](int64_t start, int64_t count) {
    for (; count > 0; count -= together, start += together * gap) {
      body([&](bool reversed, auto initial, const auto& step) {
        carry_few(start, count, gap, length, inner, reversed, initial, step);
      });
    }
  };
  parallel_for(extents.outer, round_up(grain_for(length * inner + 8), inner == 1 ? together : 1),
               [&](int64_t begin, int64_t end) {
                 if (inner == 1 && length > 0 && length <= together)
                   return take_short_rows(begin, end, length, body);
                 if (inner == 1) return take(begin * length, end - begin);
                 for (; begin < end; ++begin) take(begin * length * inner, inner);
               });
}

/// A step that leaves in `out` the product of the elements of x before each.
template <class T>
[[gnu::always_inline]] inline auto storing_earlier(T* out, const T* x) {
  return [=](auto product, int64_t i) {
    const T factor = x[i];
    out[i] = static_cast<T>(product);
    return product * factor;
  };
}

/// For each lane, the product of the other lanes.
template <class T, int step = Vec<T>::lanes / 2>
[[gnu::always_inline]] inline Vec<T> of_other_lanes(Vec<T> x) {
  const Vec<T> partner = swap_neighbours<step>(x, std::make_integer_sequence<int, Vec<T>::lanes>());
  if constexpr (step > 1) return partner * of_other_lanes<T, step / 2>(x * partner);
  return partner;
}

/// The order of factors is free, so each lane of a vector takes its own share of the row.
template <class T>
[[gnu::always_inline]] inline void others_in_row(T* out, const T* x, int64_t length) {
  using V = Vec<T>;
  V product = 1;
  for_each_vector<T>(length, [&](int64_t i, int64_t n) {
    product.store(out + i, n);
    product *= V::load(x + i, n, 1);
  });
  product = of_other_lanes(product);
  const auto step_back = [&](int64_t i, int64_t n) {
    (V::load(out + i, n) * product).store(out + i, n);
    product *= V::load(x + i, n, 1);
  };
  const int64_t whole = length - length % V::lanes;
  step_back(whole, length - whole);
  for (int64_t i = whole - V::lanes; i >= 0; i -= V::lanes) step_back(i, V::lanes);
}

}  // namespace

template <class T>
template <Isa>
void Scan<T>::run() const {
  using Total = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
  const auto scan = [this](Total initial, const auto next) {
    for_each_lane_group(extents, [&](const auto& pass) {
      pass(reversed, initial, [next, to = out](Total total, int64_t i) {
        total = next(total, i);
        to[i] = static_cast<T>(total);
        return total;
      });
    });
  };
  const T* a = factors;
  const T* b = terms;
  if (a == nullptr) {
    scan(0, [b](Total total, int64_t i) { return total + b[i]; });
  } else if (b == nullptr) {
    scan(1, [a](Total total, int64_t i) { return total * a[i]; });
  } else if constexpr (!std::is_integral_v<T>) {
    scan(0, [a, b](Total total, int64_t i) { return total * a[i] + b[i]; });
  }
}

template <class T>
template <Isa>
void RunningProductGradient<T>::run() const {
  for_each_lane_group(extents, [this](const auto& pass) {
    pass(false, 1.0, storing_earlier(out, x));
    pass(true, 0.0, [job = *this](double from_later, int64_t i) {
      const T factor = job.x[i];
      const double flow = job.upstream[i] + from_later;
      job.out[i] = static_cast<T>(job.out[i] * flow);
      return flow * factor;
    });
  });
}

template <class T>
template <Isa>
void ProductOfOthers<T>::run() const {
  const int64_t length = extents.length;
  if (extents.inner == 1 && length > together) {
    return parallel_for(extents.outer, grain_for(length + 8), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        others_in_row(out + row * length, x + row * length, length);
    });
  }
  for_each_lane_group(extents, [this](const auto& pass) {
    pass(false, T{1}, storing_earlier(out, x));
    pass(true, T{1}, [job = *this](T later, int64_t i) {
      const T factor = job.x[i];
      job.out[i] *= later;
      return later * factor;
    });
  });
}

REEL_INSTANTIATE_FLOATS(Scan)
REEL_INSTANTIATE(Scan<int64_t>)
REEL_INSTANTIATE_FLOATS(RunningProductGradient)
REEL_INSTANTIATE_FLOATS(ProductOfOthers)

}  // namespace reel::kernels
