// What the layers of one forward pass share.
#pragma once

#include <functional>
#include <optional>
#include <reel/core/generator.hpp>
#include <reel/layers/tensor_pack.hpp>

namespace reel {

namespace detail {
class LayerRunner;
struct ContextNotes;
}  // namespace detail

/// The arguments of one call of a layer, besides its inputs.
struct CallOptions {
  /// The mode of this layer and those within it. By default that of the call around it, which for
  /// the outermost is inference. Given in a functional graph, it holds whenever the graph runs.
  std::optional<bool> training{};
  /// For each input in turn, false where a step is padding. It replaces the input's own mask,
  /// unless it is undefined.
  TensorPack mask{};
  /// For recurrent layers: h, and for an LSTM then c.
  TensorPack initial_state{};
  /// For attention: [batch, targets, sources], false where a target may not attend to a source.
  Tensor attention_mask{};
  /// For attention: whether the weights of the sources are a second output.
  bool return_attention_scores = false;
  /// For attention: whether target i attends only to the sources up to i.
  bool use_causal_mask = false;
  /// For recurrent layers: false runs the masked steps too. A sequence of results keeps the mask.
  bool skip_masked_steps = true;
};

/// The differentiable sum of a tensor over all the replicas that train one model.
using SumAcrossReplicas = std::function<Tensor(const Tensor&)>;

struct ContextOptions {
  bool training = false;
  /// Holds changes of state back until `commit`. Otherwise each outermost call commits on return.
  bool defer_updates = false;
  /// Whether softmax and sigmoid activations note their `logits`.
  bool keep_logits = false;
  /// For synchronized batch normalization; null with one replica. It must outlive the context.
  const SumAcrossReplicas* sum_across_replicas = nullptr;
};

/// The tensor that a layer's last activation turned into probabilities.
struct Logits {
  enum class Kind : uint8_t { none, softmax, sigmoid };
  Kind kind = Kind::none;
  /// Undefined for `none`. A softmax ran along its last axis.
  Tensor values{};
};

/// What travels beside the tensors in one forward pass: the mode, masks, extra losses, logits and
/// changes of state.
///
/// While one exists, every layer called on its thread shares it. Make one for each step. A layer
/// called outside any gets one for the length of that call.
class CallContext {
 public:
  explicit CallContext(const ContextOptions& options = {});
  /// Drops the changes that were not committed.
  ~CallContext();
  CallContext(const CallContext&) = delete;
  CallContext& operator=(const CallContext&) = delete;

  /// The mode of the layer that is running.
  bool training() const { return options_.training; }
  /// The options with which the layer that is running was called.
  const CallOptions& arguments() const { return *arguments_; }
  /// Whether the tensors are placeholders, because only the shapes of the results are wanted.
  bool is_tracing() const { return tracing_; }
  const SumAcrossReplicas* sum_across_replicas() const { return options_.sum_across_replicas; }

  /// The mask beside `tensor`, or an undefined tensor. It is bool, with the leading axes of
  /// `tensor`, and false at padding.
  Tensor mask(const Tensor& tensor) const;
  /// Does nothing if `mask` is undefined.
  void set_mask(const Tensor& tensor, const Tensor& mask);

  bool keeps_logits() const { return options_.keep_logits; }
  /// What lies behind `probabilities`, if they came straight from a layer's softmax or sigmoid.
  Logits logits(const Tensor& probabilities) const;
  /// Does nothing unless `keeps_logits`.
  void set_logits(const Tensor& probabilities, Logits logits);

  /// Adds the sum of `loss` to what training minimizes.
  void add_loss(const Tensor& loss);
  /// The scalars from `add_loss` and from activity regularizers; the latter are divided by the
  /// batch size. The weights' own penalties are `Layer::regularization_losses`.
  std::span<const Tensor> losses() const;

  /// Has `variable` take `value` at the next commit. Throws ShapeError if the shape differs.
  void update(const Variable& variable, const Tensor& value);
  /// The value that `variable` will have after the next commit, as a constant.
  Tensor updated(const Variable& variable) const;
  /// A generator for this call alone, drawn from a state that `LayerBase::add_generator` made.
  random::Generator draw(const Variable& generator);
  /// Makes all the updates so far.
  void commit();

 private:
  friend class detail::LayerRunner;
  detail::ContextNotes& notes();

  ContextOptions options_;
  const CallOptions* arguments_;
  CallContext* outer_;
  /// Made on first use, so that a pass with nothing to note pays for none of it.
  detail::ContextNotes* notes_ = nullptr;
  bool within_layer_ = false;
  bool tracing_ = false;
};

}  // namespace reel
