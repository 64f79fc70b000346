#include <algorithm>
#include <atomic>
#include <limits>
#include <reel/internal/option_ranges.hpp>
#include <reel/training/dataset.hpp>

#include "data/gather.hpp"
#include "data/pipeline.hpp"
#include "data/prefetch.hpp"

namespace reel {

using detail::drawing_from;
using detail::IndexSampler;
using detail::Pipeline;
using detail::stage_generator;
using detail::Table;
using detail::upstream;

namespace {

using Pass = Dataset::Pass;
using Reader = Dataset::Reader;
using MaybeBatch = std::optional<Batch>;

constexpr int64_t unlimited = std::numeric_limits<int64_t>::max();

int64_t divide_rounding_up(int64_t count, int64_t by) {
  return count > 0 ? (count - 1) / by + 1 : 0;
}

template <class Function>
void require_function(std::string_view caller, const Function& function) {
  if (!function) fail<ValueError>("{}: the function is empty", caller);
}

Pipeline pipeline_of(const Table& table, bool sharded = false) {
  return {[table](const Pass& pass) { return table.read_samples(pass); }, table.size, sharded,
          /*endless=*/false, table};
}

/// A pipeline that `open` makes from `source`, and so is as sharded and as endless as that.
Pipeline derived(const Dataset& source, std::optional<int64_t> size,
                 std::function<Reader(const Pass&)> open) {
  return {std::move(open), size, source.is_sharded(), source.is_endless()};
}

/// The pipeline whose passes are `wrap(reader of source, this stage's generator)`.
template <class Wrap>
Pipeline stage(const Dataset& source, std::optional<int64_t> size, const Wrap& wrap) {
  return derived(source, size, [source, wrap](const Pass& pass) -> Reader {
    return wrap(source.read(upstream(pass)), stage_generator(pass));
  });
}

/// Gives each pass the sampler that `options` asks for.
auto samplers_for(const ShuffleOptions& options) {
  std::optional<uint64_t> seed = options.seed;
  if (!seed && !options.reshuffle_each_iteration) seed = random::default_generator().bits();
  return [seed, reshuffle = options.reshuffle_each_iteration](const Pass& pass) {
    const auto round = static_cast<uint64_t>(reshuffle ? pass.index : 0);
    return IndexSampler((seed ? random::Generator{*seed, round} : stage_generator(pass)).bits());
  };
}

Reader shuffled(Reader next, size_t capacity, IndexSampler sampler) {
  return [next = std::move(next), capacity, sampler,
          buffer = std::vector<Batch>()]() mutable -> MaybeBatch {
    while (buffer.size() < capacity) {
      MaybeBatch element = next();
      if (!element) break;
      buffer.push_back(std::move(*element));
    }
    if (buffer.empty()) return std::nullopt;
    std::swap(buffer[sampler.below(buffer.size())], buffer.back());
    Batch drawn = std::move(buffer.back());
    buffer.pop_back();
    return drawn;
  };
}

}  // namespace

struct Dataset::State {
  explicit State(Pipeline made) : pipeline(std::move(made)) {}

