#include <algorithm>
#include <reel/autograd/custom.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/replay.hpp>
#include <reel/ops.hpp>
#include <unordered_set>

#include "finally.hpp"
#include "give_through.hpp"
#include "numerics.hpp"
#include "splice.hpp"

namespace reel {

constinit thread_local detail::ReplayHooks detail::replay_hooks;

namespace {

using Function = std::function<TensorList(const Tensors&)>;
using OnState = std::function<void(const Variable&)>;

/// A variable, and the value that it had.
struct Reading {
  Variable variable;
  Tensor value;
};

/// Stands in for the tapes during the first call, and finds what the function takes from outside.
/// It tracks just what they would, so that both calls run the same kernels.
class Scout final : public Recorder {
 public:
  explicit Scout(std::vector<Recorder*> tapes) : tapes_(std::move(tapes)) { start_listening(); }
  ~Scout() {
    stop_listening();
    detail::replay_hooks.on_state = outer_on_state_;
  }

  /// Every variable that was read or changed, as it first was.
  std::vector<Reading> readings;
  /// The tracked tensors from outside, and beside each its variable if it is a reading.
  Tensors sources;
  Variables source_variables;

  bool tracks(const Tensor& tensor) const override {
    return tensor.defined() && (known_.contains(tensor.id()) || is_tracked_outside(tensor));
  }

  void record_read(const Variable& variable, const Tensor& value) override {
    for (Recorder* tape : tapes_) tape->record_read(variable, value);
    remember(variable);
    if (known_.insert(variable.id()).second) {
      use(value, variable);
    } else if (is_tracked_outside(value)) {
      known_.insert(value.id());
    }
  }

  void record(RuleMaker /*make_rule*/, const void* /*op*/, Saves /*saves*/, Inputs inputs,
              std::span<const Tensor> outputs) override {
    int tracked = 0;
    for (const Tensor* input : inputs) tracked += use(*input) ? 1 : 0;
    if (tracked == 0) return;
    for (const Tensor& output : outputs) {
      if (is_float(output.dtype())) known_.insert(output.id());
    }
  }

  /// Whether `tensor` is tracked. Makes it a source if it is, and is new here.
  bool use(const Tensor& tensor, const Variable& variable = {}) {
    if (!tracks(tensor)) return false;
    if (known_.insert(tensor.id()).second) {
      sources.push_back(tensor);
      source_variables.push_back(variable);
    }
    return true;
  }

 private:
  void remember(const Variable& variable) {
    if (remembered_.insert(variable.id()).second)
      readings.push_back({variable, variable.constant()});
    if (outer_on_state_ != nullptr) (*outer_on_state_)(variable);
  }

  bool is_tracked_outside(const Tensor& tensor) const {
    return std::ranges::any_of(tapes_, [&](const Recorder* tape) { return tape->tracks(tensor); });
  }

  std::vector<Recorder*> tapes_;
  std::unordered_set<uint64_t> known_;
  std::unordered_set<uint64_t> remembered_;
  const OnState on_state_ = [this](const Variable& variable) { remember(variable); };
  const OnState* const outer_on_state_ = std::exchange(detail::replay_hooks.on_state, &on_state_);
};

/// The variables and generators that a function depends on, as they were at one moment.
struct Circumstances {
  std::vector<Reading> readings;
  std::vector<std::pair<random::Generator*, random::Generator>> generators;

  /// The same variables and generators as they are now.
  Circumstances now() const {
    Circumstances current = *this;
    for (Reading& reading : current.readings) reading.value = reading.variable.constant();
    for (auto& [generator, state] : current.generators) state = *generator;
    return current;
  }

