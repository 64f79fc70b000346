#pragma once

#include <reel/core/variable.hpp>
#include <string>
#include <vector>

namespace reel {

/// What a tape has recorded, for drawing or inspection. It holds no tensor.
struct TapeGraph {
  enum class Origin {
    /// A tensor that the tape does not follow. Each use of one is a value of its own.
    constant,
    /// A tensor that was passed to `watch`.
    watched,
    variable,
    op,
  };

  struct Value {
    Spec spec{};
    Origin origin = Origin::constant;
    /// The variable, if that is its origin.
    Variable variable{};
    /// The index in `ops` of the op that made it, or -1; and which of that op's outputs it is.
    int op = -1;
    int output = 0;
  };

  struct Op {
    std::string name{};
    /// Indices in `values`. Absent optional inputs are left out.
    std::vector<int> inputs{};
    std::vector<int> outputs{};
  };

  std::vector<Value> values{};
  /// In the order in which they ran.
  std::vector<Op> ops{};
};

}  // namespace reel
