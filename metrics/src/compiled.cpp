#include "compiled.hpp"

#include <fmt/ranges.h>

#include <reel/internal/names.hpp>

namespace reel::detail {

namespace {

/// Calls `take(output, index)` for each of `tensors`.
template <class Take>
void match(std::string_view what, const PerOutput& tensors, const Names& names, const Take& take) {
  const bool by_name = !tensors.names().empty();
  if (!by_name && tensors.size() != 0 && tensors.size() != names.size()) {
    fail<ValueError>("{} has {} tensors, but there are {} outputs", what, tensors.size(),
                     names.size());
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    const size_t output = by_name ? position_of(names, tensors.names()[i]) : i;
    if (output == names.size()) {
      fail<ValueError>("{} names \"{}\", but the outputs are {}", what, tensors.names()[i],
                       fmt::join(names, ", "));
    }
    take(output, i);
  }
}

}  // namespace

void require_distinct(const Names& names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && position_of(names, names[i]) != i) {
      fail<ValueError>("two outputs are named \"{}\"", names[i]);
    }
  }
}

void require_output_count(size_t count, size_t expected) {
  if (count != expected)
    fail<ValueError>("y_pred has {} tensors, but there are {} outputs", count, expected);
}

Names output_names(const Names& listed, size_t count, const Names& given) {
  Names names = listed.size() == 1 && listed[0].empty() ? Names(count) : listed;
  require_output_count(count, names.size());
  for (size_t i = 0; i < count; ++i) {
    if (names[i].empty()) names[i] = given.empty() ? fmt::format("output_{}", i + 1) : given[i];
  }
  require_distinct(names);
  return names;
}

void gather(const Names& names, const PerOutput& y_true, const PerOutput& y_pred,
            const OutputExtras& extras, std::span<losses::Batch> batches) {
  const auto fill = [&](std::string_view what, const PerOutput& tensors,
                        Tensor losses::Batch::* member) {
    match(what, tensors, names,
          [&](size_t output, size_t i) { batches[output].*member = tensors[i]; });
  };
  fill("y_pred", y_pred, &losses::Batch::y_pred);
  fill("y_true", y_true, &losses::Batch::y_true);
  fill("sample_weights", extras.sample_weights, &losses::Batch::sample_weight);
  fill("masks", extras.masks, &losses::Batch::mask);
  if (extras.logits.empty()) return;
  if (extras.logits.size() != names.size()) {
    fail<ValueError>("logits has {} entries, but there are {} outputs", extras.logits.size(),
                     names.size());
  }
  match("y_pred", y_pred, names,
        [&](size_t output, size_t i) { batches[output].logits = extras.logits[i]; });
}

void Snapshot::take(const Metrics& metrics) {
  values_.clear();
  sizes_.clear();
  for (const Metric& metric : metrics) {
    const std::span<const double> state = metric.state();
    values_.append_range(state);
    sizes_.push_back(state.size());
  }
}

void Snapshot::restore(const Metrics& metrics) const {
  std::span<const double> rest = values_;
  for (size_t i = 0; i < metrics.size(); ++i) {
    metrics[i].set_state(rest.first(sizes_[i]));
    rest = rest.subspan(sizes_[i]);
  }
}

void Compiled::reset_state() const {
  for (const Metric& metric : stateful()) metric.reset_state();
}

void Compiled::mark() {
  built_when_marked_.reset();
  marked_.take(stateful());
  built_when_marked_ = built_;
}

void Compiled::roll_back() {
  if (!built_when_marked_) fail<ValueError>("roll_back: there is no mark to go back to");
  if (!*built_when_marked_) unbuild();
  marked_.restore(stateful());
}

void Compiled::unbuild() {
  built_ = false;
  metrics_.clear();
}

}  // namespace reel::detail
