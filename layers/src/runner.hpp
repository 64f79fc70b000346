// Calling a layer: eagerly, or on placeholders as one node of a graph.
#pragma once

#include <functional>
#include <reel/core/call.hpp>
#include <reel/internal/replay.hpp>
#include <reel/layers/layer.hpp>

namespace reel::detail {

/// A layer applied to placeholders. Its `inputs()` are the layer's own, then the masks, the initial
/// state and the attention mask, which may be undefined.
class LayerCall final : public Call {
 public:
  LayerCall(Layer layer, std::span<const Tensor> inputs, const CallOptions& options);

  std::string_view name() const override { return layer_.name(); }
  Config attributes() const override;
  Tensors run(std::span<const Tensor> arguments) const override { return apply(arguments); }

  /// `run`, with no allocation for one result.
  TensorPack apply(std::span<const Tensor> arguments) const;

  const Layer& layer() const { return layer_; }
  size_t input_count() const { return input_count_; }
  size_t mask_count() const { return mask_count_; }
  bool has_tensor_options() const { return has_tensor_options_; }

  /// The shapes and dtypes of the results.
  std::vector<Spec> output_specs;

 private:
  Layer layer_;
  size_t input_count_;
  size_t mask_count_;
  /// The options that are not tensors.
  CallOptions settings_;
  bool has_tensor_options_;
};

/// The CallOptions that `LayerCall::attributes` describes.
CallOptions call_options_from(const Config& attributes);

/// Is told of each layer that returns while shapes are inferred.
using LayerObserver = std::function<void(const Layer& layer, const TensorPack& outputs)>;

class LayerRunner {
 public:
  static TensorPack run(const Layer& layer, std::span<const Tensor> inputs,
                        const CallOptions& options);
  /// Builds the layer, and gives placeholders for its results.
  static Tensors trace(const Layer& layer, std::span<const Tensor> inputs,
                       const CallOptions& options);
  /// Runs a built layer on placeholders of known sizes, for `observer` to watch.
  static void observe(const Layer& layer, std::span<const Tensor> inputs,
                      const LayerObserver& observer);
  /// This thread's context as it is now, for recompute_grad; null if there is none.
  static std::unique_ptr<Surroundings> surroundings();

 private:
  class Snapshot;

  static TensorPack run_outermost(const Layer& layer, std::span<const Tensor> inputs,
                                  const CallOptions& options, CallContext& context);
  static TensorPack run_within(const Layer& layer, std::span<const Tensor> inputs,
                               const CallOptions& options, CallContext& context);
  static TensorPack invoke(const Layer& layer, std::span<const Tensor> inputs,
                           const CallOptions& options, CallContext& context);
};

/// A placeholder for each spec.
Tensors placeholders_of(std::span<const Spec> specs);

}  // namespace reel::detail
