// Measures the maths functions against long double references.
#pragma once

#include <functional>
#include <reel/core/tensor.hpp>
#include <string>
#include <vector>

namespace reel::ulps {

using Real = long double;

struct Function {
  std::string name;
  /// The largest error allowed, in units in the last place.
  double bound;
  int arity;
  /// Both ignore their second argument if the arity is 1.
  std::function<Tensor(const Tensor&, const Tensor&)> op;
  std::function<Real(Real, Real)> reference;
  /// An activation's zeros may have either sign, and its error is never measured in units finer
  /// than 1024 times the smallest number, since it multiplies factors that are then subnormal.
  bool is_activation = false;
};

/// Every function whose result is rounded, for arguments of `dtype`.
std::vector<Function> functions(DType dtype);

/// Arguments: every pair of the special values, and about `count` more that cover the whole range
/// and crowd where functions are hard. The same on every call.
struct Points {
  Points(DType dtype, int64_t count);
  Tensor x;
  Tensor y;
};

struct WorstCase {
  /// Infinite if a NaN, an infinity or the sign of a zero is wrong.
  double ulps = 0;
  std::string description;
};

/// The references' values at some points, for measuring on each instruction set in turn.
class Measurement {
 public:
  Measurement(Function function, Points points);
  WorstCase worst_case() const;

 private:
  Function function_;
  Points points_;
  std::vector<Real> expected_;
};

}  // namespace reel::ulps
