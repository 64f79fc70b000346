#include <reel/kernels/attention.hpp>
#include <reel/kernels/map.hpp>

#include "rows.hpp"
#include "tile.hpp"

namespace reel::kernels {

namespace {

/// Some targets of one head, and how many sources the last of them may see.
struct Block {
  int64_t entry;
  int64_t head;
  int64_t first;
  int64_t rows;
  int64_t visible;
};

/// Short blocks skip more of a causal mask; tall ones use the packed keys more often.
template <class T>
int64_t block_height(const AttentionInputs<T>& in) {
  return lesser(in.targets, in.is_causal && in.targets <= 128 ? 16 : 2 * row_multiple);
}

template <class T>
Block block_at(const AttentionInputs<T>& in, int64_t entry, int64_t head, int64_t first) {
  const int64_t rows = lesser(block_height(in), in.targets - first);
  return {entry, head, first, rows, in.is_causal ? lesser(first + rows, in.sources) : in.sources};
}

template <class T>
int64_t heads_per_task(const AttentionInputs<T>& in) {
  // Packing a head's keys and values costs as much as a few more targets, and whole vectors of
  // them.
  return grain_for((in.targets + 2) * round_up(in.sources, 16) * (in.depth + in.value_depth + 32) /
                   16);
}

/// A head's keys or values, as the right side of products. They are packed unless only a target or
/// two use them, as in decoding.
template <class T>
class HeadMatrix {
 public:
  HeadMatrix(int64_t targets, int64_t depth, int64_t columns)
      : packs_(targets > 2),
        depth_(depth),
        columns_(columns),
        packed_(packs_ ? depth : 0, columns) {}

  void use(Matrix<T> matrix) {
    matrix_ = matrix;
    if (packs_) packed_.pack(matrix, depth_, columns_);
  }

  /// c = a · the first `depth` rows and `columns` columns.
  void multiply_part(T* c, int64_t c_stride, Matrix<T> a, int64_t rows, int64_t depth,
                     int64_t columns) const {
    if (packs_) return packed_.multiply_part(c, c_stride, a, rows, depth, columns);
    Gemm<T>{.c = c,
            .c_stride = c_stride,
            .a = a,
            .b = matrix_,
            .rows = rows,
            .columns = columns,
            .depth = depth,
            .serial = true}
        .template run<target>();
  }

 private:
  bool packs_;
  int64_t depth_;
  int64_t columns_;
  Matrix<T> matrix_{};
  PackedMatrix<T> packed_;
};

/// The attention weights of one block after another, for one head's keys.
template <class T>
class Weights {
 public:
  explicit Weights(const AttentionInputs<T>& in)
      : in_(in),
        stride_(round_up(in.sources, V::lanes) | V::lanes),
        keys_(in.targets, in.depth, in.sources),
        values_(block_height(in) * stride_) {}

  /// Whole vectors to a row, and an odd number of them, so that rows do not compete for cache sets.
  int64_t stride() const { return stride_; }
  Matrix<T> matrix() const { return {values_.data(), stride_, 1}; }

  void use_keys_of(int64_t entry, int64_t key_head) {
    keys_.use(in_.key.at(entry, key_head).transposed());
  }

  [[gnu::flatten]] void compute(const Block& block) {
    const Matrix<T> query = in_.query.at(block.entry, block.head).from(block.first, 0);
    keys_.multiply_part(values_.data(), stride_, query, block.rows, in_.depth, block.visible);
    for (int64_t row = 0; row < block.rows; row += V::lanes)
      take_softmax(block, row, lesser(V::lanes, block.rows - row));
  }

 private:
  using V = Vec<T>;

