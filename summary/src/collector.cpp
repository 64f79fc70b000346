#include <reel/summary/collector.hpp>

#include "tags.hpp"

namespace reel::summary {

Collector::Scope::Scope(Collector& collector, std::string_view name)
    : prefix_(collector.prefix_), outer_length_(prefix_.size()) {
  prefix_ += as_prefix(name);
}

template <class Options, class Make>
Summary Collector::record(std::string_view name, Options options, const Make& make) {
  const std::string family = std::exchange(options.family, {});
  const std::string tag = make_tag(name, family, prefix_);
  Summary summary = make(tag, options);

  const Entry entry{tag.substr(as_prefix(family).size()), summary.values()[0]};
  if (options.collections.empty()) options.collections.emplace_back(default_collection);
  for (const std::string& key : options.collections) {
    Collection& collection = collections_[key];
    const auto [place, is_new] =
        collection.index_of_tag.try_emplace(tag, collection.entries.size());
    if (is_new) collection.entries.emplace_back();
    collection.entries[place->second] = entry;
  }
  return summary;
}

Summary Collector::scalar(std::string_view name, double value, const ScalarOptions& options) {
  return record(name, options,
                [&](auto& tag, auto& rest) { return summary::scalar(tag, value, rest); });
}

Summary Collector::scalar(std::string_view name, const Tensor& value,
                          const ScalarOptions& options) {
  return record(name, options,
                [&](auto& tag, auto& rest) { return summary::scalar(tag, value, rest); });
}

Summary Collector::histogram(std::string_view name, const Tensor& values,
                             const HistogramOptions& options) {
  return record(name, options,
                [&](auto& tag, auto& rest) { return summary::histogram(tag, values, rest); });
}

Summary Collector::image(std::string_view name, const Tensor& images, const ImageOptions& options) {
  return record(name, options,
                [&](auto& tag, auto& rest) { return summary::image(tag, images, rest); });
}

Summary Collector::text(std::string_view name, std::string_view text, const TextOptions& options) {
  return record(name, options,
                [&](auto& tag, auto& rest) { return summary::text(tag, text, rest); });
}

std::optional<Summary> Collector::merge_all(std::string_view key, std::string_view scope) const {
  const auto collection = collections_.find(key);
  if (collection == collections_.end()) return std::nullopt;
  const std::string prefix = as_prefix(scope);
  std::vector<Summary::Value> values;
  for (const Entry& entry : collection->second.entries) {
    if (entry.scoped_name.starts_with(prefix)) values.push_back(entry.value);
  }
  if (values.empty()) return std::nullopt;
  return Summary(std::move(values));
}

}  // namespace reel::summary
