// The CallContext as recompute_grad needs it: see reel/internal/replay.hpp.
#include <algorithm>

#include "context_notes.hpp"
#include "runner.hpp"

namespace reel::detail {

class LayerRunner::Snapshot final : public Surroundings {
 public:
  explicit Snapshot(CallContext& context)
      : options_(context.options_), within_layer_(context.within_layer_) {
    if (options_.sum_across_replicas != nullptr) {
      sum_across_replicas_ = *options_.sum_across_replicas;
      options_.sum_across_replicas = &sum_across_replicas_;
    }
    notes_.masks = context.notes().masks;
    notes_.updates = context.notes().updates;
  }

  Tensors call_first(const Function& function) const override { return with_losses(function); }

  Tensors call_again(const Function& function) const override {
    CallContext context(options_);
    context.within_layer_ = within_layer_;
    context.notes() = notes_;
    return with_losses(function);
  }

  void replace(std::span<const Tensor> before, std::span<const Tensor> after) const override {
    CallContext& context = *current_context;
    auto& losses = context.notes().losses;
    for (size_t i = 0; i < before.size(); ++i) {
      context.set_mask(after[i], context.mask(before[i]));
      const auto is_this = [&](const Tensor& loss) { return loss.id() == before[i].id(); };
      std::ranges::replace_if(losses, is_this, after[i]);
    }
  }

 private:
  /// The function's results, and then the losses that it adds.
  static Tensors with_losses(const Function& function) {
    const size_t earlier = current_context->losses().size();
    Tensors results = function();
    const std::span<const Tensor> added = current_context->losses().subspan(earlier);
    results.append_range(added);
    return results;
  }

  ContextOptions options_;
  bool within_layer_;
  /// A copy, since the backward pass may come after the context has ended.
  SumAcrossReplicas sum_across_replicas_;
  ContextNotes notes_;
};

std::unique_ptr<Surroundings> LayerRunner::surroundings() {
  return current_context == nullptr ? nullptr : std::make_unique<Snapshot>(*current_context);
}

}  // namespace reel::detail