  /// Turns `count` rows of products into weights. What each row has only one of is found for all at
  /// once, in the lanes of a vector.
  void take_softmax(const Block& block, int64_t first, int64_t count) const {
    const int64_t length = round_up(block.visible, V::lanes);
    const auto for_each_row = [&, start = &values_[first * stride_],
                               stride = stride_](const auto& body) {
      for (int64_t row = 0; row < count; ++row) body(row, start + row * stride);
    };
    const bool has_extras = in_.bias.first.data != nullptr || in_.mask.first.data != nullptr;
    const V scale = in_.scale;
    V partials[V::lanes] = {};
    for_each_row([&](int64_t row, T* scores) {
      const int64_t seen =
          in_.is_causal ? lesser(block.first + first + row + 1, block.visible) : block.visible;
      V largest = -infinity<T>;
      for (int64_t i = 0; i < length; i += V::lanes) {
        const V score = where(V::first(seen - i), V::load(scores + i) * scale, -infinity<T>);
        score.store(scores + i);
        largest = larger_or_second(score, largest);
      }
      if (has_extras) {
        add_bias_and_mask(block, first + row, scores, seen);
        largest = largest_of(scores, length);
      }
      partials[row] = largest;
    });
    T shifts[V::lanes];
    const V largest = fold_each(partials, [](V a, V b) { return larger_or_second(a, b); });
    where(largest == -infinity<T>, 0, largest).store(shifts);

    for_each_row([&](int64_t row, T* scores) {
      const V shift = shifts[row];
      // In blocks, so that the error hardly grows with the length.
      constexpr int64_t at_once = 128 * V::lanes;
      V total = 0;
      for (int64_t start = 0; start < length; start += at_once) {
        V part = 0;
        for (int64_t i = start, end = lesser(start + at_once, length); i < end; i += V::lanes) {
          const V weight = exp_of_negative(V::load(scores + i) - shift);
          weight.store(scores + i);
          part += weight;
        }
        total += part;
      }
      partials[row] = total;
    });
    T shares[V::lanes];
    const V totals = fold_each(partials, [](V a, V b) { return a + b; });
    where(totals == 0, 0, 1 / totals).store(shares);

    for_each_row([&](int64_t row, T* scores) {
      const V share = shares[row];
      for (int64_t i = 0; i < length; i += V::lanes)
        (V::load(scores + i) * share).store(scores + i);
    });
  }

  void add_bias_and_mask(const Block& block, int64_t row, T* __restrict scores,
                         int64_t seen) const {
    if (in_.bias.first.data != nullptr) {
      const Matrix<T> bias = in_.bias.at(block.entry, block.head).from(block.first + row, 0);
      along(bias.column_stride, [&](int64_t step) {
        for (int64_t i = 0; i < seen; ++i) scores[i] += bias.data[i * step];
      });
    }
    if (in_.mask.first.data != nullptr) {
      const Matrix<bool> mask = in_.mask.at(block.entry, block.head).from(block.first + row, 0);
      const auto* flags = reinterpret_cast<const uint8_t*>(mask.data);
      along(mask.column_stride, [&](int64_t step) {
        for (int64_t i = 0; i < seen; ++i)
          scores[i] = flags[i * step] != 0 ? scores[i] : -infinity<T>;
      });
    }
  }

  /// Gives the loop a constant step where it can, so that it vectorises.
  template <class Loop>
  static void along(int64_t step, const Loop& loop) {
    step == 1 ? loop(1) : loop(step);
  }

  const AttentionInputs<T> in_;
  int64_t stride_;
  HeadMatrix<T> keys_;
  Scratch<T> values_;
};

/// Turns the gradient of a block's weights into that of its products of queries and keys.
template <class T>
[[gnu::flatten]] void back_through_softmax(T* gradient, const Weights<T>& weights,
                                           const Block& block, T scale) {
  using V = Vec<T>;
  for (int64_t row = 0; row < block.rows; ++row, gradient += weights.stride()) {
    const T* p = weights.matrix().from(row, 0).data;
    const V expected = sum_over<T>(block.visible, [&](int64_t i, int64_t n) {
      return V::load(p + i) * V::load(gradient + i, n);
    });
    for_each_vector<T>(block.visible, [&](int64_t i, int64_t n) {
      (V::load(p + i) * (V::load(gradient + i, n) - expected) * scale).store(gradient + i);
    });
  }
}

}  // namespace

template <class T>
template <Isa>
void Attention<T>::run() const {
  // With few heads, each is cut into parts. These take turns at the blocks, to share a causal load.
  const int64_t height = block_height(in);
  const int64_t parts =
      lesser(divide_up(2 * num_threads(), in.batch * in.heads), divide_up(in.targets, height));
  const int64_t out_stride = in.heads * in.value_depth;
  parallel_for(in.batch * in.heads * parts, heads_per_task(in), [&](int64_t begin, int64_t end) {
    Weights<T> weights(in);
    HeadMatrix<T> values(in.targets, in.sources, in.value_depth);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t entry = task / parts / in.heads;
      const int64_t head = task / parts % in.heads;
      const int64_t key_head = head / (in.heads / in.key_heads);
      weights.use_keys_of(entry, key_head);
      values.use(in.value.at(entry, key_head));
      for (int64_t first = task % parts * height; first < in.targets; first += parts * height) {
        const Block block = block_at(in, entry, head, first);
        weights.compute(block);
        values.multiply_part(
            out + (entry * in.targets + first) * out_stride + head * in.value_depth, out_stride,
            weights.matrix(), block.rows, block.visible, in.value_depth);
      }
    }
  });
}

