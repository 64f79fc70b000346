// The hook through which ops reach the tapes, and what an op's gradient rule works with.
#pragma once

#include <memory>
#include <reel/core/no_recording.hpp>
#include <reel/core/variable.hpp>
#include <reel/internal/pool.hpp>
#include <reel/internal/saves.hpp>
#include <span>
#include <string_view>

namespace reel {

/// One op's part of a backward pass.
class Backward {
 public:
  /// The number of inputs, absent ones included.
  virtual int input_count() const = 0;
  virtual int output_count() const = 0;
  /// Whether the gradient of this input leads to a source. For a single input it always does.
  virtual bool needs(int input) const = 0;
  /// An input's shape and dtype, which are always kept.
  virtual Shape shape(int input = 0) const = 0;
  virtual DType dtype(int input = 0) const = 0;
  /// An input or output as it was in the forward pass; undefined unless the op saves it.
  virtual const Tensor& input(int input = 0) const = 0;
  virtual const Tensor& output(int output = 0) const = 0;
  /// That output, handed over if no later pass can need it, so that the rule may overwrite it.
  virtual Tensor take_output(int output) = 0;

  /// Whether the target depends on this output. For a single output it always does.
  virtual bool has_upstream(int output) const = 0;
  /// The gradient of an output, or zeros if it has none. It can be taken once: it is handed over,
  /// so that the rule can let an op overwrite it.
  virtual Tensor take_upstream(int output = 0) = 0;

  /// Adds to an input's gradient, after summing over the axes along which the input was broadcast
  /// and casting to the input's dtype. Does nothing unless `needs(input)`.
  virtual void give(int input, Tensor gradient) = 0;

  /// An op's first outputs, computed from its inputs with other ops.
  using Unfused = std::function<Tensors(std::span<const Tensor> inputs)>;
  /// Gives every input its gradient by differentiating `unfused`, in a way that outer tapes can
  /// follow. A fused op that saves all its inputs falls back on this.
  virtual void give_through(const Unfused& unfused) = 0;

 protected:
  ~Backward() = default;
};

/// An op's attributes and gradient rule, as a tape keeps them.
class Rule {
 public:
  virtual ~Rule() = default;
  virtual std::string_view name() const = 0;
  virtual void backward(Backward& pass) const = 0;

  static void* operator new(size_t bytes) { return pool::allocate(bytes); }
  static void operator delete(void* rule, size_t bytes) { pool::deallocate(rule, bytes); }
};

/// An op's inputs, by address. An absent input is an undefined tensor.
using Inputs = std::span<const Tensor* const>;

/// Something that is told of the differentiable ops on one thread: a tape.
class Recorder {
 public:
  /// Whether a gradient could flow to this tensor.
  virtual bool tracks(const Tensor& tensor) const = 0;
  /// `value` has just been read from `variable`.
  virtual void record_read(const Variable& variable, const Tensor& value) = 0;
  /// An op has run. If any input is tracked, asks `make_rule(op)` for its rule and keeps it.
  using RuleMaker = std::unique_ptr<Rule> (*)(const void* op);
  virtual void record(RuleMaker make_rule, const void* op, Saves saves, Inputs inputs,
                      std::span<const Tensor> outputs) = 0;

  /// The next recorder that is listening on this thread.
  Recorder* next() const { return next_; }

 protected:
  Recorder() = default;
  ~Recorder() = default;
  /// Both may be called at any time and in any order, on the thread that is being recorded.
  void start_listening();
  void stop_listening();

 private:
  friend class NoRecording;
  /// Rebuilds the list of listeners from that of all started recorders.
  static void relink();

  Recorder* next_ = nullptr;
  Recorder* next_started_ = nullptr;
  /// How many NoRecording scopes were open when it started. Any further one hides it.
  int depth_at_start_ = 0;
};

namespace detail {
struct ThreadHooks {
  /// The recorders that are listening and not hidden.
  Recorder* recorders = nullptr;
  /// Whether a recorder reads every op's inputs, so that no op may overwrite a temporary.
  bool keep_inputs = false;
};
extern constinit thread_local ThreadHooks hooks;
}  // namespace detail

/// Whether any tape is recording on this thread. A gradient rule that finds one must be built from
/// differentiable ops rather than from a fused kernel.
inline bool is_recording() { return detail::hooks.recorders != nullptr; }
/// Whether any recording tape tracks `tensor`.
bool is_tracked(const Tensor& tensor);

}  // namespace reel
