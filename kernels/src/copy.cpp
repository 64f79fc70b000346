// Loops that move elements: conversion, selection and strided copies.
#include <reel/internal/element.hpp>
#include <reel/kernels/map.hpp>

#include "vec.hpp"

namespace reel::kernels {

namespace {

/// Compilers vectorise loads of bytes, but not of bool.
template <class T>
using Loaded = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

/// `convert<int32_t>` of one vector. Compilers make slow code of its branches.
template <class T>
[[gnu::always_inline]] inline void saturate_vector(int32_t* to, const T* from) {
  using V = Vec<T>;
  using Integers [[gnu::vector_size(V::lanes * sizeof(int32_t))]] = int32_t;

  const V x = V::load(from);
  if (__builtin_expect(xsimd::all(abs(x) < 0x1p31), 1)) {
    const Integers whole = __builtin_convertvector(x.native(), Integers);
    __builtin_memcpy(to, &whole, sizeof(whole));
    return;
  }
  for (int i = 0; i < V::lanes; ++i) to[i] = convert<int32_t>(from[i]);
}

template <class To, class From>
[[gnu::always_inline]] inline void convert_run(To* __restrict to, const From* __restrict from,
                                               int64_t count) {
  int64_t done = 0;
  if constexpr (std::is_same_v<To, int32_t> && std::is_floating_point_v<From>) {
    constexpr int lanes = Vec<From>::lanes;
    if (count >= lanes) {
      for (; done + lanes < count; done += lanes) saturate_vector(to + done, from + done);
      return saturate_vector(to + count - lanes, from + count - lanes);
    }
  }
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<To, Float16> && std::is_floating_point_v<From>) {
    for (; done + 16 <= count; done += 16) {
      __m512 floats;
      for (int i = 0; i < 16; ++i) floats[i] = static_cast<float>(from[done + i]);
      _mm256_storeu_epi16(to + done, _mm512_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
    }
  }
  if constexpr (std::is_same_v<To, float> && std::is_same_v<From, Float16>) {
    for (; done + 16 <= count; done += 16)
      _mm512_storeu_ps(to + done, _mm512_cvtph_ps(_mm256_loadu_epi16(from + done)));
  }
#endif
  for (; done < count; ++done) to[done] = convert<To>(from[done]);
}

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
  for (int64_t row = 0; row < copy.rows; ++row) {
    const T* in = static_cast<const T*>(copy.in) + row * copy.in_row_stride;
    T* out = static_cast<T*>(copy.out) + row * copy.out_row_stride;
    if (copy.in_column_stride == 0) {
      const V value = *in;
      for_each_vector<T>(copy.columns, [&](int64_t i, int64_t n) { value.store(out + i, n); });
    } else {
      for_each_vector<T>(copy.columns,
                         [&](int64_t i, int64_t n) { V::load(in + i, n).store(out + i, n); });
    }
  }
}

/// Writes each element twice, which as rows of two would leave most of each vector empty.
template <class T>
void double_up(T* __restrict out, const T* in, int64_t count) {
  for (int64_t i = 0; i < count; ++i) out[2 * i] = out[2 * i + 1] = in[i];
}

/// Rows of `piece` to twice that many neighbouring bytes, such as pixels, each in two moves that
/// may overlap.
template <int64_t piece = 16>
void copy_short_rows(const CopyMatrix copy, int64_t size) {
  const int64_t last = copy.columns * size - piece;
  if constexpr (piece > 1) {
    if (last < 0) return copy_short_rows<piece / 2>(copy, size);
  }
#pragma GCC unroll 4
  for (int64_t row = 0; row < copy.rows; ++row) {
    const char* in = static_cast<const char*>(copy.in) + row * copy.in_row_stride * size;
    char* out = static_cast<char*>(copy.out) + row * copy.out_row_stride * size;
    __builtin_memcpy(out, in, piece);
    __builtin_memcpy(out + last, in + last, piece);
  }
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
void Convert::run() const {
  with_type(in_dtype, [&]<class From>() {
    with_type(out_dtype, [&]<class To>() {
      convert_run(static_cast<To*>(out), static_cast<const Loaded<From>*>(in), count);
    });
  });
}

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
    if (columns > 1 && columns * sizeof(T) <= 32 && in_column_stride == 1 &&
        out_column_stride == 1 && in_row_stride != 0) {
      return copy_short_rows(*this, sizeof(T));
    }
    if (columns <= 2 && rows > columns && in_row_stride != 0) return copy_columns<T>(*this);
    if constexpr (sizeof(T) >= sizeof(float)) {
      using Float = std::conditional_t<sizeof(T) == sizeof(float), float, double>;
      if (out_column_stride == 1) {
        if (in_column_stride == 0 || in_column_stride == 1) return copy_rows<Float>(*this);
        if (in_row_stride == 1 && rows > 2 && columns > 2) {
          constexpr int few = few_lanes<Float>;
          if (rows <= few) return transpose_squares<Float, few>(*this);
          if (columns <= few) return transpose_squares<Float, Vec<Float>::lanes, few>(*this);
          return transpose_squares<Float>(*this);
        }
      }
    }
    columns<8 && rows> columns ? copy_columns<T>(*this) : copy_elements<T>(*this);
  });
}

REEL_INSTANTIATE(Convert)
REEL_INSTANTIATE(Select)
REEL_INSTANTIATE(CopyMatrix)

}  // namespace reel::kernels
