// The small models and data that these tests share.
#pragma once

#include <reel/reel.hpp>

#include "support/testing.hpp"

namespace reel::testing {

/// Points in four dimensions, in three classes that a linear model can separate.
struct Points {
  explicit Points(int64_t count, uint64_t seed = 1)
      : x(sample({count, 4}, seed)), y(argmax(matmul(x, sample({4, 3}, 99)), -1)) {}

  Dataset samples() const { return Dataset::from_tensor_slices(x, y); }

  Tensor x;
  Tensor y;
};

/// Adds to its input a running mean of it, which it keeps as batch normalization keeps its own.
struct RunningMean : LayerBase {
  void build(const Shape& input) override;
  Tensor call(const Tensor& x, CallContext& context) const override;

  Variable average;
};

/// Adam, sparse cross-entropy from logits, and "accuracy".
CompileOptions classifying();
/// A compiled classifier of Points, with weights that depend only on `seed`.
Model classifier(const CompileOptions& options = classifying(), uint64_t seed = 1);
/// The same with dropout and a moving statistic.
Model noisy_classifier(const CompileOptions& options = classifying(), uint64_t seed = 1);
/// y = weight × x from weight 0, compiled with SGD at `rate` and the mean squared error.
Model line(double rate = 0.1);
double weight_of(const Model& line);

/// All that training changes: the weights, the layers' state and the optimizer's.
Tensors state_of(const Model& model);
/// Why these are not the same within `rtol`, or "".
std::string differences(const Tensors& actual, const Tensors& expected, double rtol = 0);

std::string read_text(const std::filesystem::path& path);
/// What `body` writes to standard output when that is a file or, if asked, a terminal.
std::string output_of(const std::function<void()>& body, bool terminal = false);
/// What it writes to standard error.
std::string errors_of(const std::function<void()>& body);

}  // namespace reel::testing

#define CHECK_ALL_CLOSE(...) CHECK(::reel::testing::differences(__VA_ARGS__) == std::string())
#define CHECK_ALL_SAME(...) CHECK_ALL_CLOSE(__VA_ARGS__, 0)