template <class T>
template <Isa>
void AttentionGradient<T>::run() const {
  const int64_t group = in.heads / in.key_heads;
  const int64_t height = block_height(in);
  parallel_for(in.batch * in.key_heads, heads_per_task(in), [&](int64_t begin, int64_t end) {
    Weights<T> weights(in);
    PackedMatrix<T> keys(in.sources, in.depth);
    PackedMatrix<T> values(in.value_depth, in.sources);
    PackedMatrix<T> block_rows(height, greater_of(in.depth, in.value_depth));
    const Scratch<T> scratch(height * weights.stride());
    const Matrix<T> for_scores{scratch.data(), weights.stride(), 1};
    // A head's sums stay compact while they grow, and go to their strided places once.
    const Scratch<T> key_sums(in.sources * in.depth);
    const Scratch<T> value_sums(in.sources * in.value_depth);

    for (int64_t task = begin; task < end; ++task) {
      const int64_t entry = task / in.key_heads;
      const int64_t key_head = task % in.key_heads;
      weights.use_keys_of(entry, key_head);
      keys.pack(in.key.at(entry, key_head), in.sources, in.depth);
      values.pack(in.value.at(entry, key_head).transposed(), in.value_depth, in.sources);
      __builtin_memset(key_sums.data(), 0, in.sources * in.depth * sizeof(T));
      __builtin_memset(value_sums.data(), 0, in.sources * in.value_depth * sizeof(T));

      for (int64_t head = key_head * group; head < (key_head + 1) * group; ++head) {
        for (int64_t first = 0; first < in.targets; first += height) {
          const Block block = block_at(in, entry, head, first);
          const Matrix<T> given = upstream.at(entry, head).from(first, 0);
          weights.compute(block);
          block_rows.pack(given, block.rows, in.value_depth);
          block_rows.multiply_into(value_sums.data(), in.value_depth, weights.matrix().transposed(),
                                   block.visible, true);

          values.multiply_part(scratch.data(), weights.stride(), given, block.rows, in.value_depth,
                               block.visible);
          back_through_softmax(scratch.data(), weights, block, in.scale);
          keys.multiply_part(
              for_query + ((entry * in.targets + first) * in.heads + head) * in.depth,
              in.heads * in.depth, for_scores, block.rows, block.visible, in.depth);
          block_rows.pack(in.query.at(entry, head).from(first, 0), block.rows, in.depth);
          block_rows.multiply_into(key_sums.data(), in.depth, for_scores.transposed(),
                                   block.visible, true);
        }
      }
      const auto deliver = [&](T* to, const T* sums, int64_t depth) {
        CopyMatrix{to + (entry * in.sources * in.key_heads + key_head) * depth,
                   in.key_heads * depth,
                   1,
                   sums,
                   depth,
                   1,
                   in.sources,
                   depth,
                   dtype_of<T>}
            .template run<target>();
      };
      deliver(for_key, key_sums.data(), in.depth);
      deliver(for_value, value_sums.data(), in.value_depth);
    }
  });
}

REEL_INSTANTIATE_FLOATS(Attention)
REEL_INSTANTIATE_FLOATS(AttentionGradient)

}  // namespace reel::kernels
