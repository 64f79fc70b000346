// Keras's optimizers. docs/optimizers.md gives each formula. Each constructor throws ValueError,
// naming the option, if one is out of range.
#pragma once

#include <reel/optimizers/optimizer.hpp>

namespace reel::optimizers {

struct SGDOptions {
  LearningRate learning_rate = 0.01;
  double momentum = 0;
  bool nesterov = false;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "SGD";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, momentum, nesterov)
};
/// Gradient descent, with or without momentum.
struct SGD : Optimizer {
  explicit SGD(const SGDOptions& options = {});
};

struct RMSpropOptions {
  LearningRate learning_rate = 0.001;
  double rho = 0.9;
  double momentum = 0;
  double epsilon = 1e-7;
  bool centered = false;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "rmsprop";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, rho, momentum, epsilon, centered)
};
/// Divides each gradient by its running root mean square.
struct RMSprop : Optimizer {
  explicit RMSprop(const RMSpropOptions& options = {});
};

struct AdamOptions {
  LearningRate learning_rate = 0.001;
  double beta_1 = 0.9;
  double beta_2 = 0.999;
  double epsilon = 1e-7;
  bool amsgrad = false;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "adam";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, beta_1, beta_2, epsilon, amsgrad)
};
/// Follows the running mean of each gradient over its running root mean square.
struct Adam : Optimizer {
  explicit Adam(const AdamOptions& options = {});
};

struct AdamWOptions {
  LearningRate learning_rate = 0.001;
  double weight_decay = 0.004;
  double beta_1 = 0.9;
  double beta_2 = 0.999;
  double epsilon = 1e-7;
  bool amsgrad = false;
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "adamw";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, beta_1, beta_2, epsilon, amsgrad)
};
/// Adam with weight decay on by default.
struct AdamW : Optimizer {
  explicit AdamW(const AdamWOptions& options = {});
};

struct AdamaxOptions {
  LearningRate learning_rate = 0.001;
  double beta_1 = 0.9;
  double beta_2 = 0.999;
  double epsilon = 1e-7;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "adamax";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, beta_1, beta_2, epsilon)
};
/// Adam with a decaying maximum in place of the root mean square.
struct Adamax : Optimizer {
  explicit Adamax(const AdamaxOptions& options = {});
};

struct NadamOptions {
  LearningRate learning_rate = 0.001;
  double beta_1 = 0.9;
  double beta_2 = 0.999;
  double epsilon = 1e-7;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "nadam";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, beta_1, beta_2, epsilon)
};
/// Adam with Nesterov's momentum.
struct Nadam : Optimizer {
  explicit Nadam(const NadamOptions& options = {});
};

struct AdadeltaOptions {
  LearningRate learning_rate = 0.001;
  double rho = 0.95;
  double epsilon = 1e-7;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "adadelta";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, rho, epsilon)
};
/// Scales each gradient by the size of recent steps over that of recent gradients.
struct Adadelta : Optimizer {
  explicit Adadelta(const AdadeltaOptions& options = {});
};

struct AdagradOptions {
  LearningRate learning_rate = 0.001;
  double initial_accumulator_value = 0.1;
  double epsilon = 1e-7;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "adagrad";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, initial_accumulator_value, epsilon)
};
/// Divides each gradient by the root of the sum of all its squares so far.
struct Adagrad : Optimizer {
  explicit Adagrad(const AdagradOptions& options = {});
};

struct AdafactorOptions {
  LearningRate learning_rate = 0.001;
  double beta_2_decay = -0.8;
  double epsilon_1 = 1e-30;
  double epsilon_2 = 1e-3;
  double clip_threshold = 1;
  bool relative_step = true;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "adafactor";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, beta_2_decay, epsilon_1, epsilon_2, clip_threshold,
               relative_step)
};
/// Estimates a matrix's mean squares from those of its rows and columns.
struct Adafactor : Optimizer {
  explicit Adafactor(const AdafactorOptions& options = {});
};

struct FtrlOptions {
  LearningRate learning_rate = 0.001;
  double learning_rate_power = -0.5;
  double initial_accumulator_value = 0.1;
  double l1_regularization_strength = 0;
  double l2_regularization_strength = 0;
  double l2_shrinkage_regularization_strength = 0;
  double beta = 0;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "ftrl";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, learning_rate_power, initial_accumulator_value,
               l1_regularization_strength, l2_regularization_strength,
               l2_shrinkage_regularization_strength, beta)
};
/// Follow the regularized leader, whose L1 term makes weights exactly zero.
struct Ftrl : Optimizer {
  explicit Ftrl(const FtrlOptions& options = {});
};

struct LambOptions {
  LearningRate learning_rate = 0.001;
  double beta_1 = 0.9;
  double beta_2 = 0.999;
  double epsilon = 1e-7;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "lamb";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, beta_1, beta_2, epsilon)
};
/// Adam with each variable's step scaled to that variable's norm.
struct Lamb : Optimizer {
  explicit Lamb(const LambOptions& options = {});
};

struct LionOptions {
  LearningRate learning_rate = 0.001;
  double beta_1 = 0.9;
  double beta_2 = 0.99;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "lion";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES, beta_1, beta_2)
};
/// Moves each element by the learning rate, against the sign of its momentum.
struct Lion : Optimizer {
  explicit Lion(const LionOptions& options = {});
};

}  // namespace reel::optimizers