  void restore() const {
    for (const auto& [generator, state] : generators) *generator = state;
    for (const auto& [variable, value] : readings) variable.assign(value);
  }
};

bool is_same(const Tensor& a, const Tensor& b) {
  return a.spec() == b.spec() && all((a == b) | (isnan(a) & isnan(b))).item<bool>();
}

/// All that the backward pass needs in order to call the function again.
struct Recomputation {
  Function function;
  Tensors inputs;
  std::shared_ptr<const detail::Surroundings> surroundings{};
  /// The function's own results, and then those that it left in its surroundings.
  Tensors outputs{};
  size_t own_outputs = 0;
  Tensors sources{};
  Variables source_variables{};
  Circumstances circumstances{};

  void call_first() {
    std::vector<Recorder*> tapes;
    for (Recorder* tape = detail::hooks.recorders; tape != nullptr; tape = tape->next()) {
      tapes.push_back(tape);
    }
    const NoRecording hide_tapes;
    Scout scout(std::move(tapes));
    const auto call_and_count = [this] {
      Tensors own = call();
      own_outputs = own.size();
      return own;
    };
    outputs = surroundings ? surroundings->call_first(call_and_count) : call_and_count();
    for (const Tensor& output : outputs) scout.use(output);
    sources = std::move(scout.sources);
    source_variables = std::move(scout.source_variables);
    // Those from the options were read earlier, so they are restored last.
    circumstances.readings.insert(circumstances.readings.begin(), scout.readings.begin(),
                                  scout.readings.end());
  }

  void operator()(Backward& pass) const {
    GradientTape tape({.watch_accessed_variables = false});
    std::vector<Source> wanted;
    for (int i = 0; i < pass.input_count(); ++i) {
      const Source source =
          source_variables[i].defined() ? Source(source_variables[i]) : Source(sources[i]);
      tape.watch(source);
      if (pass.needs(i)) wanted.push_back(source);
    }
    detail::give_gradients(pass, tape, call_again(), wanted);
  }

  Tensors call() const {
    const TensorList result = function(inputs);
    return {result.all().begin(), result.all().end()};
  }

  Tensors call_again() const {
    const detail::Finally restore([present = circumstances.now()] { present.restore(); });
    circumstances.restore();
    Tensors again = surroundings ? surroundings->call_again([this] { return call(); }) : call();
    if (!std::ranges::equal(again, outputs, is_same)) {
      fail<ValueError>(
          "the function gave another result when it was called again: something that it captures "
          "has changed, or it uses a generator or a variable's constant() that the options do not "
          "list");
    }
    return again;
  }
};

}  // namespace

Tensors recompute_grad(Function function, const Tensors& inputs, const RecomputeOptions& options) {
  if (!function || std::ranges::contains(options.generators, nullptr)) {
    fail<ValueError>("recompute_grad: the function or one of the generators is null");
  }
  Recomputation work{std::move(function), inputs};
  // While numerics are checked, each op inside must be seen and named.
  if (!is_recording() || detail::numerics_checker() != nullptr) return work.call();

  auto& generators = work.circumstances.generators;
  generators.emplace_back(&random::default_generator(), random::default_generator());
  for (random::Generator* other : options.generators) generators.emplace_back(other, *other);
  for (const Variable& variable : options.variables) {
    work.circumstances.readings.push_back({variable, variable.constant()});
  }
  if (const auto capture = detail::replay_hooks.surroundings) work.surroundings = capture();
  work.call_first();

  Tensors outputs = work.outputs;
  if (!work.sources.empty() &&
      std::ranges::none_of(outputs, std::mem_fn(&Tensor::is_placeholder))) {
    outputs = detail::splice("recompute_grad", outputs, work.sources, work);
    if (work.surroundings) work.surroundings->replace(work.outputs, outputs);
  }
  outputs.resize(work.own_outputs);
  return outputs;
}

Tensor recompute_grad(std::function<Tensor(const Tensor&)> function, const Tensor& x,
                      const RecomputeOptions& options) {
  Function for_list;
  if (function) for_list = [f = std::move(function)](const Tensors& all) { return f(all[0]); };
  Tensors outputs = recompute_grad(std::move(for_list), Tensors{x}, options);
  return outputs.empty() ? Tensor() : std::move(outputs[0]);
}

}  // namespace reel
