#include "data/gather.hpp"

#include <algorithm>
#include <cstring>
#include <reel/core/threads.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/layout.hpp>

namespace reel::detail {

namespace {

constexpr int64_t bytes_per_task = int64_t{32} * 1024;
constexpr int64_t cache_line = 64;

struct RowCopy {
  std::byte* to;
  const std::byte* from;
  int64_t from_stride;
  int64_t row_bytes;
};

/// Copies each row in pieces of a fixed size, which cost a fraction of a call of memcpy. The last
/// piece overlaps the one before it.
template <int64_t piece>
void copy_rows(const RowCopy copy, const int64_t* rows, int64_t begin, int64_t end) {
  const int64_t last = copy.row_bytes - piece;
  for (int64_t i = begin; i < end; ++i) {
    std::byte* to = copy.to + i * copy.row_bytes;
    const std::byte* from = copy.from + rows[i] * copy.from_stride;
    // The processor cannot guess where the next shuffled row lies.
    const std::byte* next = copy.from + rows[std::min(i + 1, end - 1)] * copy.from_stride;
    for (int64_t at = 0; at < last; at += piece) {
      if constexpr (piece == cache_line) __builtin_prefetch(next + at);
      std::memcpy(to + at, from + at, piece);
    }
    std::memcpy(to + last, from + last, piece);
  }
}

bool rows_are_contiguous(const Tensor& all) {
  return all.is_contiguous() ||
         all.view(all.shape().without(0), all.strides().without(0)).is_contiguous();
}

Tensor row_of(const Tensor& all, int64_t row) {
  return all.view(all.shape().without(0), all.strides().without(0), row * all.strides()[0]);
}

TensorGroup stack_groups(std::span<const Batch> samples, TensorGroup Batch::* part,
                         std::string_view name) {
  const TensorGroup& first = samples[0].*part;
  Tensors stacked;
  for (const Tensor& like : first.all()) {
    stacked.push_back(
        like.defined()
            ? Tensor::uninitialized(like.shape().inserted(0, std::ssize(samples)), like.dtype())
            : Tensor());
  }
  for (int64_t row = 0; row < std::ssize(samples); ++row) {
    const TensorGroup& group = samples[row].*part;
    const auto both_or_neither = [](const Tensor& a, const Tensor& b) {
      return a.defined() == b.defined();
    };
    if (!std::ranges::equal(group.all(), first.all(), both_or_neither) ||
        !std::ranges::equal(group.names(), first.names())) {
      fail<ValueError>("batch: the samples differ in which tensors their {} holds", name);
    }
    for (size_t i = 0; i < stacked.size(); ++i) {
      if (!stacked[i].defined()) continue;
      const Tensor& tensor = group.all()[i];
      const Tensor& like = first.all()[i];
      if (tensor.spec() != like.spec()) {
        fail<ShapeError>(
            "batch: {} is {} {} in one sample and {} {} in another; they must be equal", name,
            like.dtype(), like.shape(), tensor.dtype(), tensor.shape());
      }
      copy_into(row_of(stacked[i], row), tensor);
    }
  }
  return {std::move(stacked), {first.names().begin(), first.names().end()}};
}

}  // namespace

Tensor gather_rows(const Tensor& all, std::span<const int64_t> rows) {
  const int64_t count = std::ssize(rows);
  Shape shape = all.shape();
  shape[0] = count;
  Tensor batch = Tensor::uninitialized(shape, all.dtype());
  if (batch.size() == 0) return batch;
  if (!rows_are_contiguous(all)) {
    for (int64_t i = 0; i < count; ++i) copy_into(row_of(batch, i), row_of(all, rows[i]));
    return batch;
  }
  const auto element = static_cast<int64_t>(size_of(all.dtype()));
  const RowCopy copy{static_cast<std::byte*>(batch.mutable_raw_data()),
                     static_cast<const std::byte*>(all.raw_data()), all.strides()[0] * element,
                     shape.product(1, shape.rank()) * element};
  const auto loop = copy.row_bytes >= cache_line ? copy_rows<cache_line>
                    : copy.row_bytes >= 16       ? copy_rows<16>
                    : copy.row_bytes >= 4        ? copy_rows<4>
                                                 : copy_rows<1>;
  parallel_for(count, bytes_per_task / copy.row_bytes,
               [&](int64_t begin, int64_t end) { loop(copy, rows.data(), begin, end); });
  return batch;
}

void prefetch_rows(const Tensor& all, std::span<const int64_t> rows) {
  const int64_t stride = all.strides()[0] * static_cast<int64_t>(size_of(all.dtype()));
  if (!all.is_contiguous() || stride > 4 * cache_line) return;
  const auto* first = static_cast<const std::byte*>(all.raw_data());
  for (const int64_t row : rows) {
    for (int64_t at = 0; at < stride; at += cache_line)
      __builtin_prefetch(first + row * stride + at, 0, 2);
  }
}

Batch only_sample(const Batch& batch) {
  return batch.map([](const Tensor& one) { return row_of(one, 0); });
}

Batch stack_samples(std::span<const Batch> samples) {
  return {stack_groups(samples, &Batch::x, "x"), stack_groups(samples, &Batch::y, "y"),
          stack_groups(samples, &Batch::sample_weight, "sample_weight")};
}

}  // namespace reel::detail