  const Pipeline pipeline;
  std::atomic<int64_t> passes_begun = 0;
};

Dataset::Dataset(Pipeline pipeline) : state_(std::make_shared<State>(std::move(pipeline))) {}

Dataset Dataset::from_tensor_slices(TensorGroup x, TensorGroup y, TensorGroup sample_weight) {
  const Batch all{std::move(x), std::move(y), std::move(sample_weight)};
  return Dataset(pipeline_of({.size = all.size(), .tensors = all}));
}

Dataset Dataset::from_function(int64_t size, std::function<Batch(int64_t)> element) {
  require_at_least({"from_function", "size"}, size, 0);
  require_function("from_function", element);
  return Dataset(pipeline_of({.size = size, .element = std::move(element)}));
}

Dataset Dataset::from_generator(Reader next) {
  require_function("from_generator", next);
  return from_reader([next = std::move(next)] { return next; });
}

Dataset Dataset::from_reader(std::function<Reader()> open) {
  require_function("from_reader", open);
  return Dataset({[open = std::move(open)](const Pass& pass) -> Reader {
    random::Generator generator = stage_generator(pass);
    Reader next = drawing_from(generator, open);
    // Dropping the user's reader at its end closes its file, and spares it any further call.
    return [next = std::move(next), generator]() mutable {
      MaybeBatch element = next ? drawing_from(generator, next) : std::nullopt;
      if (!element) next = nullptr;
      return element;
    };
  }});
}

Dataset Dataset::map(std::function<Batch(const Batch&)> function) const {
  require_function("map", function);
  return Dataset(stage(
      *this, size(), [function = std::move(function)](Reader next, random::Generator generator) {
        return [function, next = std::move(next), generator]() mutable -> MaybeBatch {
          const MaybeBatch element = next();
          if (!element) return std::nullopt;
          return drawing_from(generator, [&] { return function(*element); });
        };
      }));
}

Dataset Dataset::filter(std::function<bool(const Batch&)> keep) const {
  require_function("filter", keep);
  return Dataset(stage(
      *this, std::nullopt, [keep = std::move(keep)](Reader next, random::Generator generator) {
        return [keep, next = std::move(next), generator]() mutable {
          MaybeBatch element = next();
          while (element && !drawing_from(generator, [&] { return keep(*element); }))
            element = next();
          return element;
        };
      }));
}

Dataset Dataset::shuffle(int64_t buffer_size, const ShuffleOptions& options) const {
  require_at_least({"shuffle", "buffer_size"}, buffer_size, 1);
  const auto sampler_for = samplers_for(options);
  if (const auto& table = state_->pipeline.table) {
    Table permuted = *table;
    permuted.order = [source = *table, sampler_for](const Pass& pass) {
      std::vector<int64_t> rows = source.indices(upstream(pass));
      IndexSampler sampler = sampler_for(pass);
      for (size_t left = rows.size(); left > 1; --left) {
        std::swap(rows[left - 1], rows[sampler.below(left)]);
      }
      return rows;
    };
    return Dataset(pipeline_of(permuted, is_sharded()));
  }
  return Dataset(
      derived(*this, size(), [source = *this, buffer_size, sampler_for](const Pass& pass) {
        return shuffled(source.read(upstream(pass)), buffer_size, sampler_for(pass));
      }));
}

Dataset Dataset::batch(int64_t batch_size, const BatchOptions& options) const {
  require_at_least("batch_size", batch_size, 1);
  const int64_t smallest = options.drop_remainder ? batch_size : 1;
  std::optional<int64_t> batches = size();
  if (batches) batches = divide_rounding_up(*batches - smallest + 1, batch_size);

  if (const auto& table = state_->pipeline.table) {
    const int64_t count = table->size - table->size % smallest;
    return Dataset(derived(*this, batches, [source = *table, batch_size, count](const Pass& pass) {
      return source.read_batches(pass, batch_size, count);
    }));
  }
  return Dataset(stage(*this, batches, [=](Reader next, random::Generator /*unused*/) {
    return [next = std::move(next), batch_size, smallest]() -> MaybeBatch {
      std::vector<Batch> samples;
      while (std::ssize(samples) < batch_size) {
        MaybeBatch sample = next();
        if (!sample) break;
        samples.push_back(std::move(*sample));
      }
      if (std::ssize(samples) < smallest) return std::nullopt;
      return detail::stack_samples(samples);
    };
  }));
}

Dataset Dataset::prefetch(int64_t buffer_size) const {
  require_at_least({"prefetch", "buffer_size"}, buffer_size, 1);
  return Dataset(derived(*this, size(), [source = *this, buffer_size](const Pass& pass) {
    return detail::prefetched(source.read(pass), buffer_size);
  }));
}

Pipeline Dataset::select(int64_t first, int64_t stride, int64_t limit) const {
  const auto selected_of = [=](int64_t count) {
    return std::min(limit, divide_rounding_up(count - first, stride));
  };
  if (const auto& table = state_->pipeline.table) {
    Table part = *table;
    part.size = selected_of(table->size);
    part.order = [source = *table, count = part.size, first, stride](const Pass& pass) {
      const auto all = source.order ? source.order(pass) : std::vector<int64_t>();
      std::vector<int64_t> rows(count);
      for (int64_t i = 0; i < count; ++i) {
        rows[i] = source.order ? all[first + i * stride] : first + i * stride;
      }
      return rows;
    };
    return pipeline_of(part, is_sharded());
  }
  std::optional<int64_t> count = size();
  if (count) count = selected_of(*count);
  return stage(*this, count, [=](Reader next, random::Generator /*unused*/) {
    return [next = std::move(next), stride, gap = first, left = limit]() mutable -> MaybeBatch {
      if (left == 0) return std::nullopt;
      --left;
      while (gap > 0 && next()) --gap;
      gap = stride - 1;
      return next();
    };
  });
}

Dataset Dataset::shard(int64_t num_shards, int64_t index) const {
  require_at_least({"shard", "num_shards"}, num_shards, 1);
  if (index < 0 || index >= num_shards) {
    fail<ValueError>("shard: index is {}, but must be in [0, {})", index, num_shards);
  }
  Pipeline part = select(index, num_shards, unlimited);
  part.sharded = true;
  return Dataset(std::move(part));
}

Dataset Dataset::take(int64_t count) const {
  require_at_least({"take", "count"}, count, 0);
  Pipeline part = select(0, 1, count);
  part.endless = false;
  return Dataset(std::move(part));
}

Dataset Dataset::skip(int64_t count) const {
  require_at_least({"skip", "count"}, count, 0);
  return Dataset(select(count, 1, unlimited));
}

Dataset Dataset::repeat(std::optional<int64_t> count) const {
  const int64_t rounds = count.value_or(unlimited);
  require_at_least({"repeat", "count"}, rounds, 1);
  std::optional<int64_t> total = size();
  total = total && count && *total <= unlimited / rounds ? std::optional(*total * rounds)
                                                         : std::nullopt;
  const auto open = [source = *this, rounds, passes_each = count.value_or(1)](const Pass& pass) {
    return [source, rounds, first = pass.index * passes_each, seeds = stage_generator(pass),
            begun = int64_t{0}, next = Reader()]() mutable -> MaybeBatch {
      MaybeBatch element = next ? next() : std::nullopt;
      if (element || begun == rounds) return element;
      next = source.read({first + begun++, seeds.bits()});
      return next();  // an empty source ends here, and does not spin
    };
  };
  Pipeline repeated = derived(*this, total, open);
  repeated.endless |= !count;
  return Dataset(std::move(repeated));
}

std::optional<int64_t> Dataset::size() const { return state_->pipeline.size; }
bool Dataset::is_endless() const { return state_->pipeline.endless; }
bool Dataset::is_sharded() const { return state_->pipeline.sharded; }
Reader Dataset::read(const Pass& pass) const { return state_->pipeline.open(pass); }

Dataset::Iterator Dataset::begin() const {
  return Iterator(read({state_->passes_begun++, random::default_generator().bits()}));
}

}  // namespace reel
