#include "numerics.hpp"

#include <optional>
#include <reel/autograd/check.hpp>
#include <reel/internal/fail.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

using detail::Fault;

class Checker final : public detail::Pausable {
 public:
  Checker() {
    start();
    detail::hooks.keep_inputs = true;
  }
  ~Checker() {
    detail::hooks.keep_inputs = false;
    stop();
  }

  int scopes = 0;

  bool tracks(const Tensor& /*tensor*/) const override { return false; }
  void record_read(const Variable& /*variable*/, const Tensor& /*value*/) override {}

  void record(RuleMaker /*make_rule*/, const void* /*op*/, Saves /*saves*/, Inputs inputs,
              std::span<const Tensor> outputs) override {
    if (is_paused()) return;
    for (const Tensor& output : outputs) {
      const Fault fault = detail::fault_in(output);
      if (fault != Fault::none) blame_unless_given(fault, inputs, output);
    }
  }

 private:
  static void blame_unless_given(Fault fault, Inputs inputs, const Tensor& output) {
    std::string given;
    for (const Tensor* input : inputs) {
      if (!input->defined()) continue;
      if (detail::fault_in(*input) >= fault) return;
      given += fmt::format("{}{}", given.empty() ? "" : ", ", input->shape());
    }
    fail<ValueError>("made {} in its result of shape {}, from inputs of shape {}", to_string(fault),
                     output.shape(), given);
  }
};

thread_local std::optional<Checker> checker;

}  // namespace

Fault detail::fault_in(const Tensor& tensor) {
  if (!tensor.defined() || !is_float(tensor.dtype())) return Fault::none;
  if (all(isfinite(tensor)).item<bool>()) return Fault::none;
  return any(isnan(tensor)).item<bool>() ? Fault::nan : Fault::infinity;
}

std::string_view detail::to_string(Fault fault) { return fault == Fault::nan ? "NaN" : "infinity"; }

detail::Pausable* detail::numerics_checker() { return checker ? &*checker : nullptr; }

CheckNumerics::CheckNumerics() { ++(checker ? *checker : checker.emplace()).scopes; }

CheckNumerics::~CheckNumerics() {
  if (checker && --checker->scopes == 0) checker.reset();
}

}  // namespace reel
