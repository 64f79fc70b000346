#include <reel/autograd/tape.hpp>
#include <reel/internal/fail.hpp>

#include "finally.hpp"
#include "pausable.hpp"
#include "record.hpp"

namespace reel {

/// The recording half of a GradientTape.
class detail::Tape final : public Pausable {
 public:
  void open(const TapeOptions& options) {
    options_ = options;
    used_up_ = false;
    thread_ = &hooks;
    start();
  }

  void close() {
    stop();
    clear();
  }

  void reset() {
    if (replaying_) fail("reset: this tape is in the middle of a backward pass");
    clear();
    if (std::exchange(used_up_, false)) resume();
  }

  /// Refuses a call from another thread, whose list of tapes this one must never join.
  Tape& on_own_thread() {
    if (thread_ != &hooks) fail("a GradientTape can be used only on the thread that made it");
    return *this;
  }

  /// Drops what was recorded, but keeps the room it took.
  void clear() {
    record_.steps.clear();
    record_.edges.clear();
    record_.slots.clear();
    record_.slot_count = 0;
    record_.variables.clear();
    record_.gradients.clear();
  }

  TapeGraph graph() {
    if (replaying_) fail("graph: this tape is in the middle of a backward pass");
    return graph_of(record_);
  }
  const Variables& variables() const { return record_.variables; }
  bool is_worth_keeping() const { return record_.edges.capacity() <= 1 << 16; }

  Slot watch(uint64_t id) {
    const Slot slot = record_.slots.find(id);
    return slot != no_slot ? slot : new_slot(id);
  }
  Slot watch(const Variable& variable) {
    if (const Slot slot = record_.slots.find(variable.id()); slot != no_slot) return slot;
    record_.variables.push_back(variable);
    return new_slot(variable.id());
  }

  bool tracks(const Tensor& tensor) const override { return slot_of(tensor) != no_slot; }

  void record_read(const Variable& variable, const Tensor& value) override {
    if (is_paused()) return;
    const bool is_automatic =
        options_.watch_accessed_variables && variable.trainable() && is_float(variable.dtype());
    const Slot slot = is_automatic ? watch(variable) : record_.slots.find(variable.id());
    if (slot != no_slot) record_.slots.insert(value.id(), slot);
  }

  void record(RuleMaker make_rule, const void* op, Saves saves, Inputs inputs,
              std::span<const Tensor> outputs) override {
    if (is_paused()) return;
    const size_t first_edge = record_.edges.size();
    int tracked = 0;
    for (const Tensor* input : inputs)
      tracked += add_edge(*input, slot_of(*input)).slot != no_slot ? 1 : 0;
    if (tracked == 0) return record_.edges.resize(first_edge);

    for (size_t i = 0; i < inputs.size(); ++i) {
      Edge& edge = record_.edges[first_edge + i];
      if (keeps_input(saves, i, tracked > (edge.slot == no_slot ? 0 : 1))) edge.saved = *inputs[i];
    }
    for (const Tensor& output : outputs) {
      Edge& edge = add_edge(output, is_float(output.dtype()) ? new_slot(output.id()) : no_slot);
      if (includes(saves, Saves::outputs)) edge.saved = output;
    }
    record_.steps.push_back({make_rule(op), first_edge, static_cast<int>(inputs.size()),
                             static_cast<int>(outputs.size())});
  }

  /// Checks the arguments, and calls `run_passes(record, is_last)` with the tape paused.
  template <class RunPasses>
  void differentiate(std::string_view name, std::span<const Tensor> targets,
                     std::span<const Source> sources, const GradientOptions& options,
                     const RunPasses& run_passes) {
    with_context(name, [&] {
      on_own_thread();
      if (replaying_) fail("this tape is in the middle of a backward pass");
      if (used_up_) {
        fail(
            "this tape has already given its gradients; make it with {{.persistent = true}} to ask "
            "more than once");
      }
      plan_backward(record_, targets, sources, options);
    });
    pause();
    replaying_ = true;
    used_up_ = !options_.persistent;
    const Finally finally([this] {
      replaying_ = false;
      used_up_ ? close() : resume();
    });
    run_passes(record_, used_up_);
  }

  void gradient(std::span<const Tensor> targets, std::span<const Source> sources,
                const GradientOptions& options, std::span<Tensor> results) {
    differentiate("gradient", targets, sources, options, [&](Record& record, bool is_last) {
      run_backward(record, targets, sources, options, is_last, results);
    });
  }

