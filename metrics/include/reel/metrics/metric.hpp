#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <reel/core/options.hpp>
#include <reel/losses/loss.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reel {

namespace metrics {

/// The options that every metric has.
struct Options {
  /// By default, Keras's name for the metric.
  std::string name{};
  /// The result's, if it is a float; by default float64. The state is always float64.
  std::optional<DType> dtype{};
  REEL_OPTIONS(name, dtype)
};

/// Which way a metric moves as a model improves.
enum class Direction : uint8_t { unspecified, up, down };

}  // namespace metrics

/// A running metric: a cheap handle whose copies share one state, for one thread at a time.
///
/// The classes in reel::metrics convert to it, as do Keras's names ("accuracy", "mae"), and a loss
/// or any function of `(y_true, y_pred)`, which gives its running mean. No tape records a metric,
/// and a call that throws leaves it unchanged.
class Metric {
 public:
  /// All that makes one metric differ from another. A class of your own passes one to the
  /// constructor.
  struct Definition {
    /// What `config()` gives, apart from `options`.
    std::string class_name{};
    Config config = Config::object();
    metrics::Options options{};
    metrics::Direction direction{};
    /// How many numbers the state has: in all or, if `per_column`, for each column of `y_pred`.
    size_t state_size = 0;
    bool per_column = false;
    /// Whether `update_state` takes `(values, sample_weight)`. The values arrive as `y_pred`.
    bool takes_values = false;
    /// Writes the state of one batch alone over `totals`, which are zeros.
    std::function<void(const losses::Batch& batch, std::span<double> totals)> measure{};
    /// The result for a state, which is empty if it is `per_column` and has seen nothing.
    std::function<Tensor(std::span<const double> state)> result{};
    /// Folds `other` into `state`, without throwing. By default it adds them.
    std::function<void(std::span<double> state, std::span<const double> other)> merge{};
  };

  explicit Metric(Definition definition);
  /// A class's or function's name, or Keras's short form of it, which becomes the metric's name.
  /// "accuracy" and "acc" choose among the binary, sparse and categorical accuracies by shape.
  /// Throws ValueError for any other word.
  Metric(std::string_view identifier);
  Metric(const char* identifier) : Metric(std::string_view(identifier)) {}
  Metric(const std::string& identifier) : Metric(std::string_view(identifier)) {}
  Metric(const Loss& loss, const metrics::Options& options = {});
  template <losses::PlainFunction F>
  Metric(F function, const metrics::Options& options = {})
      : Metric(Loss(std::move(function), {.name = options.name}), options) {}

  /// Counts a batch. For Mean and Sum the arguments are `(values, sample_weight)`.
  void update_state(const Tensor& y_true, const Tensor& y_pred = {},
                    const Tensor& sample_weight = {}) const;
  void update_state(const losses::Batch& batch) const;
  /// The value over all batches since the last reset.
  Tensor result() const;
  void reset_state() const;
  /// Adds the batches that `other` has seen. Throws ValueError unless it has the same class and
  /// options, apart from its name and dtype.
  void merge_state(const Metric& other) const;
  void merge_state(const std::vector<Metric>& others) const;

  /// The state as plain numbers, valid until it next changes. It is empty while a metric that
  /// learns its number of columns from the first batch has seen none.
  std::span<const double> state() const;
  /// These take what `state()` gave for a metric like this one. A wrong size is a ValueError.
  void set_state(std::span<const double> state) const;
  void merge_state(std::span<const double> state) const;

  /// The same metric with a fresh state of its own.
  Metric clone() const;
  /// The same metric, sharing this state, under another name.
  Metric renamed(std::string name) const;
  bool shares_state_with(const Metric& other) const { return state_ == other.state_; }

  const std::string& name() const { return definition_->options.name; }
  metrics::Direction direction() const { return definition_->direction; }

  /// {"class_name", "config"}, as Keras writes them; for "accuracy" and "acc", just that word.
  Config config() const;
  /// Also takes a name. Throws ValueError, naming it, for an unknown class or option.
  static Metric from_config(const Config& config);
  /// Lets `from_config` find a class of your own.
  static void register_class(std::string class_name, std::function<Metric(const Config&)> make);

 private:
  struct Ledger;
  void require_size(size_t size) const;

  std::shared_ptr<const Definition> definition_;
  std::shared_ptr<Ledger> state_;
};

using Metrics = std::vector<Metric>;

}  // namespace reel
