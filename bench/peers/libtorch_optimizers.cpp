// libtorch's fused kernel where it has one, and otherwise the rule written with in-place ops.
#include <cmath>

#include "libtorch.hpp"

namespace bench {

namespace {

constexpr double rate = 1e-3;
constexpr double beta_1 = 0.9;
constexpr double beta_2 = 0.999;
constexpr double epsilon = 1e-7;

/// A variable, its gradient, and as much state as any rule needs.
struct State {
  explicit State(const std::vector<int64_t>& shape) : w(at::randn(shape)), g(at::randn(shape)) {}

  double step() const { return *count.data_ptr<float>(); }
  double bias(double beta) const { return 1 - std::pow(beta, step()); }
  void track_mean() const { m.lerp_(g, 1 - beta_1); }
  const Tensor& track_squares(double rho) const { return v.mul_(rho).addcmul_(g, g, 1 - rho); }

  Tensor w;
  Tensor g;
  Tensor m = at::zeros_like(w);
  Tensor v = at::full_like(w, 0.1);
  Tensor rows = w.dim() < 2 ? Tensor() : at::zeros_like(w.mean(-1, true));
  Tensor columns = w.dim() < 2 ? Tensor() : at::zeros_like(w.mean(-2, true));
  Tensor count = at::zeros({});
};

void sgd(const State& s) { at::_fused_sgd_({s.w}, {s.g}, {}, 0, 0, rate, 0, false, false, false); }

void rmsprop(const State& s) {
  s.w.addcdiv_(s.g, s.track_squares(0.9).sqrt().add_(epsilon), -rate);
}

void adam(const State& s) {
  at::_fused_adam_({s.w}, {s.g}, {s.m}, {s.v}, {}, {s.count}, rate, beta_1, beta_2, 0, epsilon,
                   false, false);
}

void adamw(const State& s) {
  at::_fused_adamw_({s.w}, {s.g}, {s.m}, {s.v}, {}, {s.count}, rate, beta_1, beta_2, 0.004, epsilon,
                    false, false);
}

void adamax(const State& s) {
  s.track_mean();
  s.v.mul_(beta_2).clamp_min_(s.g.abs().add_(epsilon));
  s.w.addcdiv_(s.m, s.v, -rate / s.bias(beta_1));
}

void nadam(const State& s) {
  s.track_mean();
  const Tensor divisor = s.track_squares(beta_2).div(s.bias(beta_2)).sqrt_().add_(epsilon);
  s.w.addcdiv_(s.g, divisor, -rate * (1 - beta_1) / s.bias(beta_1));
  s.w.addcdiv_(s.m, divisor, -rate * beta_1 / s.bias(beta_1));
}

void adadelta(const State& s) {
  const Tensor divisor = s.track_squares(0.95).add(epsilon).sqrt_();
  const Tensor change = s.m.add(epsilon).sqrt_().div_(divisor).mul_(s.g);
  s.m.mul_(0.95).addcmul_(change, change, 0.05);
  s.w.add_(change, -rate);
}

void adagrad(const State& s) {
  at::_fused_adagrad_({s.w}, {s.g}, {s.v}, {s.count}, rate, 0, 0, epsilon, false);
}

void adafactor(const State& s) {
  const double fresh = std::pow(s.step(), -0.8);
  const auto size_of = [](const Tensor& x) {
    return x.norm().item<double>() / std::sqrt(x.numel());
  };
  const Tensor squares = s.g.square();
  Tensor direction;
  if (s.w.dim() < 2) {
    direction = s.v.lerp_(squares, fresh).clone();
  } else {
    s.rows.lerp_(squares.mean(-1, true), fresh);
    s.columns.lerp_(squares.mean(-2, true), fresh);
    direction = s.rows / s.rows.mean(-2, true) * s.columns;
  }
  direction.rsqrt_().mul_(s.g);
  s.w.add_(direction, -rate * std::max(size_of(s.w), 1e-3) / std::max(size_of(direction), 1.0));
}

void ftrl(const State& s) {
  const Tensor before = s.v.sqrt();
  const Tensor after = s.v.addcmul_(s.g, s.g).sqrt();
  s.m.add_(s.g).addcmul_(before.sub_(after), s.w, 1 / rate);
  s.w.zero_().addcdiv_(at::softshrink(s.m, 0), after, -rate);
}

void lamb(const State& s) {
  s.track_mean();
  const Tensor direction = s.m / s.track_squares(beta_2).div(s.bias(beta_2)).sqrt_().add_(epsilon);
  s.w.add_(direction, -rate * s.w.norm().item<double>() / direction.norm().item<double>());
}

void lion(const State& s) {
  s.w.add_(s.m.lerp(s.g, 1 - beta_1).sign_(), -rate);
  s.m.lerp_(s.g, 0.01);
}

Step time_optimizer(const Arguments& arguments) {
  const std::map<std::string, void (*)(const State&)> rules = {
      {"SGD", sgd},           {"RMSprop", rmsprop}, {"Adam", adam},
      {"AdamW", adamw},       {"Adamax", adamax},   {"Nadam", nadam},
      {"Adadelta", adadelta}, {"Adagrad", adagrad}, {"Adafactor", adafactor},
      {"Ftrl", ftrl},         {"Lamb", lamb},       {"Lion", lion}};
  const auto found = rules.find(arguments.word(0));
  if (found == rules.end()) throw std::invalid_argument("there is no such optimizer");
  return [rule = found->second, state = State(arguments.sizes(1))] {
    *state.count.data_ptr<float>() += 1;
    rule(state);
  };
}

}  // namespace

Kinds optimizer_kinds() { return {{"optimizer", time_optimizer}}; }

}  // namespace bench
