// Replays a tape backwards, in a loop, so that no length of tape can overflow the stack.
#include <algorithm>
#include <optional>
#include <reel/internal/op.hpp>
#include <reel/ops.hpp>

#include "finally.hpp"
#include "give_through.hpp"
#include "numerics.hpp"
#include "record.hpp"

namespace reel::detail {

namespace {

enum Flag : uint8_t { is_source = 1, depends_on_source = 2, leads_to_target = 4 };

bool has(const Record& record, Slot slot, Flag flag) {
  return slot != no_slot && (record.flags[slot] & flag) != 0;
}

/// Sets `flag` on all of `to` if any of `from` has it.
void spread(Record& record, std::span<const Edge> from, std::span<const Edge> to, Flag flag) {
  if (std::ranges::none_of(from, [&](const Edge& edge) { return has(record, edge.slot, flag); }))
    return;
  for (const Edge& edge : to) {
    if (edge.slot != no_slot) record.flags[edge.slot] |= flag;
  }
}

/// Sums over the axes along which a tensor of `shape` was broadcast.
Tensor summed_to(const Tensor& gradient, const Shape& shape) {
  const int added = gradient.rank() - shape.rank();
  Dims axes;
  for (int axis = 0; axis < gradient.rank(); ++axis) {
    if (axis < added || (shape[axis - added] == 1 && gradient.shape()[axis] != 1))
      axes.push_back(axis);
  }
  if (added < 0 || broadcast_shapes(gradient.shape(), shape) != gradient.shape()) {
    fail<ShapeError>("got shape {} for an input of shape {}", gradient.shape(), shape);
  }
  Tensor total = sum(gradient, axes);
  return total.shape() == shape ? total : reshape(total, shape);
}

void accumulate(Tensor& total, Tensor gradient) {
  total = total.defined() ? std::move(total) + std::move(gradient) : std::move(gradient);
}

class StepPass final : public Backward {
 public:
  StepPass(Record& record, const Step& step, bool consumes)
      : record_(record),
        inputs_(record.inputs_of(step)),
        outputs_(record.outputs_of(step)),
        consumes_(consumes) {}

  int input_count() const override { return static_cast<int>(inputs_.size()); }
  int output_count() const override { return static_cast<int>(outputs_.size()); }
  void give_through(const Unfused& unfused) override { detail::give_through(*this, unfused); }
  bool needs(int input) const override {
    return has(record_, inputs_[input].slot, depends_on_source);
  }
  Shape shape(int input) const override { return inputs_[input].shape; }
  DType dtype(int input) const override { return inputs_[input].dtype; }
  const Tensor& input(int input) const override { return inputs_[input].saved; }
  const Tensor& output(int output) const override { return outputs_[output].saved; }

  Tensor take_output(int output) override {
    Tensor& saved = outputs_[output].saved;
    return consumes_ ? std::exchange(saved, {}) : saved;
  }

  bool has_upstream(int output) const override {
    const Slot slot = outputs_[output].slot;
    return slot != no_slot && record_.gradients[slot].defined();
  }

  Tensor take_upstream(int output) override {
    const Edge& edge = outputs_[output];
    if (!has_upstream(output)) return zeros(edge.shape, edge.dtype);
    Tensor& gradient = record_.gradients[edge.slot];
    return has(record_, edge.slot, is_source) ? gradient : std::move(gradient);
  }

  void give(int input, Tensor gradient) override {
    if (!needs(input)) return;
    const Edge& edge = inputs_[input];
    if (gradient.shape() != edge.shape) gradient = summed_to(gradient, edge.shape);
    if (gradient.dtype() != edge.dtype) gradient = cast(gradient, edge.dtype);
    Tensor& total = record_.gradients[edge.slot];
    if (!given_) return accumulate(total, std::move(gradient));
    given_ = std::max(*given_, fault_in(total));
    accumulate(total, std::move(gradient));
    if (const Fault fault = fault_in(total); fault > *given_)
      fail<ValueError>("made {} for input {}, of shape {}", to_string(fault), input, edge.shape);
  }

  /// Makes `give` refuse a NaN or an infinity that the rule was not itself given.
  void check_numerics() {
    Fault worst = Fault::none;
    for (const Edge& edge : inputs_) worst = std::max(worst, fault_in(edge.saved));
    for (const Edge& edge : outputs_) {
      worst = std::max(worst, fault_in(edge.saved));
      if (edge.slot != no_slot) worst = std::max(worst, fault_in(record_.gradients[edge.slot]));
    }
    given_ = worst;
  }

  bool is_wanted() const {
    for (int i = 0; i < output_count(); ++i) {
      if (!has_upstream(i)) continue;
      for (int j = 0; j < input_count(); ++j) {
        if (needs(j)) return true;
      }
    }
    return false;
  }

  void release() {
    for (const Edge& edge : outputs_) {
      if (edge.slot != no_slot && !has(record_, edge.slot, is_source))
        record_.gradients[edge.slot] = {};
    }
    if (!consumes_) return;
    for (Edge& edge : inputs_) edge.saved = {};
    for (Edge& edge : outputs_) edge.saved = {};
  }

