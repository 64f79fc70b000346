#include "numerics.hpp"

#include <optional>
#include <reel/autograd/check.hpp>
#include <reel/internal/map.hpp>
#include <reel/ops.hpp>
#include <unordered_map>

namespace reel {

namespace {

using detail::Fault;

class Checker final : public detail::Pausable {
 public:
  Checker() { start(); }
  ~Checker() { stop(); }

  int scopes = 0;

  bool tracks(const Tensor& /*tensor*/) const override { return false; }
  void record_read(const Variable& /*variable*/, const Tensor& /*value*/) override {}

  void record(RuleMaker /*make_rule*/, const void* /*op*/, Saves saves, Inputs inputs,
              std::span<const Tensor> outputs) override {
    if (is_paused()) return;
    // Such an op only moves or rounds elements, so one that works in place makes no fault.
    const bool is_plain = inputs.size() == 1 && saves == Saves::nothing;
    for (const Tensor& output : outputs) {
      const Fault fault = detail::fault_in(output);
      const bool is_view = is_plain && inputs[0]->raw_data() == output.raw_data();
      if (fault != Fault::none && !is_view) blame_unless_given(fault, inputs, output);
      if (output.size() > 0) results_[output.raw_data()] = {output.id(), fault};
    }
  }

 private:
  struct Result {
    uint64_t id;
    Fault fault;
  };

  /// What `input` held before the op ran, unless the op has overwritten the only record of that.
  std::optional<Fault> fault_before(const Tensor& input, const Tensor& output) const {
    if (input.raw_data() != output.raw_data()) return detail::fault_in(input);
    const auto known = results_.find(input.raw_data());
    if (known != results_.end() && known->second.id == input.id()) return known->second.fault;
    const bool may_be_overwritten = input.size() >= detail::fewest_elements_to_reuse &&
                                    input.spec() == output.spec() && input.is_contiguous();
    return may_be_overwritten ? std::nullopt : std::optional(detail::fault_in(input));
  }

  void blame_unless_given(Fault fault, Inputs inputs, const Tensor& output) const {
    std::string given;
    bool is_certain = true;
    for (const Tensor* input : inputs) {
      if (!input->defined()) continue;
      const std::optional<Fault> before = fault_before(*input, output);
      if (before >= fault) return;
      is_certain = is_certain && before.has_value();
      given += fmt::format("{}{}", given.empty() ? "" : ", ", input->shape());
    }
    fail<ValueError>("made {} in its result of shape {}, from inputs of shape {}{}",
                     to_string(fault), output.shape(), given,
                     is_certain ? "" : " (or took it from a temporary that it overwrote)");
  }

  /// The latest result at each address, since the next op may write over it.
  std::unordered_map<const void*, Result> results_;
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
