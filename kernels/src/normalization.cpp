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
  return lesser(greater_of(grain_for(2 * columns), lesser(divide_up(rows, 2), 16)), 128);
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

/// Goes down rows [first, end) with `count` sums for each vector of columns. `add(offset, column,
/// lanes, sums)` takes in one vector, and `finish(column, lanes, sums)` gets the totals. Four sets
/// of sums take turns, side by side where the rows are long enough and else row by row.
template <class T, int count, class Add, class Finish>
[[gnu::always_inline]] inline void sum_down(int64_t first, int64_t end, int64_t columns,
                                            const Add add, const Finish& finish) {
  using V = Vec<T>;
  constexpr int turns = 4;
  int64_t done = 0;
  for (; done + turns * V::lanes <= columns; done += turns * V::lanes) {
    V sums[turns][count] = {};
    for (int64_t row = first; row < end; ++row) {
      REEL_UNROLL
      for (int i = 0; i < turns; ++i)
        add(row * columns + done + i * V::lanes, done + i * V::lanes, V::lanes, sums[i]);
    }
    REEL_UNROLL
    for (int i = 0; i < turns; ++i) finish(done + i * V::lanes, V::lanes, sums[i]);
  }
  for_each_vector<T>(columns - done, [&](int64_t offset, int64_t n) {
    const int64_t column = done + offset;
    V sums[turns][count] = {};
    int64_t row = first;
    for (; row + turns <= end; row += turns) {
      REEL_UNROLL
      for (int i = 0; i < turns; ++i) add((row + i) * columns + column, column, n, sums[i]);
    }
    for (; row < end; ++row) add(row * columns + column, column, n, sums[0]);
    REEL_UNROLL
    for (int k = 0; k < count; ++k)
      sums[0][k] = (sums[0][k] + sums[1][k]) + (sums[2][k] + sums[3][k]);
    finish(column, n, sums[0]);
  });
}

/// Calls `body(offset, lanes, terms)` for each vector of a matrix, on all threads, where
/// `terms_of(column, lanes, terms)` gives `count` numbers for each column. Short rows go several as
/// one.
template <class T, int count, class TermsOf, class Body>
void map_with_column_terms(int64_t rows, int64_t columns, const TermsOf& terms_of,
                           const Body& body) {
  using V = Vec<T>;
  const int64_t length = columns * greater_of(lesser(256 / columns, rows / 16), 1);
  const int64_t stride = round_up(length, V::lanes);
  const Scratch<T> table(count * stride);
  for_each_vector<T>(columns, [&](int64_t i, int64_t n) {
    V terms[count];
    terms_of(i, n, terms);
    for (int k = 0; k < count; ++k) {
      for (int64_t start = 0; start < length; start += columns)
        terms[k].store(&table[k * stride + start + i], n);
    }
  });
  const int64_t size = rows * columns;
  parallel_for(
      size, length * grain_for(length), [&](int64_t begin, int64_t end) __attribute__((flatten)) {
        const Body local = body;  // so that stores through its pointers cannot seem to change it
        for (int64_t start = begin; start < end; start += length) {
          for_each_vector<T>(lesser(length, end - start),
                             [&local, start, stride, from = table.data()](int64_t i, int64_t n) {
                               V terms[count];
                               REEL_UNROLL
                               for (int k = 0; k < count; ++k)
                                 terms[k] = V::load(from + k * stride + i, n);
                               local(start + i, n, terms);
                             });
        }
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
  parallel_for(bands, grain_for(height * columns),
               [&](int64_t begin, int64_t end) __attribute__((flatten)) {
                 for (int64_t band = begin; band < end; ++band) {
                   const int64_t first = band * height;
                   const int64_t last = lesser(first + height, rows);
                   T* const center = &means[band * columns];
                   sum_down<T, 1>(
                       first, last, columns,
                       [values = x](int64_t at, int64_t, int64_t n, V* sum) {
                         *sum += V::load(values + at, n);
                       },
                       [&](int64_t i, int64_t n, const V* sum) {
                         (*sum / (last - first)).store(center + i, n);
                       });
                   sum_down<T, 1>(
                       first, last, columns,
                       [values = x, center](int64_t at, int64_t i, int64_t n, V* sum) {
                         const V deviation = V::load(values + at, n) - V::load(center + i, n);
                         *sum = fma(deviation, deviation, *sum);
                       },
                       [&](int64_t i, int64_t n, const V* sum) {
                         sum->store(&squares[band * columns + i], n);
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
  enum { center, factor, shift };
  const T floor = relu ? 0 : -infinity<T>;
  map_with_column_terms<T, 3>(
      rows, columns,
      [this](int64_t i, int64_t n, V* terms) {
        terms[center] = V::load(mean + i, n);
        terms[factor] = V::load(inverse_deviation + i, n) * load_or<T>(scale, i, n, 1);
        terms[shift] = load_or<T>(offset, i, n, 0);
      },
      [job = *this, floor](int64_t at, int64_t n, const V* terms) {
        V y = fma(V::load(job.x + at, n) - terms[center], terms[factor], terms[shift]);
        if (job.addend != nullptr) y += V::load(job.addend + at, n);
        larger_or_second(floor, y).store(job.out + at, n);
      });
}

template <class T>
template <Isa>
void NormalizeColumnsGradient<T>::run() const {
  using V = Vec<T>;
  const NormalizeColumnsGradient job = *this;
  const int64_t width = job.columns;
  const T* const behind = job.rectified != nullptr ? job.for_sum : job.upstream;
  const auto add = [job](int64_t at, int64_t i, int64_t n, V* sums) {
    V g = V::load(job.upstream + at, n);
    if (job.rectified != nullptr) {
      g = Relu::gradient(g, V::load(job.rectified + at, n));
      g.store(job.for_sum + at, n);
    }
    sums[0] = fma(g, V::load(job.x + at, n) - V::load(job.mean + i, n), sums[0]);
    sums[1] += g;
  };
  sum_over_bands(job.for_weights, job.rows, width, [&](int64_t first, int64_t end, T* totals) {
    sum_down<T, 2>(first, end, width, add, [&](int64_t i, int64_t n, const V* sums) {
      (sums[0] * V::load(job.inverse_deviation + i, n)).store(totals + i, n);
      sums[1].store(totals + width + i, n);
    });
  });

  enum { center, factor, shift, slope };
  map_with_column_terms<T, 4>(
      job.rows, width,
      [&](int64_t i, int64_t n, V* terms) {
        const V inverse = V::load(job.inverse_deviation + i, n);
        terms[center] = V::load(job.mean + i, n);
        terms[factor] = inverse * load_or<T>(job.scale, i, n, 1);
        terms[shift] = V::load(job.for_weights + width + i, n) / job.rows;
        terms[slope] = V::load(job.for_weights + i, n) * inverse / job.rows;
      },
      [job, behind](int64_t at, int64_t n, const V* terms) {
        V g = V::load(behind + at, n);
        if (job.own_moments)
          g -= fma(V::load(job.x + at, n) - terms[center], terms[slope], terms[shift]);
        (g * terms[factor]).store(job.for_x + at, n);
      });
}

REEL_INSTANTIATE_FLOATS(NormalizeRows)
REEL_INSTANTIATE_FLOATS(NormalizeRowsGradient)
REEL_INSTANTIATE_FLOATS(ColumnMoments)
REEL_INSTANTIATE_FLOATS(NormalizeColumns)
REEL_INSTANTIATE_FLOATS(NormalizeColumnsGradient)

}  // namespace reel::kernels
