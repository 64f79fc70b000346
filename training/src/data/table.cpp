#include <algorithm>
#include <numeric>

#include "data/gather.hpp"
#include "data/pipeline.hpp"

namespace reel::detail {

namespace {

/// One pass over a table.
class Cursor {
 public:
  Cursor(const Table& table, const Pass& pass)
      : table_(table),
        rows_(table.order ? table.order(pass) : std::vector<int64_t>()),
        seed_(stage_generator(pass).bits()) {}

  Batch sample(int64_t position) const {
    const int64_t row = table_.order ? rows_[position] : position;
    if (!table_.element) return only_sample(table_.tensors.slice(row, row + 1));
    random::Generator generator = random::Generator{seed_, static_cast<uint64_t>(row)}.split();
    return drawing_from(generator, [&] { return table_.element(row); });
  }

  Batch batch(int64_t begin, int64_t end) const {
    if (table_.element) {
      std::vector<Batch> samples;
      for (int64_t position = begin; position < end; ++position)
        samples.push_back(sample(position));
      return stack_samples(samples);
    }
    if (!table_.order) return table_.tensors.slice(begin, end);
    const std::span rows(rows_.data() + begin, rows_.data() + end);
    const std::span upcoming(rows_.data() + end, std::min(end - begin, table_.size - end));
    return table_.tensors.map([&](const Tensor& all) {
      Tensor gathered = gather_rows(all, rows);
      prefetch_rows(all, upcoming);
      return gathered;
    });
  }

 private:
  Table table_;
  std::vector<int64_t> rows_;
  uint64_t seed_;
};

}  // namespace

std::vector<int64_t> Table::indices(const Pass& pass) const {
  if (order) return order(pass);
  std::vector<int64_t> rows(size);
  std::ranges::iota(rows, 0);
  return rows;
}

Reader Table::read_samples(const Pass& pass) const {
  return [cursor = Cursor(*this, pass), count = size,
          position = int64_t{0}]() mutable -> std::optional<Batch> {
    if (position == count) return std::nullopt;
    return cursor.sample(position++);
  };
}

Reader Table::read_batches(const Pass& pass, int64_t batch_size, int64_t count) const {
  return [cursor = Cursor(*this, pass), batch_size, count,
          position = int64_t{0}]() mutable -> std::optional<Batch> {
    if (position == count) return std::nullopt;
    const int64_t begin = position;
    position += std::min(batch_size, count - position);
    return cursor.batch(begin, position);
  };
}

}  // namespace reel::detail
