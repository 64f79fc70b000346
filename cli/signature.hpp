// What a model takes and gives.
#pragma once

#include <reel/training/model.hpp>

namespace reel::cli {

using Names = std::vector<std::string>;

/// An input or output of a model.
struct End {
  std::string name;
  Spec spec;
  /// For an output, whether its loss takes class numbers, as opposed to a value for each class.
  bool is_sparse = false;

  /// The number of elements in one sample, or `unknown`.
  int64_t width() const;
};

struct Signature {
  explicit Signature(const Model& model);

  std::vector<End> inputs;
  std::vector<End> outputs;
};

Names names_of(const std::vector<End>& ends);

}  // namespace reel::cli
