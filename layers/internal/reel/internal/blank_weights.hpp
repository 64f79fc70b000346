#pragma once

#include <reel/core/shape.hpp>

namespace reel::detail {

/// For building a model from a file. While one exists, the weights that this thread makes are zeros
/// for the file to overwrite, and a description that asks for more than the file holds is refused
/// before that is allocated.
class BlankWeights {
 public:
  explicit BlankWeights(int64_t elements_in_file);
  ~BlankWeights();
  BlankWeights(const BlankWeights&) = delete;
  BlankWeights& operator=(const BlankWeights&) = delete;

  /// Returns whether one exists. Throws ValueError if `shape` is more than it has left.
  static bool claim(const Shape& shape);

 private:
  int64_t left_;
  BlankWeights* outer_;
};

}  // namespace reel::detail
