#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <reel/autograd/graph.hpp>
#include <reel/core/variable.hpp>
#include <span>
#include <string>
#include <vector>

namespace reel {

namespace detail {
class Tape;
}

/// What a gradient is taken with respect to: a variable, or a tensor that the tape watches.
class Source {
 public:
  Source(const Tensor& tensor) : tensor_(&tensor) {}
  Source(const Variable& variable) : tensor_(&variable.constant()), variable_(&variable) {}

  uint64_t id() const { return variable_ != nullptr ? variable_->id() : tensor_->id(); }
  Spec spec() const { return tensor_->spec(); }
  /// Null for a tensor.
  const Variable* variable() const { return variable_; }
  /// How an error names it: `variable "kernel" of shape [3, 1]`.
  std::string description() const;

 private:
  const Tensor* tensor_;
  const Variable* variable_ = nullptr;
};

/// One tensor or several: `loss`, `{a, b}` or a vector.
class TensorList {
 public:
  TensorList() = default;
  TensorList(const Tensor& only) : only_(only) {}
  TensorList(const Variable& only) : only_(only.value()) {}
  TensorList(std::initializer_list<Tensor> several) : several_(several) {}
  TensorList(Tensors several) : several_(std::move(several)) {}

  std::span<const Tensor> all() const {
    return only_.defined() ? std::span<const Tensor>(&only_, 1) : several_;
  }

 private:
  Tensor only_;
  Tensors several_;
};

struct TapeOptions {
  /// Whether `gradient` may be called more than once. The tape then keeps what it has recorded.
  bool persistent = false;
  /// Whether trainable variables are watched as soon as they are read.
  bool watch_accessed_variables = true;
};

/// What `gradient` does about a source on which no target depends.
enum class Unconnected { error, zero };

struct GradientOptions {
  /// One for each target, with its shape; by default ones. The result is the gradient of
  /// Σ target · output_gradient.
  TensorList output_gradients{};
  Unconnected unconnected_gradients = Unconnected::error;
  /// Called once for each source, with its index and its gradient, as soon as that is final and
  /// while the rest are still to be found. The order depends only on what was recorded.
  std::function<void(size_t, const Tensor&)> on_gradient{};
};

/// Records the ops that this thread runs, from its construction on, and differentiates them.
///
/// Tapes nest: the ops that one tape runs to find a gradient are recorded by the others, which
/// gives derivatives of any order; to itself, the gradients that it gives are constants. A tape is
/// used and destroyed on the thread that made it.
class GradientTape {
 public:
  explicit GradientTape(const TapeOptions& options = {});
  ~GradientTape();
  GradientTape(const GradientTape&) = delete;
  GradientTape& operator=(const GradientTape&) = delete;

  /// Follows `source` from now on. Throws DTypeError unless it is of a float dtype.
  void watch(const Source& source);
  /// The variables that are watched, in order of first use.
  Variables watched_variables() const;
  /// The ops recorded so far. Ask before `gradient`, which empties a tape that is not persistent.
  TapeGraph graph() const;

  /// The gradient of the sum of `target` for each source, with that source's shape and dtype.
  ///
  /// Unless the tape is persistent, this ends the recording and frees what was saved, and a second
  /// call is an error. A call that is refused for its arguments leaves the tape as it was.
  Tensor gradient(const TensorList& target, const Source& source,
                  const GradientOptions& options = {});
  Tensors gradient(const TensorList& target, std::initializer_list<Source> sources,
                   const GradientOptions& options = {});
  Tensors gradient(const TensorList& target, std::span<const Source> sources,
                   const GradientOptions& options = {});
  Tensors gradient(const TensorList& target, const Variables& sources,
                   const GradientOptions& options = {});
  Tensors gradient(const TensorList& target, const Tensors& sources,
                   const GradientOptions& options = {});

  /// The derivative of each element of `target` for each element of `source`, with the target's
  /// axes first. It takes one backward pass for each element of the target, and counts as one call
  /// of `gradient`.
  Tensor jacobian(const Tensor& target, const Source& source,
                  Unconnected unconnected_gradients = Unconnected::error);
  /// The Jacobian of each sample: [batch, y...] and [batch, x...] give [batch, y..., x...], in one
  /// pass for each element of a sample. No sample of the target may depend on another's source.
  Tensor batch_jacobian(const Tensor& target, const Source& source,
                        Unconnected unconnected_gradients = Unconnected::error);

  /// While one exists, the tape records nothing: `const auto pause = tape.stop_recording();`.
  class [[nodiscard]] Pause {
   public:
    explicit Pause(GradientTape& tape);
    ~Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    detail::Tape& tape_;
  };
  Pause stop_recording() { return Pause(*this); }

  /// Forgets all that was recorded and watched, and starts again.
  void reset();

 private:
  std::unique_ptr<detail::Tape> tape_;
};

}  // namespace reel