  Tensor jacobian(std::string_view name, const Tensor& target, const Source& source,
                  Unconnected unconnected, int batch_rank) {
    // The result's rank is refused here, before the tape is used up.
    with_context(name, [&] {
      target.shape().followed_by(source.spec().shape.slice(batch_rank, source.spec().shape.rank()));
    });
    Tensor result;
    differentiate(name, {&target, 1}, {&source, 1}, {.unconnected_gradients = unconnected},
                  [&](Record& record, bool /*is_last*/) {
                    result = run_jacobian(record, target, source, batch_rank);
                  });
    return result;
  }

 private:
  Slot slot_of(const Tensor& tensor) const {
    return tensor.defined() ? record_.slots.find(tensor.id()) : no_slot;
  }

  Slot new_slot(uint64_t id) {
    record_.slots.insert(id, record_.slot_count);
    return record_.slot_count++;
  }

  [[gnu::always_inline]] Edge& add_edge(const Tensor& tensor, Slot slot) {
    if (!tensor.defined()) return record_.edges.emplace_back();
    return record_.edges.emplace_back(Tensor(), slot, true, tensor.dtype(), tensor.shape());
  }

  Record record_;
  TapeOptions options_;
  const ThreadHooks* thread_ = nullptr;
  bool replaying_ = false;
  /// A tape that is used up stays paused.
  bool used_up_ = false;
};

namespace {

/// The last tape that this thread finished with, so that the next step allocates nothing.
thread_local std::unique_ptr<detail::Tape> spare_tape;

}  // namespace

std::string Source::description() const {
  if (variable_ == nullptr) return fmt::format("tensor of shape {}", tensor_->shape());
  const std::string name =
      variable_->name().empty() ? "" : fmt::format(" \"{}\"", variable_->name());
  return fmt::format("{}variable{} of shape {}", variable_->trainable() ? "" : "non-trainable ",
                     name, tensor_->shape());
}

GradientTape::GradientTape(const TapeOptions& options)
    : tape_(spare_tape ? std::move(spare_tape) : std::make_unique<detail::Tape>()) {
  tape_->open(options);
}

GradientTape::~GradientTape() {
  tape_->close();
  if (tape_->is_worth_keeping()) spare_tape = std::move(tape_);
}

void GradientTape::watch(const Source& source) {
  if (!is_float(source.spec().dtype)) {
    fail<DTypeError>("watch: the {} is {}, but only floats have gradients", source.description(),
                     source.spec().dtype);
  }
  if (source.variable() != nullptr) {
    tape_->watch(*source.variable());
  } else {
    tape_->watch(source.id());
  }
}

Variables GradientTape::watched_variables() const { return tape_->variables(); }

TapeGraph GradientTape::graph() const { return tape_->graph(); }

Tensor GradientTape::gradient(const TensorList& target, const Source& source,
                              const GradientOptions& options) {
  Tensor result;
  tape_->gradient(target.all(), {&source, 1}, options, {&result, 1});
  return result;
}

Tensors GradientTape::gradient(const TensorList& target, std::span<const Source> sources,
                               const GradientOptions& options) {
  Tensors results(sources.size());
  tape_->gradient(target.all(), sources, options, results);
  return results;
}

Tensors GradientTape::gradient(const TensorList& target, std::initializer_list<Source> sources,
                               const GradientOptions& options) {
  return gradient(target, std::span(sources.begin(), sources.size()), options);
}

Tensors GradientTape::gradient(const TensorList& target, const Variables& sources,
                               const GradientOptions& options) {
  const pool::Scratch<Source> listed(std::ssize(sources));
  std::ranges::uninitialized_copy(sources, std::span(listed.data(), sources.size()));
  return gradient(target, std::span<const Source>(listed.data(), sources.size()), options);
}

Tensors GradientTape::gradient(const TensorList& target, const Tensors& sources,
                               const GradientOptions& options) {
  return gradient(target, std::vector<Source>(sources.begin(), sources.end()), options);
}

Tensor GradientTape::jacobian(const Tensor& target, const Source& source,
                              Unconnected unconnected_gradients) {
  return tape_->jacobian("jacobian", target, source, unconnected_gradients, 0);
}

Tensor GradientTape::batch_jacobian(const Tensor& target, const Source& source,
                                    Unconnected unconnected_gradients) {
  const Shape shape = source.spec().shape;
  if (target.rank() == 0 || shape.empty() || target.shape(0) != shape[0]) {
    fail<ShapeError>("batch_jacobian: the target of shape {} and the {} must share a first axis",
                     target.shape(), source.description());
  }
  return tape_->jacobian("batch_jacobian", target, source, unconnected_gradients, 1);
}

GradientTape::Pause::Pause(GradientTape& tape) : tape_(tape.tape_->on_own_thread()) {
  tape_.pause();
}
GradientTape::Pause::~Pause() { tape_.resume(); }

void GradientTape::reset() { tape_->on_own_thread().reset(); }

}  // namespace reel
