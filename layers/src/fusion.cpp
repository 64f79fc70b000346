#include "fusion.hpp"

#include "layer_state.hpp"

namespace reel::detail {

namespace {

constinit thread_local Offer* current_offer = nullptr;

}  // namespace

Layer known_as(Sequel step, Layer layer, const PoolWindows& pooling) {
  LayerState::of(layer).fusion = {.is = step, .pooling = pooling};
  return layer;
}

void note_taker(const LayerBase& layer, Sequel steps) {
  LayerState::of(layer).fusion.takes = steps;
}

Offer::Offer(const Layer& taker)
    : taker_(LayerState::of(taker)), outer_(std::exchange(current_offer, this)) {}

Offer::~Offer() { current_offer = outer_; }

bool Offer::extend(const Layer& next, const Tensor& other) {
  const LayerState& follower = LayerState::of(next);
  const Sequel step = follower.fusion.is;
  if (step <= steps_ || !includes(taker_.fusion.takes, step)) return false;
  // A first call builds a layer, and a penalty on activity reads the results.
  if ((step == Sequel::addition) != other.defined() || !follower.built ||
      follower.options.dtype != taker_.options.dtype ||
      follower.options.activity_regularizer.defined() ||
      taker_.options.activity_regularizer.defined()) {
    return false;
  }
  if (step == Sequel::addition) addend_ = other;
  if (step == Sequel::max_pooling) pooling_ = &follower.fusion.pooling;
  steps_ = steps_ | step;
  ++length_;
  return true;
}

Offer* Offer::to(const LayerBase& layer, const CallContext& context) {
  Offer* const offer = current_offer;
  const bool is_for_it =
      offer != nullptr && offer->length_ > 0 && &offer->taker_ == &LayerState::of(layer);
  return is_for_it && !context.is_tracing() ? offer : nullptr;
}

}  // namespace reel::detail
