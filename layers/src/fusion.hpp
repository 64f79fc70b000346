// Lets a layer do the work of the simple layers after it, in the same pass over memory. A model
// makes the offer where nothing else reads the results in between, and skips those layers if it is
// taken. The model's graph, weights and files stay as they were written.
#pragma once

#include <reel/layers/layer.hpp>
#include <reel/ops/pooling.hpp>

namespace reel::detail {

/// The steps that can be taken over, in the only order in which they may follow each other.
enum class Sequel : uint8_t { none = 0, addition = 1, relu = 2, max_pooling = 4 };

constexpr Sequel operator|(Sequel a, Sequel b) {
  return static_cast<Sequel>(static_cast<uint8_t>(a) | static_cast<uint8_t>(b));
}
constexpr bool includes(Sequel all, Sequel part) { return (all | part) == all; }

struct PoolWindows {
  Dims size{};
  PoolOptions options{};
};

/// A layer's part in fusion.
struct FusionRole {
  /// The step that is all that the layer does.
  Sequel is = Sequel::none;
  PoolWindows pooling{};
  /// The steps that it can take over.
  Sequel takes = Sequel::none;
};

/// Returns `layer`, noted as doing nothing but `step`.
Layer known_as(Sequel step, Layer layer, const PoolWindows& pooling = {});
/// Notes that `layer` looks for an Offer of `steps` in its `call`.
void note_taker(const LayerBase& layer, Sequel steps);

/// Stands for the length of one call of a layer, on the calling thread.
class Offer {
 public:
  explicit Offer(const Layer& taker);
  ~Offer();
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;

  /// Adds the next layer, if the taker can do its work. `other` is that layer's second input.
  bool extend(const Layer& next, const Tensor& other = {});
  size_t length() const { return length_; }
  /// How many layers the taker has done the work of.
  size_t taken() const { return is_taken_ ? length_ : 0; }

  /// The offer to `layer`, if there is one. While shapes are traced, every layer runs for itself.
  static Offer* to(const LayerBase& layer, const CallContext& context);
  /// Binds the taker to all its steps.
  void take() { is_taken_ = true; }

  /// Undefined unless there is an addition.
  const Tensor& addend() const { return addend_; }
  bool has_relu() const { return includes(steps_, Sequel::relu); }
  /// Null unless there is pooling.
  const PoolWindows* pooling() const { return pooling_; }

 private:
  const LayerState& taker_;
  Offer* outer_;
  Sequel steps_ = Sequel::none;
  size_t length_ = 0;
  bool is_taken_ = false;
  Tensor addend_;
  const PoolWindows* pooling_ = nullptr;
};

}  // namespace reel::detail
