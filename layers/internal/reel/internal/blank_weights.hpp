#pragma once

#include <reel/core/config.hpp>
#include <reel/layers/context.hpp>
#include <span>

namespace reel::detail {

/// For building a model from a file. While one exists, the weights that this thread makes are zeros
/// for the file to overwrite, and a description that asks for more than the file holds is refused
/// before that is allocated. So is one whose graph would take far longer to build than to read.
class BlankWeights {
 public:
  explicit BlankWeights(int64_t elements_in_file);
  ~BlankWeights();
  BlankWeights(const BlankWeights&) = delete;
  BlankWeights& operator=(const BlankWeights&) = delete;

  /// Returns whether one exists. Throws ValueError if `shape` is more than it has left.
  static bool claim(const Shape& shape);
  /// Throws ValueError if tracing `count` more results would pass the limit for one file.
  static void claim_results(int64_t count);
  /// The same for a described call of an op or a layer. They also refuse one with no placeholder
  /// among its arguments, which would be computed there and then.
  static void claim_call(std::string_view op, std::span<const Tensor> inputs,
                         const Config& attributes);
  static void claim_call(std::span<const Tensor> inputs, const CallOptions& options);

 private:
  int64_t elements_left_;
  int64_t results_left_;
  BlankWeights* outer_;
};

}  // namespace reel::detail
