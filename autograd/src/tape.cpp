#include <reel/autograd/tape.hpp>
#include <reel/internal/fail.hpp>

#include "record.hpp"

namespace reel {

/// The recording half of a GradientTape.
class detail::Tape final : public Recorder {
 public:
  void start(const TapeOptions& options) {
    options_ = options;
    used_up_ = false;
    if (pauses_ == 0) start_listening();
  }

  /// Stops, and drops what was recorded, but keeps the room it took.
  void clear() {
    stop_listening();
    record_.steps.clear();
    record_.edges.clear();
    record_.sizes.clear();
    record_.slots.clear();
    record_.slot_count = 0;
    record_.variables.clear();
    record_.gradients.clear();
  }

  void pause() {
    if (pauses_++ == 0) stop_listening();
  }
  void resume() {
    if (--pauses_ == 0 && !used_up_) start_listening();
  }

  const TapeOptions& options() const { return options_; }
  const Variables& variables() const { return record_.variables; }
  bool is_worth_keeping() const { return record_.edges.capacity() <= 1 << 16; }

  Slot watch(uint64_t id) {
    const Slot slot = record_.slots.find(id);
    return slot != no_slot ? slot : new_slot(id);
  }
  Slot watch(const Variable& variable) {
    if (record_.slots.find(variable.id()) == no_slot) record_.variables.push_back(variable);
    return watch(variable.id());
  }

  bool tracks(const Tensor& tensor) const override { return slot_of(tensor) != no_slot; }

  void record_read(const Variable& variable, const Tensor& value) override {
    const bool is_automatic =
        options_.watch_accessed_variables && variable.trainable() && is_float(variable.dtype());
    const Slot slot = is_automatic ? watch(variable) : record_.slots.find(variable.id());
    if (slot != no_slot) record_.slots.insert(value.id(), slot);
  }

  void record(RuleMaker make_rule, const void* op, Saves saves, Inputs inputs,
              std::span<const Tensor> outputs) override {
    int tracked = 0;
    for (const Tensor* input : inputs) tracked += tracks(*input) ? 1 : 0;
    if (tracked == 0) return;

    const size_t first_edge = record_.edges.size();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Slot slot = slot_of(*inputs[i]);
      add_edge(*inputs[i], slot, keeps_input(saves, i, tracked > (slot == no_slot ? 0 : 1)));
    }
    for (const Tensor& output : outputs) {
      add_edge(output, is_float(output.dtype()) ? new_slot(output.id()) : no_slot,
               includes(saves, Saves::outputs));
    }
    record_.steps.push_back({make_rule(op), first_edge, static_cast<int>(inputs.size()),
                             static_cast<int>(outputs.size())});
  }

  void differentiate(std::span<const Tensor> targets, std::span<const Source> sources,
                     const GradientOptions& options, std::span<Tensor> results) {
    with_context("gradient", [&] {
      if (used_up_) {
        fail(
            "this tape has already given its gradients; make it with {{.persistent = true}} to ask "
            "more than once");
      }
      plan_backward(record_, targets, sources, options);
    });
    struct Finally {
      Tape& tape;
      ~Finally() {
        if (tape.used_up_) tape.clear();
        tape.resume();
      }
    };
    pause();
    used_up_ = !options_.persistent;
    const Finally finally{*this};
    run_backward(record_, targets, sources, options, used_up_, results);
  }

 private:
  Slot slot_of(const Tensor& tensor) const {
    return tensor.defined() ? record_.slots.find(tensor.id()) : no_slot;
  }

  Slot new_slot(uint64_t id) {
    record_.slots.insert(id, record_.slot_count);
    return record_.slot_count++;
  }

  void add_edge(const Tensor& tensor, Slot slot, bool keep) {
    if (!tensor.defined()) return record_.edges.push_back({{}, no_slot, DType::float32, 0, 0});
    record_.edges.push_back({keep ? tensor : Tensor(), slot, tensor.dtype(),
                             static_cast<uint8_t>(tensor.rank()), record_.sizes.size()});
    for (const int64_t size : tensor.shape()) record_.sizes.push_back(size);
  }

  Record record_;
  TapeOptions options_;
  int pauses_ = 0;
  bool used_up_ = false;
};

namespace {

/// The last tape that this thread finished with, so that the next step allocates nothing.
thread_local std::unique_ptr<detail::Tape> spare_tape;

template <class Range>
Tensors gradients_for(detail::Tape& tape, const TensorList& target, const Range& range,
                      const GradientOptions& options) {
  const std::vector<Source> sources(range.begin(), range.end());
  Tensors results(sources.size());
  tape.differentiate(target.all(), sources, options, results);
  return results;
}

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
  tape_->start(options);
}

GradientTape::~GradientTape() {
  tape_->clear();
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

Tensor GradientTape::gradient(const TensorList& target, const Source& source,
                              const GradientOptions& options) {
  Tensor result;
  tape_->differentiate(target.all(), {&source, 1}, options, {&result, 1});
  return result;
}

Tensors GradientTape::gradient(const TensorList& target, std::initializer_list<Source> sources,
                               const GradientOptions& options) {
  return gradients_for(*tape_, target, sources, options);
}

Tensors GradientTape::gradient(const TensorList& target, const Variables& sources,
                               const GradientOptions& options) {
  return gradients_for(*tape_, target, sources, options);
}

Tensors GradientTape::gradient(const TensorList& target, const Tensors& sources,
                               const GradientOptions& options) {
  return gradients_for(*tape_, target, sources, options);
}

GradientTape::Pause::Pause(GradientTape& tape) : tape_(*tape.tape_) { tape_.pause(); }
GradientTape::Pause::~Pause() { tape_.resume(); }

void GradientTape::reset() {
  tape_->clear();
  tape_->start(tape_->options());
}

}  // namespace reel