 private:
  Record& record_;
  std::span<Edge> inputs_;
  std::span<Edge> outputs_;
  bool consumes_;
  /// The worst that the rule started from, if numerics are being checked.
  std::optional<Fault> given_;
};

Tensor gradient_for(const Record& record, const Source& source) {
  const Slot slot = record.slots.find(source.id());
  if (slot != no_slot && record.gradients[slot].defined()) return record.gradients[slot];
  return zeros(source.spec().shape, source.spec().dtype);
}

/// Pairs of the first step that uses a source and that source's index, in rising order. A source's
/// gradient is final once the replay has passed that step.
std::vector<std::pair<size_t, size_t>> first_uses(Record& record, std::span<const Source> sources) {
  std::vector<size_t> first_use(record.slot_count, record.steps.size());
  for (size_t step = record.steps.size(); step-- > 0;) {
    for (const Edge& edge : record.inputs_of(record.steps[step])) {
      if (edge.slot != no_slot) first_use[edge.slot] = step;
    }
  }
  std::vector<std::pair<size_t, size_t>> uses;
  for (size_t i = 0; i < sources.size(); ++i) {
    const Slot slot = record.slots.find(sources[i].id());
    uses.emplace_back(slot == no_slot ? record.steps.size() : first_use[slot], i);
  }
  std::ranges::sort(uses);
  return uses;
}

void replay(Record& record, Step& step, bool consume, bool check_numerics) {
  StepPass pass(record, step, consume);
  try {
    if (pass.is_wanted()) {
      if (check_numerics) pass.check_numerics();
      step.rule->backward(pass);
    }
  } catch (Error& error) {
    error.add_context(fmt::format("gradient of {}", step.rule->name()));
    throw;
  }
  pass.release();
  if (consume) step.rule.reset();
}

void check_targets(std::span<const Tensor> targets, std::span<const Tensor> seeds) {
  if (targets.empty()) fail<ValueError>("there is no target");
  if (!seeds.empty() && seeds.size() != targets.size()) {
    fail<ValueError>("got {} output gradients for {} targets", seeds.size(), targets.size());
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    if (!is_float(targets[i].dtype())) {
      fail<DTypeError>("the target is {}, but only floats have gradients", targets[i].dtype());
    }
    if (!seeds.empty() && seeds[i].shape() != targets[i].shape()) {
      fail<ShapeError>("got an output gradient of shape {} for a target of shape {}",
                       seeds[i].shape(), targets[i].shape());
    }
  }
}

}  // namespace

void plan_backward(Record& record, std::span<const Tensor> targets, std::span<const Source> sources,
                   const GradientOptions& options) {
  check_targets(targets, options.output_gradients.all());
  record.flags.assign(record.slot_count, 0);
  const auto mark = [&](uint64_t id, int flags) {
    if (const Slot slot = record.slots.find(id); slot != no_slot) record.flags[slot] |= flags;
  };
  for (const Source& source : sources) mark(source.id(), is_source | depends_on_source);
  for (const Step& step : record.steps)
    spread(record, record.inputs_of(step), record.outputs_of(step), depends_on_source);
  if (options.unconnected_gradients == Unconnected::zero) return;

  for (const Tensor& target : targets) mark(target.id(), leads_to_target);
  for (auto step = record.steps.rbegin(); step != record.steps.rend(); ++step) {
    spread(record, record.outputs_of(*step), record.inputs_of(*step), leads_to_target);
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    const Slot slot = record.slots.find(sources[i].id());
    if (has(record, slot, leads_to_target)) continue;
    fail<ValueError>(
        "the target does not depend on source {}, the {}{}; Unconnected::zero gives zeros for it",
        i, sources[i].description(), slot == no_slot ? ", which the tape never watched" : "");
  }
}

void run_backward(Record& record, std::span<const Tensor> targets, std::span<const Source> sources,
                  const GradientOptions& options, bool consume, std::span<Tensor> results) {
  // A rule is judged by what it gives, since it may make an infinity only to discard it.
  Pausable* const checker = numerics_checker();
  if (checker != nullptr) checker->pause();
  const Finally finally([&] {
    record.gradients.clear();
    if (checker != nullptr) checker->resume();
  });
  record.gradients.resize(record.slot_count);
  const std::span<const Tensor> seeds = options.output_gradients.all();
  for (size_t i = 0; i < targets.size(); ++i) {
    const Slot slot = record.slots.find(targets[i].id());
    if (slot == no_slot) continue;
    const DType dtype = targets[i].dtype();
    accumulate(record.gradients[slot],
               seeds.empty() ? ones(targets[i].shape(), dtype) : cast(seeds[i], dtype));
  }

  std::vector<std::pair<size_t, size_t>> pending;
  if (options.on_gradient) pending = first_uses(record, sources);
  const auto announce_from = [&](size_t step) {
    for (; !pending.empty() && pending.back().first >= step; pending.pop_back()) {
      const size_t index = pending.back().second;
      results[index] = gradient_for(record, sources[index]);
      options.on_gradient(index, results[index]);
    }
  };
  for (size_t step = record.steps.size(); step > 0; --step) {
    announce_from(step);
    replay(record, record.steps[step - 1], consume, checker != nullptr);
  }
  announce_from(0);
  if (options.on_gradient) return;
  for (size_t i = 0; i < sources.size(); ++i) results[i] = gradient_for(record, sources[i]);
}

}  // namespace reel::detail
