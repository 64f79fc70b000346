// Layers that make one tensor of several: `layers::Add()({a, b})`.
//
// The elementwise ones broadcast, and give an input of lower rank axes of size 1 after its batch
// axis. If every input has a mask, the result is masked where all of them are.
#pragma once

#include <reel/layers/layer.hpp>

namespace reel::layers {

struct Add : Layer {
  explicit Add(const LayerOptions& options = {});
};

/// The first of two inputs less the second.
struct Subtract : Layer {
  explicit Subtract(const LayerOptions& options = {});
};

struct Average : Layer {
  explicit Average(const LayerOptions& options = {});
};

/// Masked steps take no part, as in the next two.
struct Multiply : Layer {
  explicit Multiply(const LayerOptions& options = {});
};

struct Maximum : Layer {
  explicit Maximum(const LayerOptions& options = {});
};

struct Minimum : Layer {
  explicit Minimum(const LayerOptions& options = {});
};

struct ConcatenateOptions {
  int axis = -1;
  REEL_LAYER_OPTIONS(axis)
};

/// The inputs end to end along `axis`, and their masks likewise.
struct Concatenate : Layer {
  explicit Concatenate(const ConcatenateOptions& options = {});
};

struct DotOptions {
  /// Whether the vectors are first scaled to length 1, which gives their cosine.
  bool normalize = false;
  REEL_LAYER_OPTIONS(normalize)
};

/// For each sample, the products of two inputs summed along `axes`: one for both, or one for each.
struct Dot : Layer {
  explicit Dot(const Dims& axes, const DotOptions& options = {});
};

}  // namespace reel::layers
