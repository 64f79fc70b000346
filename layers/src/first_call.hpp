#pragma once

#include <mutex>
#include <reel/layers/layer.hpp>

namespace reel::detail {

/// A layer's first call, during which it and its sub-layers make their weights. One runs at a time,
/// and unless it is finished, all that it built is taken back.
class FirstCall {
 public:
  FirstCall(const Layer& layer, std::span<const Tensor> inputs);
  ~FirstCall();

  /// Runs the layer's `build`, unless a call around this one, or on another thread, already has.
  void make_weights();
  /// Throws ValueError if the call made weights that are no part of the outermost layer.
  void finish();

 private:
  std::lock_guard<std::recursive_mutex> lock_;
  const Layer& layer_;
  std::span<const Tensor> inputs_;
  /// How many layers the calls around this one had built when it began.
  size_t first_entry_;
  bool owns_build_ = false;
  bool finished_ = false;
};

[[noreturn]] void refuse_rank(const LayerTraits& traits, const Shape& shape);

inline void check_rank(const LayerTraits& traits, const Shape& shape) {
  if (shape.rank() < traits.min_rank || shape.rank() > traits.max_rank) refuse_rank(traits, shape);
}

}  // namespace reel::detail
