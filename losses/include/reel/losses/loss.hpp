#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <reel/core/options.hpp>
#include <reel/losses/batch.hpp>
#include <string>
#include <string_view>

namespace reel {

class Loss;

namespace losses {

/// What becomes of the weighted losses of the samples. "sum_over_batch_size" and "mean" divide
/// their sum by the number that are not masked, and "mean_with_sample_weight" by their weights.
using Reduction =
    Choice<"reduction", "sum_over_batch_size", "mean", "mean_with_sample_weight", "sum", "none">;

/// The options that every loss has.
struct Options {
  Reduction reduction{};
  /// By default, Keras's name for the loss.
  std::string name{};
  /// The result's. By default float64 for float64 predictions, and float32 for all others.
  std::optional<DType> dtype{};
  REEL_OPTIONS(reduction, name, dtype)
};

/// The losses of a batch's samples, before they are weighted and reduced.
struct Unreduced {
  Tensor values{};
  /// The batch's mask, narrowed to the samples that the loss itself does not ignore.
  Tensor mask{};
};

/// Adds a number up over all replicas of a model, and gives each the total. With one of these, a
/// loss is a replica's share: the shares add up to the loss of the whole batch, as do their
/// gradients, however the batch is divided. All replicas make the same calls in the same order.
using ReplicaSum = std::function<double(double)>;

/// A function of `(y_true, y_pred)` that is not already a Loss.
template <class F>
concept PlainFunction = !std::is_base_of_v<Loss, F> &&
                        std::is_invocable_r_v<Tensor, const F&, const Tensor&, const Tensor&>;

}  // namespace losses

/// A loss with its options: a cheap, immutable handle that any number of threads may call.
///
/// The classes in reel::losses convert to it, as do Keras's names ("mse") and any function of
/// `(y_true, y_pred)` that gives a loss for each sample. By default it is undefined: no loss.
class Loss {
 public:
  using Function = std::function<Tensor(const Tensor& y_true, const Tensor& y_pred)>;

  /// All that makes one loss differ from another. A class of your own passes one to the
  /// constructor.
  struct Definition {
    /// What `config()` gives, apart from `options`.
    std::string class_name{};
    Config config = Config::object();
    losses::Options options{};
    /// The batch's `y_pred` and logits arrive as float32 or float64.
    std::function<losses::Unreduced(const losses::Batch&)> compute{};
    /// The axes of `y_pred` that `compute` takes away.
    Axes reduced_axes = -1;
  };

  Loss() = default;
  explicit Loss(Definition definition);
  /// A function's or class's name, or Keras's short form of it. "crossentropy" and "ce" choose
  /// among the three cross-entropies by shape. Throws ValueError for any other word.
  Loss(std::string_view identifier);
  Loss(const char* identifier) : Loss(std::string_view(identifier)) {}
  Loss(const std::string& identifier) : Loss(std::string_view(identifier)) {}
  template <losses::PlainFunction F>
  Loss(F function, const losses::Options& options = {})
      : Loss(wrapping(std::move(function), options)) {}

  /// The weighted and reduced loss. After an error, whose message names the loss, nothing has
  /// changed.
  Tensor operator()(const Tensor& y_true, const Tensor& y_pred, const Tensor& sample_weight = {},
                    const Tensor& mask = {}) const;
  Tensor operator()(const losses::Batch& batch, const losses::ReplicaSum& replica_sum = {}) const;
  /// The loss of each sample, with no weights applied.
  losses::Unreduced unreduced(const losses::Batch& batch) const;

  bool defined() const { return definition_ != nullptr; }
  const std::string& name() const { return definition().options.name; }
  losses::Reduction reduction() const { return definition().options.reduction; }

  /// {"class_name", "config"}, as Keras writes them; null for an undefined loss.
  Config config() const;
  /// Also takes a name. Throws ValueError, naming it, for an unknown class or option.
  static Loss from_config(const Config& config);
  /// Lets `from_config` find a class of your own, or a function of your own by its `name`.
  static void register_class(std::string class_name, std::function<Loss(const Config&)> make);

 private:
  static Definition wrapping(Function function, const losses::Options& options);
  const Definition& definition() const;

  std::shared_ptr<const Definition> definition_;
};

}  // namespace reel
