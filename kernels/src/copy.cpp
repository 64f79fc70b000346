// Loops that move elements: selection and strided copies.
#include <reel/internal/element.hpp>
#include <reel/kernels/map.hpp>
#include <reel/kernels/short_copy.hpp>

#include "short_rows.hpp"

namespace reel::kernels {

namespace {

template <class T, int most_rows = Vec<T>::lanes, int most_columns = Vec<T>::lanes>
[[gnu::flatten]] void transpose_squares(const CopyMatrix& copy) {
  using V = Vec<T>;
  const auto* in = static_cast<const T*>(copy.in);
  auto* out = static_cast<T*>(copy.out);
  const int64_t in_stride = copy.in_column_stride;
  const int64_t out_stride = copy.out_row_stride;
  for_each_vector<T>(copy.rows, [&](int64_t row, int64_t rows) {
    for_each_vector<T>(copy.columns, [&](int64_t column, int64_t columns) {
      V square[V::lanes];
      REEL_UNROLL
      for (int i = 0; i < most_columns; ++i) {
        square[i] = i < columns ? V::load(in + (column + i) * in_stride + row, rows) : V(0);
      }
      transpose<T, most_columns>(square);
      REEL_UNROLL
      for (int i = 0; i < most_rows; ++i) {
        if (i < rows) square[i].store(out + (row + i) * out_stride + column, columns);
      }
    });
  });
}

/// A transpose to or from contiguous rows of a few elements. The long side's rows lie `stride`
/// apart.
template <class T, bool gives_short_rows>
[[gnu::flatten]] void transpose_short_rows(T* out, const T* in, int64_t count, int64_t length,
                                           int64_t stride) {
  using V = Vec<T>;
  with_few<T>(length, [&]<int few>(std::integral_constant<int, few>) {
    for_each_vector<T>(count, [&](int64_t first, int64_t n) {
      V columns[few];
      if constexpr (gives_short_rows) {
        REEL_UNROLL
        for (int j = 0; j < few; ++j) columns[j] = V::load(in + j * stride + first, n);
        store_interleaved<few>(columns, out + first * few, n);
      } else {
        load_interleaved<few>(columns, in + first * few, n);
        REEL_UNROLL
        for (int j = 0; j < few; ++j) columns[j].store(out + j * stride + first, n);
      }
    });
  });
}

/// For neighbours in each row of `out`, and in each column of `in`. Says whether it suits.
template <class T>
bool transpose_as_vectors(const CopyMatrix& copy) {
  constexpr int few = few_lanes<T>;
  auto* const out = static_cast<T*>(copy.out);
  const auto* const in = static_cast<const T*>(copy.in);
  if (copy.columns <= few && copy.out_row_stride == copy.columns) {
    transpose_short_rows<T, true>(out, in, copy.rows, copy.columns, copy.in_column_stride);
  } else if (copy.rows <= few && copy.in_column_stride == copy.rows) {
    transpose_short_rows<T, false>(out, in, copy.columns, copy.rows, copy.out_row_stride);
  } else if (copy.rows <= 2 || copy.columns <= 2) {
    return false;
  } else if (copy.rows <= few) {
    transpose_squares<T, few>(copy);
  } else if (copy.columns <= few) {
    transpose_squares<T, Vec<T>::lanes, few>(copy);
  } else {
    transpose_squares<T>(copy);
  }
  return true;
}

/// Writes `source_of(row)(column, count)` to each row of `out`, in whole vectors where it can.
template <class T, class SourceOf>
[[gnu::flatten]] void write_rows(const CopyMatrix copy, const SourceOf source_of) {
  constexpr int lanes = Vec<T>::lanes;
  T* out = static_cast<T*>(copy.out);
  int64_t row = 0;
  // The last vector of a row overlaps the one before, or else the next rows, which come later.
  if (const int64_t last = copy.columns - lanes; last >= 0) {
    for (; row < copy.rows; ++row, out += copy.out_row_stride) {
      const auto vector_at = source_of(row);
#pragma GCC unroll 4
      for (int64_t i = 0; i < last; i += lanes) vector_at(i, lanes).store(out + i);
      vector_at(last, lanes).store(out + last);
    }
  } else if (copy.out_row_stride == copy.columns) {
    for (; (copy.rows - row) * copy.columns >= lanes; ++row, out += copy.columns)
      source_of(row)(0, copy.columns).store(out);
  }
  for (; row < copy.rows; ++row, out += copy.out_row_stride)
    source_of(row)(0, copy.columns).store(out, copy.columns);
}

/// Rows of neighbouring elements, or of one element repeated, moved as vectors.
template <class T>
void copy_rows(CopyMatrix copy) {
  using V = Vec<T>;
  if (copy.in_row_stride == 0 && copy.out_row_stride == copy.columns && copy.columns < V::lanes &&
      copy.rows >= 4 * V::lanes) {
    // Copies of a short row make one long row, which fills its vectors.
    T* const out = static_cast<T*>(copy.out);
    const int64_t length = V::lanes * copy.columns;
    const int64_t whole = copy.rows / V::lanes;
    const int64_t rest = copy.rows % V::lanes * copy.columns;
    copy.rows = V::lanes;
    copy_rows<T>(copy);
    copy_rows<T>({out + length, length, 1, out, 0, 1, whole - 1, length, copy.dtype});
    return copy_rows<T>({out + whole * length, 0, 1, out, 0, 1, 1, rest, copy.dtype});
  }
  const auto* const in = static_cast<const T*>(copy.in);
  const int64_t stride = copy.in_row_stride;
  if (copy.in_column_stride == 0) {
    write_rows<T>(copy, [=](int64_t row) {
      return [value = V(in[row * stride])](int64_t, int64_t) { return value; };
    });
  } else {
    write_rows<T>(copy, [=](int64_t row) {
      return [from = in + row * stride](int64_t i, int64_t n) { return V::load(from + i, n); };
    });
  }
}

/// Writes each element twice, which as rows of two would leave most of each vector empty.
template <class T>
void double_up(T* __restrict out, const T* in, int64_t count) {
  for (int64_t i = 0; i < count; ++i) out[2 * i] = out[2 * i + 1] = in[i];
}

void copy_short_rows(const CopyMatrix job, int64_t size) {
  with_row_copier(job.columns * size, [job, size](const auto copy) {
#pragma GCC unroll 4
    for (int64_t row = 0; row < job.rows; ++row) {
      copy(static_cast<char*>(job.out) + row * job.out_row_stride * size,
           static_cast<const char*>(job.in) + row * job.in_row_stride * size);
    }
  });
}

/// Other short rows are copied a column at a time, in bands that stay in the cache.
template <class T>
void copy_columns(const CopyMatrix copy) {
  constexpr int64_t band = 256;
  for (int64_t first = 0; first < copy.rows; first += band) {
    const int64_t rows = lesser(band, copy.rows - first);
    for (int64_t j = 0; j < copy.columns; ++j) {
      const T* in =
          static_cast<const T*>(copy.in) + first * copy.in_row_stride + j * copy.in_column_stride;
      T* out = static_cast<T*>(copy.out) + first * copy.out_row_stride + j * copy.out_column_stride;
#pragma GCC unroll 4
      for (int64_t i = 0; i < rows; ++i) out[i * copy.out_row_stride] = in[i * copy.in_row_stride];
    }
  }
}

template <class T>
void copy_elements(const CopyMatrix copy) {
  const int64_t from = copy.in_column_stride;
  const int64_t to = copy.out_column_stride;
  for (int64_t row = 0; row < copy.rows; ++row) {
    const T* __restrict in = static_cast<const T*>(copy.in) + row * copy.in_row_stride;
    T* __restrict out = static_cast<T*>(copy.out) + row * copy.out_row_stride;
    if (to == 1 && from == 1) {
      __builtin_memcpy(out, in, copy.columns * sizeof(T));
    } else if (to == 1 && from == 0) {
      for (int64_t i = 0; i < copy.columns; ++i) out[i] = *in;
    } else if (to == 1 && from == 2) {
      for (int64_t i = 0; i < copy.columns; ++i) out[i] = in[2 * i];
    } else if (to == 1 && from == -1) {
      for (int64_t i = 0; i < copy.columns; ++i) out[i] = in[-i];
    } else {
      for (int64_t i = 0; i < copy.columns; ++i) out[i * to] = in[i * from];
    }
  }
}

}  // namespace

template <Isa>
void Select::run() const {
  with_bits_type(dtype, [&]<class T>() {
    const auto* flags = reinterpret_cast<const uint8_t*>(condition);
    const auto* if_true = static_cast<const T*>(x1);
    const auto* if_false = static_cast<const T*>(x2);
    auto* to = static_cast<T*>(out);
    for (int64_t i = 0, end = count; i < end; ++i) {
      const T a = if_true[i];
      const T b = if_false[i];
      to[i] = flags[i] != 0 ? a : b;
    }
  });
}

template <Isa>
void CopyMatrix::run() const {
  with_bits_type(dtype, [&]<class T>() {
    if (columns == 2 && in_row_stride == 1 && in_column_stride == 0 && out_row_stride == 2 &&
        out_column_stride == 1) {
      return double_up(static_cast<T*>(out), static_cast<const T*>(in), rows);
    }
    if (columns > 1 && columns * sizeof(T) <= short_row_bytes && in_column_stride == 1 &&
        out_column_stride == 1 && in_row_stride != 0) {
      return copy_short_rows(*this, sizeof(T));
    }
    if constexpr (sizeof(T) >= sizeof(float)) {
      using Float = std::conditional_t<sizeof(T) == sizeof(float), float, double>;
      const bool repeats_few = in_column_stride == 0 && columns <= few_lanes<Float>;
      const bool transposes = out_column_stride == 1 && in_row_stride == 1 &&
                              (repeats_few || (in_column_stride != 0 && in_column_stride != 1));
      if (transposes && lesser(rows, columns) > 1 && transpose_as_vectors<Float>(*this)) return;
      const bool is_narrow = columns <= 2 && rows > columns && in_row_stride != 0;
      if (out_column_stride == 1 && (in_column_stride == 0 || in_column_stride == 1) && !is_narrow)
        return copy_rows<Float>(*this);
    }
    if (columns < lesser(8, rows)) return copy_columns<T>(*this);
    copy_elements<T>(*this);
  });
}

REEL_INSTANTIATE(Select)
REEL_INSTANTIATE(CopyMatrix)

}  // namespace reel::kernels
