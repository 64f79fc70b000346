#include <reel/kernels/normalization.hpp>
#include <reel/kernels/reduce.hpp>
#include <reel/kernels/unary_functions.hpp>

#include "rows.hpp"

namespace reel::kernels {

namespace {

template <class T>
[[gnu::always_inline]] inline Vec<T> load_or(const T* values, int64_t i, int64_t n, T absent) {
  return values != nullptr ? Vec<T>::load(values + i, n) : Vec<T>(absent);
}

/// Rows to a band: few enough to stay in cache, and enough that the bands' sums take little room.
/// A few long rows still make two.
int64_t band_height(int64_t rows, int64_t columns) {
  return lesser(greater_of(grain_for(2 * columns), lesser(divide_up(rows, 2), 16)), 256);
}

/// Calls `body(first_row, end_row, sums)` for each band, on all threads, and adds up the two rows
/// of `columns` sums that each leaves.
template <class T, class Body>
void sum_over_bands(T* totals, int64_t rows, int64_t columns, const Body& body) {
  const int64_t height = band_height(rows, columns);
  const int64_t bands = divide_up(rows, height);
  const Scratch<T> sums(bands * 2 * columns);
  parallel_for(bands, grain_for(2 * height * columns),
               [&](int64_t begin, int64_t end) __attribute__((flatten)) {
                 for (int64_t band = begin; band < end; ++band) {
                   body(band * height, lesser((band + 1) * height, rows),
                        &sums[band * 2 * columns]);
                 }
               });
  Reduce<Reduction::sum, T>{totals, sums.data(), 1, bands, 2 * columns}.template run<target>();
}

/// Adds up `term(offset)` down one vector of columns of a band, in two chains.
template <class T, class Term>
[[gnu::always_inline]] inline Vec<T> sum_down(int64_t first, int64_t end, int64_t columns,
                                              const Term& term) {
  Vec<T> even = 0;
  Vec<T> odd = 0;
  for (; first + 2 <= end; first += 2) {
    even += term(first * columns);
    odd += term((first + 1) * columns);
  }
  return even + (first < end ? odd + term(first * columns) : odd);
}

template <class Body>
void for_each_row(int64_t rows, int64_t columns, const Body& body) {
  parallel_for(
      rows, grain_for(columns + 16), [&](int64_t begin, int64_t end) __attribute__((flatten)) {
        const Body local = body;  // so that stores through its pointers cannot seem to change it
        for (int64_t row = begin; row < end; ++row) local(row * columns);
      });
}

}  // namespace

template <class T>
template <Isa>
void NormalizeRows<T>::run() const {
  using V = Vec<T>;
  parallel_for(rows, grain_for(2 * columns + 32),
               [this](int64_t begin, int64_t end) __attribute__((flatten)) {
                 const NormalizeRows job = *this;
                 const int64_t length = job.columns;
                 const T share = T{1} / length;
                 T* const means = job.statistics;
                 T* const inverses = job.statistics + job.rows;
                 // Each stage runs over a few rows, whose long chains of dependent steps then
                 // overlap.
                 for (int64_t first = begin; first < end; first += V::lanes) {
                   const int64_t last = lesser(first + V::lanes, end);
                   for (int64_t row = first; row < last; ++row) {
                     const auto values = [&](int64_t i, int64_t n) {
                       return V::load(job.x + row * length + i, n);
                     };
                     means[row] = job.centers ? sum_over<T>(length, values) / length : 0;
                   }
                   for (int64_t row = first; row < last; ++row) {
                     const V mean = means[row];
                     inverses[row] = sum_over<T>(length, [&](int64_t i, int64_t n) {
                       const V deviation = V::load(job.x + row * length + i, n) - mean;
                       return deviation * deviation;
                     });
                   }
                   (1 / sqrt(V::load(inverses + first, last - first) * share + job.epsilon))
                       .store(inverses + first, last - first);
                   for (int64_t row = first; row < last; ++row) {
                     const V mean = means[row];
                     const V inverse = inverses[row];
                     for_each_vector<T>(length, [&](int64_t i, int64_t n) {
                       const V normal = (V::load(job.x + row * length + i, n) - mean) * inverse;
                       fma(normal, load_or<T>(job.scale, i, n, 1), load_or<T>(job.offset, i, n, 0))
                           .store(job.out + row * length + i, n);
                     });
                   }
                 }
               });
}

template <class T>
template <Isa>
void NormalizeRowsGradient<T>::run() const {
  using V = Vec<T>;
  sum_over_bands(
      this->for_weights, this->rows, this->columns, [this](int64_t first, int64_t end, T* sums) {
        const NormalizeRowsGradient job = *this;
        const int64_t length = job.columns;
        const T share = T{1} / length;
        for (int64_t i = 0; i < 2 * length; ++i) sums[i] = 0;
        for (int64_t row = first; row < end; ++row) {
          const V center = job.mean[row];
          const V inverse = job.inverse_deviation[row];
          const auto normal = [&](int64_t i, int64_t n) {
            return (V::load(job.x + row * length + i, n) - center) * inverse;
          };
          const auto given = [&](int64_t i, int64_t n) {
            return V::load(job.upstream + row * length + i, n);
          };
          const auto scaled = [&](int64_t i, int64_t n) {
            return given(i, n) * load_or<T>(job.scale, i, n, 1);
          };
          T totals[2];
          sums_over(totals, length, [&](int64_t i, int64_t n, V* into) {
            into[0] = scaled(i, n);
            into[1] = into[0] * normal(i, n);
          });
          const V shift = job.centers ? totals[0] * share : 0;
          const V slope = totals[1] * share;
          for_each_vector<T>(length, [&](int64_t i, int64_t n) {
            const V g = given(i, n);
            const V z = normal(i, n);
            ((scaled(i, n) - shift - z * slope) * inverse).store(job.for_x + row * length + i, n);
            fma(g, z, V::load(sums + i, n)).store(sums + i, n);
            (g + V::load(sums + length + i, n)).store(sums + length + i, n);
          });
        }
      });
}

// Each band is centred on its own mean while it is in cache; the bands then merge in double.
template <class T>
template <Isa>
void ColumnMoments<T>::run() const {
  using V = Vec<T>;
  const int64_t height = band_height(rows, columns);
  const int64_t bands = divide_up(rows, height);
  const Scratch<T> means(bands * columns);
  const Scratch<T> squares(bands * columns);
  parallel_for(
      bands, grain_for(height * columns), [&](int64_t begin, int64_t end) __attribute__((flatten)) {
        for (int64_t band = begin; band < end; ++band) {
          const int64_t first = band * height;
          const int64_t last = lesser(first + height, rows);
          for_each_vector<T>(columns, [&](int64_t i, int64_t n) {
            const auto value = [&](int64_t start) { return V::load(x + start + i, n); };
            const V center = sum_down<T>(first, last, columns, value) / (last - first);
            const auto square = [&](int64_t start) {
              return (value(start) - center) * (value(start) - center);
            };
            center.store(&means[band * columns + i], n);
            sum_down<T>(first, last, columns, square).store(&squares[band * columns + i], n);
          });
        }
      });

  const Scratch<double> totals(2 * columns);
  double* __restrict center = totals.data();
  double* __restrict spread = center + columns;
  const int64_t width = columns;
  for (int64_t i = 0; i < width; ++i) center[i] = spread[i] = 0;
  for (int64_t band = 0; band < bands; ++band) {
    const auto count = static_cast<double>(lesser(height, rows - band * height));
    const double weight = count / (band * height + count);
    for (int64_t i = 0; i < width; ++i) {
      const double gap = means[band * width + i] - center[i];
      center[i] += gap * weight;
      spread[i] += squares[band * width + i] + gap * gap * weight * (band * height);
    }
  }
  for (int64_t i = 0; i < width; ++i) {
    mean[i] = static_cast<T>(center[i]);
    variance[i] = static_cast<T>(spread[i] / rows);
  }
}

template <class T>
template <Isa>
void NormalizeColumns<T>::run() const {
  using V = Vec<T>;
  for_each_row(rows, columns, [job = *this](int64_t start) {
    for_each_vector<T>(job.columns, [&](int64_t i, int64_t n) {
      const V factor = V::load(job.inverse_deviation + i, n) * load_or<T>(job.scale, i, n, 1);
      V y = fma(V::load(job.x + start + i, n) - V::load(job.mean + i, n), factor,
                load_or<T>(job.offset, i, n, 0));
      if (job.addend != nullptr) y += V::load(job.addend + start + i, n);
      (job.relu ? Relu::value(y) : y).store(job.out + start + i, n);
    });
  });
}

template <class T>
template <Isa>
void NormalizeColumnsGradient<T>::run() const {
  using V = Vec<T>;
  const NormalizeColumnsGradient job = *this;
  const int64_t width = job.columns;
  const T* const behind = job.rectified != nullptr ? job.for_sum : job.upstream;
  sum_over_bands(job.for_weights, job.rows, width, [=](int64_t first, int64_t end, T* sums) {
    if (job.rectified != nullptr) {
      for_each_vector<T>((end - first) * width, [&](int64_t i, int64_t n) {
        const int64_t at = first * width + i;
        __builtin_prefetch(job.x + at);
        Relu::gradient(V::load(job.upstream + at, n), V::load(job.rectified + at, n))
            .store(job.for_sum + at, n);
      });
    }
    for_each_vector<T>(width, [&](int64_t i, int64_t n) {
      const V center = V::load(job.mean + i, n);
      const auto given = [&](int64_t start) { return V::load(behind + start + i, n); };
      const auto product = [&](int64_t start) {
        return given(start) * (V::load(job.x + start + i, n) - center);
      };
      (sum_down<T>(first, end, width, product) * V::load(job.inverse_deviation + i, n))
          .store(sums + i, n);
      sum_down<T>(first, end, width, given).store(sums + width + i, n);
    });
  });

  const Scratch<T> terms(3 * width);
  T* const factors = terms.data();
  T* const shifts = factors + width;
  T* const slopes = shifts + width;
  for (int64_t i = 0; i < width; ++i) {
    factors[i] = job.inverse_deviation[i] * (job.scale != nullptr ? job.scale[i] : 1);
    shifts[i] = job.for_weights[width + i] / job.rows;
    slopes[i] = job.for_weights[i] * job.inverse_deviation[i] / job.rows;
  }
  for_each_row(job.rows, width, [=](int64_t start) {
    for_each_vector<T>(width, [&](int64_t i, int64_t n) {
      V g = V::load(behind + start + i, n);
      if (job.own_moments) {
        g -= fma(V::load(job.x + start + i, n) - V::load(job.mean + i, n), V::load(slopes + i, n),
                 V::load(shifts + i, n));
      }
      (g * V::load(factors + i, n)).store(job.for_x + start + i, n);
    });
  });
}

REEL_INSTANTIATE_FLOATS(NormalizeRows)
REEL_INSTANTIATE_FLOATS(NormalizeRowsGradient)
REEL_INSTANTIATE_FLOATS(ColumnMoments)
REEL_INSTANTIATE_FLOATS(NormalizeColumns)
REEL_INSTANTIATE_FLOATS(NormalizeColumnsGradient)

}  // namespace reel::kernels
