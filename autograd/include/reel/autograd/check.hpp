// Finding faults in gradients and in numbers.
#pragma once

#include <functional>
#include <reel/autograd/tape.hpp>
#include <string>

namespace reel {

struct GradientCheckOptions {
  /// 1 checks gradients; 2 checks their gradients too; and so on.
  int order = 1;
  /// How far an element is moved either way, relative to its magnitude if that is above 1.
  double step = 1e-6;
  /// The two derivatives may differ by atol + rtol × the larger of their magnitudes.
  double rtol = 1e-5;
  double atol = 1e-6;
  /// How many elements of each input are tried, at most. Each costs two calls of the function.
  int64_t most_elements = 64;
};

struct GradientCheck {
  /// The first derivative that is wrong, with both of its values; empty if all are right.
  std::string failure{};
  explicit operator bool() const { return failure.empty(); }
};

/// Compares the tape's derivatives of `function` at `inputs` with central differences.
///
/// Float inputs are converted to float64 first, and the others are passed as they are. Every call
/// of `function` sees the same default random generator. Choose inputs away from kinks and jumps.
[[nodiscard]] GradientCheck check_gradients(
    const std::function<TensorList(const Tensors&)>& function, const Tensors& inputs,
    const GradientCheckOptions& options = {});

/// The same for the first derivatives with respect to float64 variables, which `function` reads.
/// They are changed while it runs, and have their values again afterwards.
[[nodiscard]] GradientCheck check_gradients(const std::function<TensorList()>& function,
                                            const Variables& variables,
                                            const GradientCheckOptions& options = {});

/// While one exists, the first op on this thread to make a NaN or an infinity, forwards or
/// backwards, throws a ValueError that names it. An op that was given one passes it on in silence.
///
/// It reads every result, so it is for debugging. NoRecording hides ops from it as from a tape.
class [[nodiscard]] CheckNumerics {
 public:
  CheckNumerics();
  ~CheckNumerics();
  CheckNumerics(const CheckNumerics&) = delete;
  CheckNumerics& operator=(const CheckNumerics&) = delete;
};

}  // namespace reel
