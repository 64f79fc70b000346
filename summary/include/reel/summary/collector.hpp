#pragma once

#include <map>
#include <optional>
#include <reel/summary/summary.hpp>

namespace reel::summary {

/// Keeps the latest summary of each tag, in named collections, until they are merged and written.
///
/// Recording a tag again replaces its entry and keeps its place, so memory does not grow with the
/// number of steps. A collector belongs to one thread at a time.
class Collector {
 public:
  /// While one exists, names are put under it. Scopes nest, and end in reverse order.
  class [[nodiscard]] Scope {
   public:
    Scope(Collector& collector, std::string_view name);
    ~Scope() { prefix_.resize(outer_length_); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    std::string& prefix_;
    size_t outer_length_;
  };
  /// `const auto scope = summaries.scope("train");`
  Scope scope(std::string_view name) { return {*this, name}; }

  /// These make a summary as the free functions do, record it, and return it.
  Summary scalar(std::string_view name, double value, const ScalarOptions& options = {});
  Summary scalar(std::string_view name, const Tensor& value, const ScalarOptions& options = {});
  Summary histogram(std::string_view name, const Tensor& values,
                    const HistogramOptions& options = {});
  Summary image(std::string_view name, const Tensor& images, const ImageOptions& options = {});
  Summary text(std::string_view name, std::string_view text, const TextOptions& options = {});

  /// What the collection `key` holds, in order of first recording, or nothing if that is none.
  /// A `scope` keeps only what was recorded under it: "train" takes "train/loss", whatever its
  /// family, but not "training/loss".
  std::optional<Summary> merge_all(std::string_view key = default_collection,
                                   std::string_view scope = {}) const;
  /// Empties every collection.
  void clear() { collections_.clear(); }

 private:
  struct Entry {
    /// The tag, less the family at its start.
    std::string scoped_name;
    Summary::Value value;
  };
  struct Collection {
    std::vector<Entry> entries;
    std::map<std::string, size_t> index_of_tag;
  };

  template <class Options, class Make>
  Summary record(std::string_view name, Options options, const Make& make);

  std::string prefix_;
  std::map<std::string, Collection, std::less<>> collections_;
};

}  // namespace reel::summary
